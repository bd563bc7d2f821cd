"""Reads a file's text, and a page in the character set that it declares."""

import codecs
import re

from bot.common.errors import Refused
from bot.common.text import Decoded, decode, known_encoding

# One code page to a script: two Latin ones cannot be told apart in a short file.
LEGACY_ENCODINGS = ("cp1252", "cp1251", "cp932", "gb18030", "cp949")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")
_DECLARATION = re.compile(
    rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
# Many servers put these labels on pages that are really UTF-8 or cp1252.
_UNRELIABLE = (None, "ascii", "iso8859-1")


def read_text(data: bytes, encoding: str | None = None, errors: str = "replace") -> Decoded:
    """With every kind of line end as a newline. Refuses a file that is empty or not text."""
    text, encoding = decode(data, encoding, legacy=LEGACY_ENCODINGS, errors=errors)
    start = text[:8192]
    if len(_CONTROL.findall(start)) > 2 + len(start) / 50 or start.count("\0") > len(start) / 3:
        raise Refused("The file is not text, and not of a kind that can be read.")
    if not text.strip():
        raise Refused("The file is empty.")
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), encoding)


def declared_encoding(data: bytes, charset: str | None) -> str | None:
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None  # as in browsers, a mark outranks a label
    labels = [charset or "", *map(bytes.decode, _DECLARATION.findall(data[:4096]))]
    return next((name for name in map(known_encoding, labels) if name not in _UNRELIABLE), None)


def decode_page(data: bytes, charset: str | None) -> str:
    return decode(data, declared_encoding(data, charset)).text
