"""SQL across data tools, attachments and sheets, and its export."""

import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.terminal.session import local_file
from bot.tool import ToolError
from tests.fakes.model import Call
from tests.terminal import terminal
from tests.tools.data.support import ask, body, thread_context
from tests.tools.files.samples import xlsx
from tools.data import export
from tools.data.attachment import attachment
from tools.data.references import references, renamed

FILES = {
    "Orders 2026.csv": b"customer,amount\na,10\nb,5\na,1\n",
    "q1.xlsx": xlsx({"People": [["id", "town"], ["a", "Oslo"], ["b", "Rome"]], "Goals": [["goal"], [1]]}),
    "q2.xlsx": xlsx({"Notes": [["note"], ["late"]], "Goals": [["goal"], [20]]}),
    "read me.txt": b"Not a table.",
}
BY_TOWN = "SELECT town, sum(amount) FROM orders_2026 o JOIN {} ON people.id = o.customer GROUP BY 1"


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("SELECT a, b FROM x, y AS z LEFT JOIN q.w ON f(a, b) ORDER BY a, b", "x y q.w"),
        ("SELECT 'FROM a' FROM (SELECT 1, 2 FROM b), (c JOIN d USING (e, f)) -- FROM g", "b c d"),
        ("WITH t(n) AS (SELECT n FROM a), u AS (VALUES (1), (2)) SELECT * FROM t, u, json_each(n)", "a"),
        ('```sql\nSELECT a IS DISTINCT FROM b FROM main."Q1 Sales", sqlite_master```', "q1_sales"),
    ],
)
def test_tables_are_told_from_other_names(sql, names):
    assert " ".join(map(str, references(sql))) == names


@given(st.lists(st.sampled_from(["from", "join", "a", "b", ".", ",", "(", ")", "as", "'", '"', "with"])))
def test_any_words_can_be_searched_and_renamed(words):
    sql = " ".join(words)
    assert renamed(sql, {}) == sql
    assert ("`t`" in renamed(sql, dict.fromkeys(references(sql), "t"))) == bool(references(sql))


async def test_files_and_sheets_join_and_a_clash_is_named():
    context = await thread_context(FILES)

    async def rows(sql, name=""):
        return body((await attachment.run(attachment.arguments(sql=sql, name=name), context)).text)

    towns = [["Oslo", "11"], ["Rome", "5"]]
    assert await rows(BY_TOWN.format("people"), "Orders 2026.csv") == towns
    assert await rows(BY_TOWN.format("q1_xlsx.People")) == towns
    assert await rows("SELECT q1.goals.goal + b.goal FROM q1.goals, q2.goals b") == [["21"]]
    assert await rows("SELECT goals.goal, b.goal FROM goals, q1.goals b", "q2.xlsx") == [["20", "1"]]
    assert await rows('SELECT count(*) FROM "Orders 2026.csv" NATURAL JOIN notes') == [["3"]]
    with pytest.raises(ToolError, match=r"Write q1_xlsx.goals or q2_xlsx.goals"):
        await rows("SELECT * FROM goals")
    with pytest.raises(ToolError, match=r"(?s)no such table: towns.*In q1_xlsx: people\(id"):
        await rows("SELECT * FROM towns")


async def test_columns_of_one_name_keep_the_meaning_that_each_has_in_its_table():
    context = await thread_context(
        {
            "sales.csv": "id,day,amount\na,2026-01-31 14:00,€10\nb,2026-02-01 09:00,€20\n".encode(),
            "refunds.csv": b"id,day,amount\na,2026-02-03,$4\nb,2026-02-04,$5\n",
            "shifts.csv": b"id,day\na,31\nb,32\n",
        }
    )

    async def text(sql):
        return (await attachment.run(attachment.arguments(sql=sql), context)).text

    for other in ("refunds", "shifts"):
        for tables in (f"sales s JOIN {other} AS o", f"{other} o JOIN sales s"):
            sql = f"SELECT s.id FROM {tables} USING (id) WHERE s.day <= '2026-01-31'"
            assert body(await text(sql)) == [["a"]]
    amounts = await text("SELECT s.amount, r.amount FROM sales s JOIN refunds r USING (id)")
    assert "The unit of amount is € in sales but $ in refunds." in amounts
    assert "| amount | amount |" in amounts
    assert "| max(shifts.day) |" in await text("SELECT max(shifts.day) FROM sales JOIN shifts USING (id)")


