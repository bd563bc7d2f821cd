import asyncio
import csv
import io
import json
import threading

import pytest
from cachetools import LRUCache
from hypothesis import given
from hypothesis import strategies as st

from bot.common.threads import checkpoint
from bot.tool import ToolError
from tests.tools.data.support import ask, body, context_with, make
from tests.tools.files.samples import xlsx
from tools.data import limits
from tools.data import tool as data_module
from tools.data.results import csv_line
from tools.data.threads import off_loop
from tools.data.tool import data_tool
from tools.files.reading import read_dataset


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("mahogany desk", "desk"),
        ("Five chairs", "chair"),
        ("bookshelves", "bookshelf"),
        ("wardorbe", "wardrobe"),
        ("desk lamp", "lamp"),
        ("table lamp with a mirror finish", "lamp"),
        ("oak coffee tables", "coffee table"),
        ("what is the price of a bed?", "bed"),
        ("book shelf", "bookshelf"),
    ],
)
async def test_the_closest_row_comes_first(query, name):
    result = await ask("furniture.json", query=query)
    assert body(result.text)[0][0] == name
    assert "poor" not in result.text


async def test_only_a_model_with_several_items_is_sent_to_the_calculator():
    several = await ask("furniture.json", query="bed; stool")
    assert "calculator" in several.text and "calculator" not in several.display
    assert "calculator" not in (await ask("furniture.json", query="bed")).text


async def test_several_items_at_once():
    items = "emerald sofa, burgundy rug, coffee table, lamp, bookshelf, chair, mahogany desk and clock"
    assert sum(int(row[1]) for row in body((await ask("furniture.json", query=items)).text)) == 1560
    assert len(body((await ask("furniture.json", query=["rug", "desk"])).text)) == 2
    assert len(body((await ask("sales.csv", query="Grinder, large")).text)) == 2


@pytest.mark.parametrize("query", ["pool table", "desk fan"])
async def test_a_poor_match_says_so(query):
    assert "poor match" in (await ask("furniture.json", query=query)).text


async def test_no_match_says_so():
    result = await ask("furniture.json", query="piano")
    assert result.empty
    assert result.text.startswith('No row matches "piano".')


@pytest.mark.parametrize(
    ("query", "orders"), [("cafe lumiere", 2), ("00105", 1), ("00109", 0), ("2026-02-03", 1)]
)
async def test_accents_codes_and_dates(query, orders):
    result = await ask("sales.csv", query=query)
    assert (0 if result.empty else len(body(result.text))) == orders


@pytest.mark.parametrize(
    ("query", "count"),
    [("When do the doctors work?", 13), ("", 13), ("doctors", 5), ("nurse on Saturday", 1)],
)
async def test_a_direct_tool_gives_the_rows_asked_for_or_else_the_table(query, count):
    result = await ask("working_hours.csv", query=query, direct=True)
    assert result.display.startswith("| Role | Day | Opens | Closes |\n|---|")
    assert (len(body(result.display)), result.files) == (count, [])


@pytest.mark.parametrize("arguments", [{}, {"sql": "SELECT * FROM data"}])
async def test_a_long_direct_table_comes_as_a_file(arguments):
    data = b"=item,change\n" + b"=1+1,-2.5\n" * 600
    result = await ask("long.csv", data, direct=True, **arguments)
    rows = list(csv.reader(io.StringIO(result.files[0].content.decode().removeprefix("\ufeff"))))
    assert rows == [["'=item", "change"], *[["'=1+1", "-2.5"]] * 600]
    assert len(body(result.display)) == 10
    assert "of 600 rows" in result.text


async def test_a_file_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    result = await ask("long.csv", b"item\n" + b"desk\n" * 600, direct=True)
    assert len(result.files[0].content) <= 100
    assert "only the first 15 rows" in result.display


