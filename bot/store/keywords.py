"""The words by which an old exchange can be found. The index holds short hashes of them, never the words."""

import re
import zlib

# Scripts written without spaces are indexed by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{2,}})")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about after again all also am an and any are as at be been before but by can could did do does for
        from get had has have he her here him his how if in into is it its just know me more my no not now of
        on one or our out please said say she should so some tell than that the their them then there these
        they this to up us was we were what when where which who why will with would you your""",
    )
)
_STEM_LENGTH = 6
_SCANNED_CHARACTERS = 8000


def keywords(text: str, limit: int) -> list[str]:
    return [f"w{zlib.crc32(stem.encode()) & 0xFFFFFF:06x}" for stem in _stems(text)[:limit]]


def excerpt(text: str, question: str, length: int) -> str:
    """The stretch of the text that shares most words with the question."""
    if len(text) <= length:
        return text
    wanted = set(_stems(question))
    starts = range(0, min(len(text), _SCANNED_CHARACTERS), length // 2)
    # Judged without its last quarter, so that what follows the matching words comes along.
    best = max(
        starts, key=lambda start: len(wanted.intersection(_stems(text[start : start + length * 3 // 4])))
    )
    return f"{'…' if best else ''}{text[best : best + length]}{'…' if best + length < len(text) else ''}"


def _stems(text: str) -> list[str]:
    words = (pair or word for pair, word in _WORD.findall(text[:_SCANNED_CHARACTERS].casefold()))
    return list(dict.fromkeys(_stem(word) for word in words if word not in _COMMON))


def _stem(word: str) -> str:
    return word.removesuffix("s")[:_STEM_LENGTH] if word.isalpha() else word
