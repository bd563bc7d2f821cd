"""The reader itself, in this process. test_dataset.py covers the way through a child process."""

import csv
import io
import json
import random
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.common.errors import Refused
from tests.tools.files.support import labels, read, rows
from tools.files import limits
from tools.files.decoding import read_text
from tools.files.parse import read_anything

SALES = (Path(__file__).parents[3] / "examples/data/sales.csv").read_text(encoding="utf-8")


def column(*cells, label="value", **options):
    text = f"item;{label}\n" + "".join(f"thing {index};{cell}\n" for index, cell in enumerate(cells))
    return [row[1] for row in rows(text, **options)]


def test_the_sales_example():
    assert rows(SALES)[1] == [
        "00102",
        "2026-01-14",
        "10001",
        "Harbour Hotel",
        "Grinder, large",
        2,
        1299.9,
        "true",
    ]
    assert read(SALES).notes == []


@pytest.mark.parametrize(
    "saved",
    [
        *(
            SALES.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        SALES.replace("\n", "\r"),
        SALES.replace("\n", ",\r\n"),
        SALES.replace("\n", "\n\n"),
        SALES.replace("é", "e\u0301"),
        "sep=,\n" + SALES,
        f"```csv\n{SALES}```\n",
        "Sales, first quarter\n\n" + SALES,
        "Exported:,2026-04-01\nBy:,the till\n" + SALES,
        "Details,,,,,Values,,\n" + SALES,
        SALES.replace("Paid\n", "Paid\n,,,,,-,$,\n"),
        SALES.replace("Paid\n", "Paid\n,,,,,-,-,\n"),
        SALES.replace("00105", SALES.split("\n")[0] + "\n00105"),
        SALES + "Total,,,,,1527,3566.20,\n\nSource: the till\n",
    ],
    ids=range(19),
)
def test_files_as_people_save_them_equal_the_clean_one(saved):
    assert (labels(saved), rows(saved)) == (labels(SALES), rows(SALES))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "1.500"], [1234.5, 1500]),
        (["1,234.5", "1,500"], [1234.5, 1500]),
        (["0,125", "1,500"], [0.125, 1.5]),
        (["1\u202f234,5", "1'000", "12,-"], [1234.5, 1000, 12]),
        (["12,34,567.5", "１２"], [1234567.5, 12]),
        (["($5.50)", "-$3", "$-2", "4-", "−1", "+6"], [-5.5, -3, -2, -4, -1, 6]),
        (["1.5E+03", "2e-2"], [1500, 0.02]),
        (["5%", "12.5 %"], [5, 12.5]),
        (["1", "n/a", "#DIV/0!", "-", "2"], [1, None, None, None, 2]),
        (["NA", "FR", "None"], ["NA", "FR", "None"]),
        (["02134", "10001"], ["02134", "10001"]),
        (["4111111111111111", "12"], ["4111111111111111", "12"]),
        (["+441632960000"], ["+441632960000"]),
        (["12E3", "45E6"], ["12E3", "45E6"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["5%", "0.05"], ["5%", "0.05"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["1", "about 2", "3"], [1, "about 2", 3]),
        (["01/02/2026", "13/02/2026"], ["2026-02-01", "2026-02-13"]),
        (["1/2/26", "2/13/26 5:30 PM"], ["2026-01-02", "2026-02-13 17:30:00"]),
        (["01.02.2026"], ["2026-02-01"]),
        (["Feb 1st, 2026", "1-FEB-26", "1. Februar 2026", "Sun, 1 Feb 2026", "2026/2/1"], ["2026-02-01"] * 5),
        (
            ["2026-02-01T09:30:00+0100", "2026-02-01T09:30:00.5Z"],
            ["2026-02-01 09:30:00+01:00", "2026-02-01 09:30:00.5Z"],
        ),
        (["9:00", "5pm", "12 am", "closed", "13:30:00"], ["09:00", "17:00", "00:00", "closed", "13:30"]),
        (["Nurse", "Nurse", "NURSE", "Nurse", "Nurse."], ["Nurse"] * 5),
    ],
)
def test_values(cells, values):
    assert column(*cells) == values


def test_every_month_name():
    days = [date(2026, month, 3) for month in range(1, 13)]
    assert column(*(f"{day:%d %B %Y}" for day in days)) == [day.isoformat() for day in days]