async def test_only_tools_that_are_on_are_in_reach(backends, model, tmp_path):
    def file(name, text):
        (tmp_path / name).write_text(text)
        return [local_file(str(tmp_path / name))]

    async with terminal(backends) as say:
        await say("/data add orders", file("export.csv", "item,count\ndesk,2\n"))
        await say("/data add prices", file("export.csv", "item,price\ndesk,200\n"))
        sql = "SELECT count * price FROM export JOIN prices USING (item)"
        run = f"/run orders {json.dumps({'sql': sql})}"
        assert "400" in (await say(run)).answer
        model.script(Call("attachment", sql="SELECT rate * price FROM tax, prices"), "Done.")
        assert body((await say("Tax?", file("tax.csv", "rate,land\n3,no\n"))).steps[0].output) == [["600"]]
        for command in ("/tools ask prices", "/tools disable prices"):
            assert (await say(command)).status == "answered"
            refused = (await say(run)).answer
            assert ("no such table: prices" in refused, "price " in refused) == (True, False)


TRICKY = (
    b"code,note,day,n\n007,=1+1,2026-01-31,-2.5\n012,<r>x</r>,2026-02-01,3\n" + b"099,ok,2026-02-02,1\n" * 200
)


async def test_an_export_is_whole_and_its_text_stays_text():
    result = await ask("t.csv", TRICKY, sql="SELECT *, 12345678901234567 AS id FROM t", export="XLSX")
    [file] = result.files
    sheet = openpyxl.load_workbook(io.BytesIO(file.content)).active
    assert (file.name, sheet.max_row, "202 rows" in result.text) == ("lookup.xlsx", 203, True)
    assert [cell.value for cell in sheet[2]] == [
        "007",
        "=1+1",
        datetime(2026, 1, 31),
        -2.5,
        "12345678901234567",
    ]
    assert (sheet["B2"].data_type, sheet["B3"].value) == ("s", "<r>x</r>")
    [file] = (await ask("t.csv", TRICKY, export="csv")).files
    rows = list(csv.reader(io.StringIO(file.content.decode("utf-8-sig"))))
    assert (len(rows), rows[1], file.overflow) == (203, ["007", "'=1+1", "2026-01-31", "-2.5"], False)


async def test_a_date_that_the_query_computes_is_exported_as_a_date():
    data = b"day,version\n2026-01-31,2026-01-01\n2026-01-02,beta\n2026-01-03,rc\n"
    sql = """SELECT max(day), day AS due, date(day, '+1 day') later, strftime('%Y-%m-%d 09:30', day),
        strftime('%Y-%m', day), day || ' (late)', version, version AS v FROM t"""
    [file] = (await ask("t.csv", data, sql=sql, export="xlsx")).files
    _, row = openpyxl.load_workbook(io.BytesIO(file.content)).active.values
    day = datetime(2026, 1, 31)
    assert row[:4] == (day, day, datetime(2026, 2, 1), datetime(2026, 1, 31, 9, 30))
    assert row[4:] == ("2026-01", "2026-01-31 (late)", "2026-01-01", "2026-01-01")


async def test_an_export_is_never_cut_or_empty(monkeypatch):
    assert not (await ask("t.csv", TRICKY, sql="SELECT * FROM t WHERE n > 9", export="csv")).files
    monkeypatch.setattr("tools.data.dataset.ROWS", 100)
    with pytest.raises(ToolError, match="An export can have"):
        await ask("t.csv", TRICKY, sql="SELECT * FROM t", export="xlsx")
    monkeypatch.setattr(export, "SENT_BYTES", 1000)
    with pytest.raises(ToolError, match="An export can have"):
        await ask("t.csv", TRICKY, export="csv")