@given(st.lists(st.text('=+-@ \t\r\n;,"a1'), min_size=1), st.sampled_from(",;\t"))
def test_no_cell_can_start_a_formula_whatever_the_separator(cells, separator):
    for row in csv.reader(io.StringIO(csv_line(["a", *cells]), newline=""), delimiter=separator):
        for cell in row:
            assert not cell.lstrip().startswith(("=", "+", "-", "@")) or cell[1:].isdigit()


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT sum(amount) FROM sales;", "3566.2"),
        ("SELECT sum(amount) - 3566 FROM lookup", "0.2"),
        ("SELECT avg(quantity) FROM data WHERE customer = 'harbour hotel'", "0.5"),
        ("SELECT amount / 4 FROM sales WHERE \"Order\" = '00105'", "612.5"),
        ("SELECT count(*) FROM sales WHERE paid = 'true'", "6"),
        ("SELECT count(*) FROM sales WHERE NOT paid", "2"),
        ('SELECT postcode FROM sales WHERE product = "Descaler"', "00901"),
        ("```sql\nSELECT count(*) FROM sales WHERE strftime('%m', date) = '02'\n```", "3"),
        ("SELECT sum(quantity) OVER (ORDER BY date ROWS 1 PRECEDING) FROM sales LIMIT 1 OFFSET 2", "1502"),
        ("SELECT sum(value) FROM json_each('[1, 2]')", "3"),
        ("SELECT sum(amount) FROM sales WHERE quantity > 9999", ""),
        ("SELECT avg(amount) FROM sales WHERE quantity > 9999", ""),
    ],
)
async def test_sql(sql, value):
    assert body((await ask("sales.csv", sql=sql)).text) == [[value]]


async def test_many_cents_add_up_exactly():
    result = await ask(
        "cents.csv", b"price\n" + b"1234.01\n" * 30_000, sql="SELECT sum(price) = 37020300 FROM cents"
    )
    assert body(result.text) == [["1"]]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DELETE FROM sales", "read-only"),
        ("ATTACH ':memory:' AS other", "read-only"),
        ("PRAGMA temp_store = FILE", "read-only"),
        ("SELECT 1; DROP TABLE sales", "one statement"),
        ('SELECT * FROM sales WHERE "Price" > 5', r'no such column: Price.*sales\("order", date, postcode'),
        ("SELECT sum(customer) FROM sales", "need numbers"),
        ("SELECT zeroblob(1e9)", "too big"),
    ],
)
async def test_bad_sql_is_explained(sql, message):
    with pytest.raises(ToolError, match=message):
        await ask("sales.csv", sql=sql)


async def test_a_sum_warns_of_text_among_the_numbers():
    result = await ask("a.csv", b"item,n\na,1\nb,about 2\nc,3\n", sql="SELECT sum(n) FROM a")
    assert body(result.text) == [["4"]]
    assert '"about 2" (line 3)' in result.text


async def test_sheets_can_be_searched_and_joined():
    book = xlsx(
        {"Prices": [["Item", "Unit price"], ["desk", 19.99]], "Orders": [["Item", "Count"], ["desk", 3]]}
    )
    result = await ask(
        "shop.xlsx", book, sql='SELECT "Unit price" * count FROM prices JOIN orders USING (item)'
    )
    assert body(result.text) == [["59.97"]]
    assert body((await ask("shop.xlsx", book, query="desk")).text) == [["desk", "19.99"], ["desk", "3"]]


async def test_only_deep_json_has_paths():
    deep = json.dumps({"site": {"a.b": {"ports": [80, 443]}}, "teams": [{"lead": "ops"}, {"id": 2}]}).encode()
    assert list((await make("furniture.json")).schema.parameters["properties"]) == ["query", "sql", "export"]
    assert "path" in (await make("deep.json", deep)).schema.parameters["properties"]
    assert (await ask("deep.json", deep, path="$.site.a.b.ports[-1]")).text == "443"
    assert (await ask("deep.json", deep, path="teams[*].lead")).text == '["ops",null]'
    with pytest.raises(ToolError, match=r'no "sites".*site: .*teams: \[2 items\]'):
        await ask("deep.json", deep, path="sites")


async def test_the_cache_loads_once_and_drops_the_oldest(monkeypatch):
    blob, loads = (await read_dataset("a.csv", b"n\n1\n")).blob, []

    async def load():
        loads.append(1)
        return blob

    async def use(key):
        tool = data_tool("lookup", "", "a(n)", cache_key=key, load=load, return_direct=False)
        await tool.run(tool.arguments(), context_with(tool))

    monkeypatch.setattr(data_module, "_cache", LRUCache(len(blob) + 20, data_module._cache.getsizeof))
    await asyncio.gather(*(use("a") for _ in range(5)))
    await use("b")
    await use("b")
    assert len(loads) == 2
    await use("a")
    assert len(loads) == 3


async def test_work_in_a_thread_stops_on_cancel():
    started, stopped = threading.Event(), threading.Event()

    def work():
        started.set()
        try:
            for _ in range(3000):
                stopped.wait(0.01)
                checkpoint()
        except Exception:
            stopped.set()

    task = asyncio.create_task(off_loop(work))
    await asyncio.to_thread(started.wait)
    task.cancel()
    assert await asyncio.to_thread(stopped.wait, 20)