def test_the_header_tells_day_numbers_and_codes_from_amounts():
    assert column("46027", label="Order date") == ["2026-01-05"]
    assert column("46027", label="Sales to date") == [46027]
    assert column("1.10", "1.1", label="Version") == ["1.10", "1.1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\nx;2\ny;1.234\n", r'"1.234" \(line 3\) could be 1.234 or 1234.*--decimal point'),
        ("a,b\nx,01/02/2026\n", r'"01/02/2026" \(line 2\) could be 2026-02-01 or 2026-01-02.*--dates dmy'),
        ("a;b\nx;1.5\ny;2,5\n", r"line 2\) has a decimal point.*line 3\) has a decimal comma"),
        ("a,b\nx,13/01/2026\ny,01/13/2026\n", "day first.*month first"),
        ("a,b\nx,1\ny, big,2\nz,3\n", "Line 3 has 3 values"),
        ('a,b\nx,1\n"y,2\nz,3\n', "line 3 is never closed"),
        ('a,b\n"x,1\n"y",2\n', "line 2 is never closed"),
        ("a,b\n", "only a header"),
        (" \n", "empty"),
        ("<!DOCTYPE html><title>Sign in</title>", "web page"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 old", "old Office format"),
        ('{"a": 1,\n"b": }', "Line 2, column 6"),
        ('{"desk": 1, "desk": 2}', '"desk" has two values'),
        ("[" * 65 + "]" * 65, "64 levels"),
        ("[" * 50_000, "64 levels"),
        (",".join(["x"] * 501), "500 columns"),
    ],
    ids=range(18),
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(Refused, match=message):
        read(text)


@pytest.mark.parametrize(
    ("encoding", "item", "price", "desk"),
    [
        ("cp1251", "товар", "цена", "стол"),
        ("cp932", "商品", "価格", "テーブル"),
        ("gb18030", "商品", "价格", "桌子"),
        ("cp949", "상품", "가격", "책상"),
        ("cp1252", "Artikel", "Größe", "Tür"),
    ],
)
def test_spreadsheets_in_legacy_encodings_open(encoding, item, price, desk):
    saved = f"{item};{price}\r\n{desk};5\r\n".encode(encoding)
    assert (labels(saved), rows(saved)) == ([item, price], [[desk, 5]])
    assert f"was read as {encoding}" in read(saved).notes[0]


def test_english_price_lists_stay_western():
    draw = random.Random(1)
    items = ["Tea", "Paper", "Desk", "Laptop", "A-100", "Smith", "José", "Zoë"]
    for _ in range(200):
        price = draw.choice(["£{}", "€{}", "{} €", "{}£", "¥{}", "{}°"])
        lines = [
            f"{draw.choice(items[: draw.choice([6, 8])])},{price.format(draw.randrange(99_900) / 100)}\n"
            for _ in range(draw.choice([1, 3, 10, 50]))
        ]
        text = draw.choice(["item,price\n", "SKU,Cost\n"]) + "".join(lines)
        assert read_text(text.encode("cp1252")) == (text, "cp1252")


def test_a_given_encoding_is_used_or_refused_with_the_cause():
    saved = "city,stores\nŁódź,5\n".encode("cp1250")
    assert rows(saved, encoding="Windows-1250") == [["Łódź", 5]]
    with pytest.raises(Refused, match='Line 2 is not in the encoding "utf-8"'):
        read(saved, encoding="utf-8")
    with pytest.raises(Refused, match='no encoding "polish"'):
        read(saved, encoding="polish")


def test_an_option_or_another_column_settles_two_readings():
    assert column("1.234", decimal="comma") == [1234]
    assert column("01/02/2026", dates="mdy") == ["2026-01-02"]
    settled = read("item;count;price\ndesk;1.500;2,5\n")
    assert list(settled.tables[0].rows()) == [["desk", 1500, 2.5]]
    assert '"1.500" (line 2) was read as 1500' in settled.notes[0]


@pytest.mark.parametrize(
    ("text", "header", "body"),
    [
        ("name\ndesk\nlamp\n", ["name"], [["desk"], ["lamp"]]),
        ("price\n1,5\n2,25\n", ["price"], [[1.5], [2.25]]),
        ("desk,200\nlamp,30\n", ["Column 1", "Column 2"], [["desk", 200], ["lamp", 30]]),
        ("item,2025,2026\ndesk,5,6\n", ["item", "2025", "2026"], [["desk", 5, 6]]),
        (",price\ndesk,5\n", ["Column 1", "price"], [["desk", 5]]),
        (
            "item,price\ndesk,TBD\nrug,4\nbed,5\n",
            ["item", "price"],
            [["desk", "TBD"], ["rug", 4], ["bed", 5]],
        ),
        ('item\tsize\n"Big" desk\t24"\n', ["item", "size"], [['"Big" desk', '24"']]),
        ("a,b,c\nx,1\ny,2,z\n", ["a", "b", "c"], [["x", 1, None], ["y", 2, "z"]]),
        ("item,tags\ndesk,a;b;c\nrug,d;e;f\n", ["item", "tags"], [["desk", "a;b;c"], ["rug", "d;e;f"]]),
        (
            ",North,,South,\nitem,in,out,in,out\nx,1,2,3,4\n",
            ["item", "North in", "North out", "South in", "South out"],
            [["x", 1, 2, 3, 4]],
        ),
        (
            "Report,Stock\nYear,2026\n\nitem,count,price\nrug,1,2\n",
            ["item", "count", "price"],
            [["rug", 1, 2]],
        ),
        ("firm,sites\nShell,5\nBP,4\nTotal,7\n", ["firm", "sites"], [["Shell", 5], ["BP", 4], ["Total", 7]]),
        (
            "item,n\na,5\nb,4\nSubtotal,9\nc,1\nSubtotal,1\nTotal,10\n",
            ["item", "n"],
            [["a", 5], ["b", 4], ["c", 1]],
        ),
        ("item,n\nbrush,1\nTotal Care paste,1\n", ["item", "n"], [["brush", 1], ["Total Care paste", 1]]),
        ("id,item,n\n1,a,5\n2,b,4\n,Total,9\n", ["id", "item", "n"], [[1, "a", 5], [2, "b", 4]]),
        ("| item | n |\n|---|--:|\n| rug | 4 |\n", ["item", "n"], [["rug", 4]]),
    ],
)
def test_layouts(text, header, body):
    assert (labels(text), rows(text)) == (header, body)


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        ("N,a,5 / N,b,4 / ,,9", [5, 4]),
        ("N,a,5 / N,b,4 / All,,9", [5, 4]),
        ("N,a,5 / N,b,4 / 总计,,9", [5, 4]),
        ("Total,,9 / N,a,5 / N,b,4", [5, 4]),
        ("N,a,5 / N,b,4 / N,Total,9 / S,a,2 / S,Total,2", [5, 4, 2]),
        ("N,a,5 / N,b,4 / N Result,,9 / S,a,2 / S Result,,2 / Total Result,,11", [5, 4, 2]),
        ("N,a,5 / N,b,4 / ,,7", [5, 4, 7]),
        ("N,a,5 / N,b,4 / N,,9", [5, 4, 9]),
        ("N,a,5 / All,b,5", [5, 5]),
        ("Total,a,8 / Shell,a,5 / BP,a,4", [8, 5, 4]),
        ("N,Shell,5 / N,BP,4 / S,Total,7", [5, 4, 7]),
    ],
)
def test_rows_that_add_up_others_are_left_out(lines, kept):
    assert [row[-1] for row in rows("area,item,n\n" + lines.replace(" / ", "\n"))] == kept


