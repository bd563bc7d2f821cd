import pytest

from bot.common.limits import FILE_BYTES
from bot.tool import ToolError
from tests.tools.files.samples import pdf
from tools.files.reading import read_pdf


async def test_one_page_is_its_text():
    assert await read_pdf(pdf("Rent is due on the first.")) == "Rent is due on the first."


async def test_pages_are_numbered_and_one_without_text_is_named():
    text = await read_pdf(pdf("Terms", "", "Prices"))
    assert text.startswith("[Page 1]\nTerms\n\n[Page 2]\n(No text")
    assert text.endswith("[Page 3]\nPrices")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf("Terms", encrypted=True), "encrypted"),
        (pdf("", ""), "scan"),
        (pdf("Terms")[:60], "damaged"),
        (b"", "empty"),
    ],
    ids=["encrypted", "scanned", "cut short", "empty"],
)
async def test_an_unusable_file_gets_its_reason(data, reason):
    with pytest.raises(ToolError, match=reason):
        await read_pdf(data)


async def test_a_file_over_the_limit_is_refused():
    with pytest.raises(ToolError, match="25 MB"):
        await read_pdf(bytes(FILE_BYTES + 1))
