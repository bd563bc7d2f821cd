"""Turns bytes into text, and a cell's text into its plain form."""

import codecs
import re
import textwrap
import unicodedata

from tools.files.errors import BadInput

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_UNDECODED = re.compile("[\udc80-\udcff]+")
_BINARY = re.compile("[\x01-\x08\x0e-\x1a]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_FULL_WIDTH = [code for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()]
_PLAIN = {code: code - 0xFEE0 for code in _FULL_WIDTH} | dict.fromkeys((0xA0, 0x2009, 0x202F), 0x20)


def decode(data: bytes, notes: list[str]) -> str:
    """The text, with every kind of line end as a newline."""
    if encoding := _wide_encoding(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            raise BadInput("The file is not text, or is damaged UTF-16. Save it as UTF-8.") from None
    else:
        text = data.decode("utf-8", "surrogateescape")
    start = text[:8192]
    if len(_BINARY.findall(start)) > 2 + len(start) / 50 or start.count("\0") > len(start) / 3:
        raise BadInput("The file is not text, and not of a kind that can be read.")
    if runs := _UNDECODED.findall(text):
        # Western languages have an accent here and there. Whole words of them are another script.
        if sum(len(run) for run in runs if len(run) > 3) > sum(map(len, runs)) / 3:
            raise BadInput("The file's encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        text = text.translate(_WINDOWS_1252)
        notes.append("The file is not UTF-8, and was read as Windows-1252. Check the accents.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:2000:2], data[1:2000:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 10:
            return encoding
    return None


def clean(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell).translate(_PLAIN)).strip()


def quote(value: object) -> str:
    """For a message. It cuts between words, since half a secret would slip past redaction."""
    return '"' + textwrap.shorten(str(value), 100, placeholder="…", break_on_hyphens=False) + '"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
