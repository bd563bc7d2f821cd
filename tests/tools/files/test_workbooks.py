from datetime import date, datetime, time
from pathlib import Path

import pytest

from bot.tool import ToolError
from tests.tools.files.samples import xlsx
from tests.tools.files.support import read
from tools.files.contents import unpack
from tools.files.reading import read_attachment, read_dataset

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["stock.xls", "stock.ods"])
async def test_other_workbooks_open_as_data_and_as_attachments(name):
    """The samples were written with xlwt and odfpy, and hold the same cells."""
    data = (HERE / name).read_bytes()
    found, blob = await read_attachment(name, data)
    items, towns = unpack(blob).tables
    assert (found.kind, items.name, list(towns.rows())) == ("data", "items", [["Zürich", 3]])
    assert list(items.rows()) == [["007", "2026-01-31", 2.5], ["012", "2026-02-13", 4]]
    assert "towns(" in (await read_dataset("no ending", data)).shape
    with pytest.raises(ToolError, match=r"damaged|old Office"):
        await read_dataset(name, data[: len(data) // 3])


def test_a_workbook_gives_a_table_for_each_visible_sheet():
    def edit(book):
        book["Hours"].merge_cells("A2:A3")
        book["Old"].sheet_state = "hidden"

    hours = [
        ["Role", "From", "At"],
        ["Doctor", date(2026, 1, 5), time(9)],
        [None, datetime(2026, 1, 6, 8), time(10)],
    ]
    book = read(
        xlsx(
            {"Hours": hours, "Old": [["a"], [1]], "Blank": [], "Fees": [["Fee"], [1.234], [0.1 + 0.2]]}, edit
        )
    )
    assert {table.label: list(table.rows()) for table in book.tables} == {
        "Hours": [["Doctor", "2026-01-05", "09:00"], ["Doctor", "2026-01-06 08:00:00", "10:00"]],
        "Fees": [[1.234], [0.3]],
    }
    assert book.notes == ['Skipped the hidden sheet "Old".']


def test_a_workbook_keeps_what_its_formats_mean():
    def edit(book):
        for cell, code in {"B3": "00000", "B4": "00000", "C3": "0%", "C4": "0.000%"}.items():
            book["Rates"][cell].number_format = code

    cells = [[], [None, "Area", "Rate", "Twice"], [None, 2134, 0.07, "=C3*2"], [None, 10001, 0.01125]]
    book = read(xlsx({"Rates": cells}, edit))
    assert list(book.tables[0].rows()) == [["02134", 7, None], ["10001", 1.125, None]]
    assert book.tables[0].columns[1].unit == "%"
    assert "no saved result were read as empty, first D3" in book.notes[0]


def test_amounts_in_several_currencies_are_not_added_up():
    def edit(book):
        euros, dollars = "#,##0.00 [$€-407]", '"$"#,##0.00'
        for cell, code in {"A2": euros, "A3": dollars, "B2": euros, "B3": euros}.items():
            book["Costs"][cell].number_format = code

    table = read(xlsx({"Costs": [["Paid", "Booked"], [10, -1.125], [20, 1850.5]]}, edit)).tables[0]
    assert list(table.rows()) == [["10€", -1.125], ["20$", 1850.5]]
    assert "differ in unit" in table.columns[0].warning and table.columns[1].unit == "€"
