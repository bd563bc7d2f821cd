import json
import zlib

import pytest

from bot.common import redaction
from bot.common.errors import Refused
from bot.tool import ToolError
from tests.tools.files.samples import pdf, xlsx
from tools.files import limits
from tools.files.contents import unpack
from tools.files.reading import read_attachment, read_dataset

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


async def test_the_preview_says_what_was_understood():
    dataset = await read_dataset(
        "Price list.csv", "Stock\n\nOrder;Unit price\n*a*;1.234 €\n".encode(), decimal="comma"
    )
    assert dataset.shape == "price_list(\"order\" text ['*a*'], unit_price number €)"
    assert "1 row, 2 columns: `order` (text), `unit_price` (number, €)" in dataset.preview
    assert r"| \*a\* | 1234 |" in dataset.preview
    assert 'Skipped 1 row above the table: line 1 "Stock"' in dataset.preview
    assert "Encoding: `utf-8`." in dataset.preview


async def test_an_ambiguous_column_refuses_a_dataset_and_stays_text_in_an_attachment():
    data = b"item,due\ndesk,01/02/2026\n"
    with pytest.raises(ToolError, match="--dates dmy or --dates mdy"):
        await read_dataset("due.csv", data)
    attachment, blob = await read_attachment("due.csv", data)
    assert "kept as text" in attachment.preview
    assert list(unpack(blob).tables[0].rows()) == [["desk", "01/02/2026"]]


def test_version_1_opens_and_a_newer_one_is_refused():
    body = (
        b'{"tables":[{"label":"Fees","name":"fees","count":2,"columns":[{"label":"Fee","type":"number",'
        b'"unit":"$","warning":"","name":"fee"}]}],"notes":[]}\n[[1.5],[null]]\n{"a":1}\nsome\ntext'
    )
    contents = unpack(b"threadhand-data 1\n" + zlib.compress(body))
    assert (list(contents.tables[0].rows()), contents.tables[0].columns[0].unit) == ([[1.5], [None]], "$")
    assert (contents.document, contents.text) == ('{"a":1}', "some\ntext")
    with pytest.raises(Refused, match="newer release"):
        unpack(b"threadhand-data 2\n")
    with pytest.raises(Refused, match="damaged"):
        unpack(b"threadhand-data 1\nxx")


@pytest.mark.parametrize(
    ("name", "data", "kind", "shown"),
    [
        ("main.py", b"def f():\r\n\treturn 1\r\n", "text", "def f():\n\treturn 1\n"),
        ("notes", "Grüße".encode("utf-16"), "text", "Grüße"),
        ("lease.pdf", pdf("Rent is due."), "text", "Rent is due."),
        ("a.csv", b"item,price\ndesk,200\n", "data", "item,price\ndesk,200"),
        ("a.xlsx", xlsx({"Sheet1": [["item", "price"], ["desk", 200]]}), "data", "| desk | 200 |"),
        ("broken.json", b'{"a": }', "text", "not valid JSON"),
        ("long.txt", b"word " * 5000, "text", "the `attachment` tool searches and reads the rest"),
        ("long.csv", b"item,price\n" + b"desk,200\n" * 5000, "data", "5,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
async def test_attachment_previews(name, data, kind, shown):
    attachment, _ = await read_attachment(name, data)
    assert (attachment.name, attachment.kind) == (name, kind)
    assert shown in attachment.preview
    assert len(attachment.preview) < limits.PREVIEW_CHARACTERS


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("broken.png", PNG, "damaged"),
        ("photo.heic", b"ftypheic", "not a PNG, JPEG"),
        ("program", b"\x7fELF" + bytes(200), "not text"),
        ("sales.csv", b"<!DOCTYPE html>", "web page"),
    ],
    ids=range(4),
)
async def test_an_unusable_attachment_gets_its_reason(name, data, reason):
    with pytest.raises(ToolError, match=reason):
        await read_attachment(name, data)


@pytest.mark.parametrize("secret", ["sk-Hunter2hunter2", 'pass"Hunter2\\word'])
async def test_secrets_are_neither_stored_nor_shown(monkeypatch, secret):
    monkeypatch.setattr(redaction, "_secrets", [])
    redaction.register_secret(secret)
    for name, data in [
        (".env", f"KEY={secret}".encode("utf-16")),
        ("keys.xlsx", xlsx({"Keys": [["service", secret], ["model", secret]]})),
        ("keys.json", json.dumps({"a": {"b": [secret]}}).encode()),
    ]:
        attachment, blob = await read_attachment(name, data)
        stored = attachment.preview + zlib.decompress(blob.partition(b"\n")[2]).decode()
        assert "hunter2" not in stored.lower()
        assert redaction.MASK in stored
