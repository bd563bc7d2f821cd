"""The samples were written with xlwt and odfpy, and hold the same cells."""

from pathlib import Path

import pytest

from bot.tool import ToolError
from tools.files.contents import unpack
from tools.files.reading import read_attachment, read_dataset

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["stock.xls", "stock.ods"])
async def test_other_workbooks_open_as_data_and_as_attachments(name):
    data = (HERE / name).read_bytes()
    found, blob = await read_attachment(name, data)
    items, towns = unpack(blob).tables
    assert (found.kind, items.name, list(towns.rows())) == ("data", "items", [["Zürich", 3]])
    assert list(items.rows()) == [["007", "2026-01-31", 2.5], ["012", "2026-02-13", 4]]
    assert "towns(" in (await read_dataset("no ending", data)).shape
    with pytest.raises(ToolError, match=r"damaged|old Office"):
        await read_dataset(name, data[: len(data) // 3])
