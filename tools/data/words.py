"""Splits text into the words by which it is found."""

import re

from tools.files.names import fold

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character counts as a word
_WORD = re.compile(rf"\d{{4}}-\d\d-\d\d|\d+(?:[.:]\d+)+|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_IRREGULAR = {"men": "man", "women": "woman", "children": "child", "people": "person", "mice": "mouse"}
_PLURAL = re.compile(
    r"(?<=..)(?:(?<=[^aeiou])(?P<y>ies|ie)|(?<=[lia])(?P<f>ves?|fe)|(?<=[sxzho])es?|(?<!s)s)$"
)


def words(text: str) -> list[str]:
    return [text.lower()] if text.isascii() and text.isalnum() else _WORD.findall(fold(text))


def stem(word: str) -> str:
    """What an English noun's singular and plural share. It need not be a word."""
    if len(word) < 4 or word[-1] not in "sen":
        return _IRREGULAR.get(word, word)
    return _IRREGULAR.get(word) or _PLURAL.sub(lambda end: "y" if end["y"] else "f" if end["f"] else "", word)


_FILLER = re.compile(
    "a|an|the|of|and|or|to|in|on|at|for|from|with|by|about|is|are|was|were|be|do|does|did|has|have|can|"
    "what|when|where|which|who|how|much|many|i|me|my|we|our|you|your|it|its|s|this|that|there|some|any|all|"
    "show|find|list|tell|give|please|one|two|three|four|five|six|seven|eight|nine|ten"
)


def telling(query: list[str]) -> list[str]:
    """The words that say what is wanted, without repeats."""
    return list(dict.fromkeys([word for word in query if not _FILLER.fullmatch(word)] or query))
