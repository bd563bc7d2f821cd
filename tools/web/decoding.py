"""Finds the text in a page's bytes, whatever its server claims about them."""

import codecs
import re

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_DECLARATION = re.compile(
    rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
# Python's other codecs, such as punycode, are no character sets and can be very slow.
_CHARACTER_SET = re.compile(r"utf-(8|16)|cp\d|iso|koi8|gb|big5|euc|shift_jis|mac-|tis-")


def decode(data: bytes, charset: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    declared = _DECLARATION.search(data[:4096])
    named = _encoding(charset or "") or _encoding(declared[1].decode() if declared else "")
    if named:
        return data.decode(named, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _encoding(label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
    except (LookupError, ValueError):
        return None
    # Latin-1 is many servers' default label, on pages that are really UTF-8 or cp1252.
    return name if _CHARACTER_SET.match(name) and name != "iso8859-1" else None
