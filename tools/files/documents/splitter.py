"""Cuts blocks into passages of about a paragraph, and loses no text."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from bot.common.documents import Passage
from tools.files.documents.blocks import Block

PASSAGE_CHARACTERS = 1000
_SHORT = 400  # a passage under this takes in what follows, if that fits

_CLOSERS = r"""["'”’»」』）)\]*_]{0,4}"""
# Where to cut, the best first. A full stop after one or two letters may be a "Dr." or a list's "3."
_BOUNDARIES = (
    re.compile(r"\n[ \t]*\n"),
    re.compile(rf"(?<=[^\s.]{{3}})[.!?]{_CLOSERS}\s(?![a-zß-ÿ])|[。！？।؟]{_CLOSERS}|\n(?=[-*•] |\d+[.)] )"),
    re.compile(rf"(?<!\d)[.!?]{_CLOSERS}\s"),
    re.compile(r"\n"),
    re.compile(r"[,;:]\s|[，；、]"),
    re.compile(r"\s"),
)


def cut(text: str, length: int) -> Iterator[str]:
    """Pieces of at most `length` that together are the text, each ending at the best boundary in reach."""
    start = 0
    while len(text) - start > length:
        first, last = start + length // 5, start + length
        found = ([match.end() for match in pattern.finditer(text, first, last)] for pattern in _BOUNDARIES)
        end = next(filter(None, found), [last])[-1]
        yield text[start:end]
        start = end
    if text:
        yield text[start:]


def split(blocks: Iterable[Block]) -> list[Passage]:
    passages: list[Passage] = []
    for piece in _pieces(blocks):
        if passages and _fit_together(last := passages[-1], piece):
            passages[-1] = last._replace(text=f"{last.text}\n\n{piece.text}")
        else:
            passages.append(piece)
    return passages


def _fit_together(first: Passage, second: Passage) -> bool:
    return (
        (first.headings, first.place) == (second.headings, second.place)
        and len(first.text) < _SHORT
        and len(first.text) + len(second.text) + 2 <= PASSAGE_CHARACTERS
    )


def _pieces(blocks: Iterable[Block]) -> Iterator[Passage]:
    above: list[Block] = []
    filled = (block for block in blocks if block.level or block.text.strip())
    for block, following in pairwise(chain(filled, [Block("", level=1)])):
        if block.level:
            above = [*(outer for outer in above if outer.level < block.level), block]
            if not 0 < following.level <= block.level:
                continue  # otherwise no passage would carry this heading, so it becomes one
        headings = tuple(outer.text for outer in above if outer.text)
        for text in _table_pieces(block) if block.header else cut(block.text, PASSAGE_CHARACTERS):
            if text.strip():
                yield Passage(text.strip(), headings, block.place)


def _table_pieces(table: Block) -> Iterator[str]:
    room = max(PASSAGE_CHARACTERS - len(table.header) - 1, PASSAGE_CHARACTERS // 2)
    rows = ""
    for row in table.text.split("\n"):
        if rows and len(rows) + len(row) > room:
            yield from (f"{table.header}\n{piece}" for piece in cut(rows[:-1], room))
            rows = ""
        rows += row + "\n"
    yield from (f"{table.header}\n{piece}" for piece in cut(rows[:-1], room))
