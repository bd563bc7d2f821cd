import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.tool import ToolError
from tests.tools.data.support import thread_context
from tests.tools.files.documents.samples import zipped
from tests.tools.files.samples import noise, pdf, saved
from tools.data.attachment import attachment
from tools.data.passages import split

LOG = b"request served\n" * 2000 + b"the disk is full\n" + b"request served\n" * 2000
TABLE = b"item,price\n" + b"".join(b"thing%d,%d\n" % (number, number) for number in range(1, 121))


async def thread_with(files):
    context = await thread_context(files)

    async def ask(**arguments):
        return (await attachment.run(attachment.arguments(**arguments), context)).text

    return ask


async def test_text_is_searched_and_paged():
    ask = await thread_with({"app.log": LOG})
    found = await ask(query="are any disks full?")
    assert found.startswith("Part 6, from line 2001:\nthe disk is full")
    assert "the disk is full" in await ask(part=6)
    assert "Nothing in the file matches" in await ask(query="memory")
    with pytest.raises(ToolError, match="the last is 11"):
        await ask(part=12)
    with pytest.raises(ToolError, match="plain text"):
        await ask(sql="SELECT 1")


async def test_a_passage_of_a_pdf_names_its_page():
    ask = await thread_with(
        {"lease.pdf": pdf(*["General terms apply to all of this."] * 40, "Pets are welcome.", "End")}
    )
    assert "[Page 41]\nPets are welcome." in await ask(query="pets")


async def test_a_passage_of_a_zip_file_names_its_member():
    ask = await thread_with({"all.zip": zipped({"a.pdf": pdf("Terms", "End"), "Server.txt": LOG})})
    assert "from file Server.txt:" in await ask(query="disk")


async def test_a_table_is_searched_paged_and_queried():
    ask = await thread_with({"prices.csv": TABLE, "photo.gif": saved(noise(1, 1), "GIF")})
    assert "| thing77 | 77 |" in await ask(query="thing77")
    assert (await ask(part=3)).startswith("Part 3 of 3: rows 101 to 120")
    assert "| 7260 |" in await ask(path="prices.csv", sql="SELECT sum(price) FROM prices")
    with pytest.raises(ToolError, match="is an image"):
        await ask(name="photo.gif")


async def test_among_several_files_one_must_be_named():
    ask = await thread_with({"prices.csv": TABLE, "app.log": LOG})
    assert "request served" in await ask(name="App")
    for arguments in ({}, {"name": "other.csv"}):
        with pytest.raises(ToolError, match=r"prices\.csv, app\.log"):
            await ask(**arguments)


@given(st.text("ab \n"), st.integers(1, 20))
def test_splitting_loses_nothing(text, length):
    pieces = list(split(text, length))
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= length for piece in pieces)
