"""Turns bytes into text. Files, web pages and settings all come through here."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# An English price list scores alike as Western and as Cyrillic, where £5 would read as Ј5.
_WEIGHTS: dict[str | None, float] = {"cp1252": 1.05}
# Python's other codecs, such as punycode, are no character sets and can be very slow.
_CHARACTER_SET = re.compile(r"ascii|utf-(8|16|32)|cp\d|iso|koi8|gb|big5|euc|shift_jis|mac-|tis-")


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(
    data: bytes, encoding: str | None = None, *, legacy: Sequence[str] = ("cp1252",), errors: str = "replace"
) -> Decoded:
    """With no `encoding` given, chardet chooses among Unicode and the `legacy` encodings."""
    if not encoding:
        import chardet

        among = [*_UNICODE, *legacy]
        guesses = chardet.detect_all(
            data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=among, compat_names=False
        )
        found = max(guesses, key=lambda guess: guess["confidence"] * _WEIGHTS.get(guess["encoding"], 1))
        encoding = found["encoding"] or "utf-8"  # it names none for control codes, as in a coloured log
    return Decoded(data.decode(encoding, errors).lstrip("\ufeff"), encoding)


def known_encoding(label: str) -> str | None:
    """Python's name for a character set, such as cp1251 for Windows-1251."""
    try:
        name = codecs.lookup(label).name
    except (LookupError, ValueError):
        return None
    return name if _CHARACTER_SET.match(name) else None