@pytest.mark.parametrize(
    "text",
    [
        '[{"name": "desk", "price": 200}, {"price": "30", "name": "lamp"}]',
        '{"desk": {"price": 200}, "lamp": {"price": 30.0}}',
        '{"desk": 200, "lamp": 30}',
        '// prices\n{"vat": 0, "items": [{"name": "desk", "price": 200}, {"name": "lamp", "price": 30},]}',
        '{"name": "desk", "price": 200}\n{"name": "lamp", "price": 30}\n',
        '[["name", "price"], ["desk", 200], ["lamp", 30]]',
        '{"name": ["desk", "lamp"], "price": [200, 30]}',
    ],
)
def test_json_shapes(text):
    assert rows(text, "prices.json") == [["desk", 200], ["lamp", 30]]


def test_nested_json_is_flattened_and_kept():
    text = '[{"id": 1, "size": {"w": 2}, "tags": ["a"]}]'
    assert (labels(text), rows(text)) == (["id", "size.w", "tags"], [[1, 2, '["a"]']])
    assert json.loads(read(text).document) == json.loads(text)


def test_limits_on_unpacked_size_and_rows(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "ROWS", 3)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(2 * limits.MEGABYTE))
    with pytest.raises(Refused, match="limit of 1 MB"):
        read(packed.getvalue())
    assert len(rows("n\n1\n2\n3\n")) == 3
    with pytest.raises(Refused, match="limit of 3 rows"):
        read("n\n1\n2\n3\n4\n")


@given(
    records=st.lists(
        st.tuples(
            st.text("abé ,;|\t\"'\n", max_size=8).map(lambda text: f"x{text}x"),
            st.integers(0, 9999).map(lambda number: f"{number:05}"),
            st.decimals(-(10**9), 10**9, places=2),
            st.dates(date(1900, 1, 1), date(2100, 1, 1)),
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    day=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Stock report\r\n\r\n"]),
)
def test_any_way_of_writing_a_table_reads_back(records, separator, marks, day, encoding, title):
    def amount(value: Decimal):
        return f"{value:,}".translate(str.maketrans(",.", marks))

    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator)
    writer.writerow(["Item", "Code", "Amount", "Day"])
    writer.writerows([item, code, amount(value), f"{when:{day}}"] for item, code, value, when in records)
    found = rows((title + output.getvalue()).encode(encoding), dates="mdy" if day.startswith("%m") else "dmy")
    assert found == [[item, code, float(value), when.isoformat()] for item, code, value, when in records]


PIECES = [
    *',,;;\n\n\n"\t ',
    "a",
    "Total",
    "1",
    "1,5",
    "1.500",
    "$",
    "01/02/2026",
    "9:00",
    "true",
    "n/a",
    "date",
    "#",
    "0%",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4) | st.sampled_from(PIECES),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["", "a", "name"]), inner),
)


@given(
    st.binary()
    | (st.lists(st.sampled_from(PIECES), min_size=8).map("".join) | JSON.map(json.dumps)).map(str.encode)
)
def test_any_input_gives_even_rows_or_a_refusal(data):
    for reader in (lambda: read(data), lambda: read_anything("a.csv", data), lambda: read(data, "a.json")):
        try:
            contents = reader()
        except Refused as error:
            assert str(error).endswith(".")
        else:
            assert all(len(row) == len(table.columns) for table in contents.tables for row in table.rows())
