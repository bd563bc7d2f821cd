"""A cell's text in its plain form, and as a message quotes it."""

import re
import textwrap
import unicodedata

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_FULL_WIDTH = [code for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()]
_PLAIN = {code: code - 0xFEE0 for code in _FULL_WIDTH} | dict.fromkeys((0xA0, 0x2009, 0x202F), 0x20)


def clean(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell).translate(_PLAIN)).strip()


def quote(value: object) -> str:
    """For a message. It cuts between words, since half a secret would slip past redaction."""
    return '"' + textwrap.shorten(str(value), 100, placeholder="…", break_on_hyphens=False) + '"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
