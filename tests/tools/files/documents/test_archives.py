import struct
import subprocess
import sys
import time

import pytest

from bot.common.errors import Refused
from tests.harness import ROOT
from tests.tools.files.documents.samples import docx, paragraph, zipped
from tests.tools.files.samples import pdf
from tools.files import limits
from tools.files.documents.parse import read_files
from tools.files.reading import read_documents

FLAGS, SIZE = 8, 24  # offsets in an entry of the directory


def patched(data, name, offset, value):
    at = data.rindex(name.encode()) - 46 + offset
    return (
        data[:at]
        + struct.pack("<H" if offset == FLAGS else "<I", value)
        + data[at + 2 + 2 * (offset == SIZE) :]
    )


async def test_exports_are_read_without_their_clutter_and_a_bad_member_costs_nothing_else():
    notion = zipped({f"Tasks {'ab' * 16}.csv": "\ufeffTask,Owner\nPaint,Ann\n"})
    files = {
        "HR/": "",
        "HR/Leave_65.html": "<title>HR : Leave</title><div id=main-content>25 days.</div>",
        "HR/attachments/65/98": pdf("Form"),
        "HR/broken.docx": b"PK\x03\x04 and no more",
        "HR/photo.png": b"\x89PNG",
        "HR\\rules.docx": docx(paragraph("Be kind.")),
        "Part-1.zip": notion,
        "deep.zip": zipped({"deeper.zip": notion}),
        **dict.fromkeys(["__MACOSX/HR/._a.md", ".DS_Store", "HR/~$rules.docx", "HR/styles/site.css"], "x"),
    }
    reading = await read_documents("wiki.zip", zipped(files))
    assert [(found.name, found.title, found.passages[0].text) for found in reading.documents] == [
        ("HR/Leave_65.html", "HR : Leave", "25 days."),
        ("HR/attachments/65/98", "98", "Form"),
        ("HR/rules.docx", "rules", "Be kind."),
        (f"Part-1.zip/Tasks {'ab' * 16}.csv", "Tasks", "| Task | Owner |\n|---|---|\n| Paint | Ann |"),
    ]
    assert [name for name, _ in reading.skipped] == ["HR/broken.docx", "HR/photo.png", "deep.zip/deeper.zip"]
    assert "damaged" in reading.skipped[0].reason


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Übersicht für Büros.txt", "cp850"), ("员工手册和休假规定.txt", "gbk"), ("Café 休暇.txt", "utf-8")],
)
def test_names_that_do_not_say_their_encoding(name, encoding):
    raw = name.encode(encoding)
    data = zipped({"x" * len(raw): "Text"}).replace(b"x" * len(raw), raw)
    assert read_files("a.zip", data)[0][0] == name


def test_a_password_is_named():
    with pytest.raises(Refused, match=r"a\.txt: The ZIP file has a password"):
        read_files("a.zip", patched(zipped({"a.txt": "Text"}), "a.txt", FLAGS, 1))


def test_a_size_that_lies_is_damage():
    data = patched(zipped({"a.txt": "a" * 10**6, "b.txt": "Fine"}), "a.txt", SIZE, 10)
    (_, reason), (_, content) = read_files("a.zip", data)
    assert ("damaged" in reason, content.blocks[0].text) == (True, "Fine")
    with pytest.raises(Refused, match="damaged"):
        read_files("a.docx", patched(docx(paragraph("a" * 10**6)), "word/document.xml", SIZE, 10))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.zip", patched(zipped({"a.txt": "a"}), "a.txt", SIZE, 2**30), "limit of 250 MB"),
        ("a.docx", patched(docx(), "word/document.xml", SIZE, 2**25), "limit of 30 MB"),
        ("a.zip", zipped({f"{n}.txt": "" for n in range(5001)}), "limit of 5,000 files"),
        ("a.zip", zipped({}), "Nothing in the ZIP file"),
        ("a.zip", zipped({"a.txt": "a"})[:-10], "damaged"),
    ],
    ids=range(5),
)
def test_refusals(name, data, reason):
    with pytest.raises(Refused, match=reason):
        read_files(name, data)


def test_a_slow_or_long_member_costs_nothing_else(monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 1)
    monkeypatch.setattr(limits, "UPLOAD_CHARACTERS", 10)
    monkeypatch.setattr("tools.files.documents.markdown.read_markdown", lambda text: time.sleep(30))
    slow, long, fine = read_files("a.zip", zipped({"a.md": "Slow", "b.txt": "Long" * 3, "c.txt": "Fine"}))
    assert ("took longer" in slow[1], "over the limit" in long[1], fine[1].title) == (True, True, "c")


def test_a_pdf_that_kills_its_reader_costs_nothing_else():
    program = """if True:
        import os, sys
        from tools.files.documents import parse, pdf
        read = pdf.read_pdf
        pdf.read_pdf = lambda data: os.kill(os.getpid(), 9) if b"fatal" in data else read(data)
        sys.stdout.write(parse.whole_text("a.zip", sys.stdin.buffer.read()))"""
    data = zipped({"a.pdf": b"%PDF-1.4 fatal", "b.pdf": pdf("Still here"), "c.pdf": b"%PDF-1.4"})
    text = subprocess.check_output([sys.executable, "-c", program], input=data, cwd=ROOT).decode()
    first, second, third = text.split("[File ")[1:]
    assert ("damaged" in first, "Still here" in second, "not a PDF" in third) == (True, True, True)
