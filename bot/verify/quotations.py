"""Whether sources hold a quotation, whatever its spacing, punctuation, case and number format."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

from bot.verify.claims import find_figures, simplified

# In Markdown, or after the link's text, as documents and chat messages are given to the model.
_LINK_TARGET = re.compile(r"\[([^\[\]\n]*)\]\([^\s()\[\]]*\)| \((?:https?://|[\w.+-]+@)[^\s()]*\)")
_GAP = re.compile(r"\[[^\[\]]*\]|\^\d{1,3}\b|…|\. ?\. ?\.")
_FOOTNOTE = re.compile(r"\[\^?\d{1,3}\]|\^\d{1,3}\b")
_TOKEN = re.compile(r"(\d++(?:[.,]\d++)*+)|[^\W\d_]+")


class Wording:
    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources

    def holds(self, quotation: str) -> bool:
        """An ellipsis or a bracket stands for anything, but the parts around it must come in order."""
        parts = _GAP.split(_LINK_TARGET.sub(r"\1", quotation))
        return _in_order([_letters(part) for part in parts], self._as_written) or _in_order(
            [_letters_and_values(part) for part in parts], self._by_value
        )

    @cached_property
    def _as_written(self) -> str:
        return self._joined(_letters)

    @cached_property
    def _by_value(self) -> str:
        return self._joined(_letters_and_values)

    def _joined(self, fold: Callable[[str], str]) -> str:
        return "\n".join(fold(_FOOTNOTE.sub("", _LINK_TARGET.sub(r"\1", text))) for text in self._sources)


def _in_order(parts: Sequence[str], text: str) -> bool:
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True


def _letters(text: str) -> str:
    """Numbers are fenced, so that "5 days" is not found in "25 days"."""
    text = re.sub(r"&\w{2,8};", lambda entity: html.unescape(entity[0]), text).replace("&", "and")
    tokens = _TOKEN.finditer(unicodedata.normalize("NFKD", text).casefold())
    return "".join(f"<{token[0]}>" if token[1] else token[0] for token in tokens)


def _letters_and_values(text: str) -> str:
    text, pieces, position = simplified(text), [], 0
    for figure in find_figures(text):
        pieces += [_letters(text[position : figure.start]), f"<{hash(figure.meanings[0])}>"]
        position = figure.end
    return "".join([*pieces, _letters(text[position:])])
