"""Reads a page in the character set that it declares."""

import codecs
import re

from bot.common import text

_DECLARATION = re.compile(
    rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
# Many servers put these labels on pages that are really UTF-8 or cp1252.
_UNRELIABLE = (None, "ascii", "iso8859-1")


def decode(data: bytes, charset: str | None) -> str:
    labels = [charset or "", *map(bytes.decode, _DECLARATION.findall(data[:4096]))]
    declared = next((name for name in map(text.known_encoding, labels) if name not in _UNRELIABLE), None)
    marked = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return text.decode(data, None if marked else declared).text  # as in browsers, a mark outranks a label
