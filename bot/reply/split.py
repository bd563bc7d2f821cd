"""Splits Markdown into pages that each fit a platform's message and read well alone.

Where a page ends depends only on the text up to the point where it overflows, so a streamed answer's
earlier pages stay still.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from bot.reply.blocks import Code, Table, find_blocks, is_fence, may_hold_fence, without_margin
from bot.reply.markdown import ZERO_WIDTH_SPACE

Measure = Callable[[str], int]

_LANGUAGE = re.compile(r"[\w+#.-]{1,32}(?!\S)")
_LAST_WORD_END = re.compile(r".*[\s。、，！？]", re.DOTALL)
_UNFINISHED_LINK = re.compile(r"\[[^\[\]]*+(?:\](?:\([^()\[]*+)?)?\Z")
_JOINER = "\u200d"
_COMBINING = ("Mn", "Mc", "Sk")  # accents, vowel signs and skin tones belong to the character before


class _Break(IntEnum):
    """How good a place the start of a line is for the start of a page."""

    NEVER = 0
    INNER = 1  # in code, a table or a list item
    LINE = 2
    PARAGRAPH = 3


@dataclass(frozen=True)
class _Frame:
    """What a block needs around it when a page boundary falls inside."""

    opening: str
    closing: str = ""
    margin: str = ""  # dropped on later pages, which lack the list or quote that it belonged to


class _Line(NamedTuple):
    text: str
    start: _Break
    frame: _Frame | None = None
    opens: bool = False  # is itself the opening of its frame
    closes: bool = False


class _Cut(NamedTuple):
    quality: _Break
    line: int
    parts: int
    size: int
    closing: str


def split_markdown(text: str, limit: int, measure: Measure = len) -> list[str]:
    """Non-blank pages within `limit`, with code fences closed and reopened and table headers repeated.

    `measure` must add up: a text measures as much as its pieces do together.
    """
    text = text.rstrip().lstrip("\r\n")
    if not text:
        return []
    if measure(text) <= limit:
        whole = close_fence(text)
        if whole is text or measure(whole) <= limit:
            return [whole]
    pager = _Pager(list(_lines(text.replace("\r\n", "\n"), limit, measure)), limit, measure)
    return [page for page in pager.pages() if page]


def close_fence(text: str) -> str:
    if not may_hold_fence(text):
        return text
    *before, last = find_blocks(text)
    if not isinstance(last, Code) or last.closed:
        return text
    lines = [line for block in before for line in block.lines]
    return "\n".join([*lines, last.lines[0], *_code_body(last), last.margin + last.marker])


def _code_body(code: Code) -> list[str]:
    body = code.body
    if body and not code.closed and code.marker.startswith(without_margin(body[-1], code.margin)):
        return body[:-1]  # the closing fence is half written
    return body


def _lines(text: str, limit: int, measure: Measure) -> Iterator[_Line]:
    """A frame that would take most of every page is left out, and its block is split as prose."""
    previous = ""
    for block in find_blocks(text):
        if isinstance(block, Code) and measure(block.prefix + block.marker) < limit // 4:
            yield from _code_lines(block, limit, measure)
        elif isinstance(block, Table) and measure("\n".join(block.lines[:2])) <= limit // 2:
            yield from _table_lines(block)
        else:
            for line in block.lines:
                yield _Line(line, _break_between(previous, line))
                previous = line
        previous = block.lines[-1]


def _break_between(previous: str, line: str) -> _Break:
    if previous.startswith("|") and line and not line.strip("|-: "):
        return _Break.NEVER  # the rule of a table may be arriving
    if line.startswith((" ", "\t")):
        return _Break.INNER
    return _Break.LINE if line and previous.strip() else _Break.PARAGRAPH


def _code_lines(code: Code, limit: int, measure: Measure) -> Iterator[_Line]:
    opener, body, info = code.lines[0], _code_body(code), code.info
    if measure(opener) > limit // 2:  # so long a tag is content, and can be cut like any line of code
        opener, body, info = code.prefix + code.marker, [code.margin + _inert(info), *body], ""
    language = _LANGUAGE.match(info)
    frame = _Frame(code.marker + (language[0] if language else ""), code.marker, code.margin)
    yield _Line(opener, _Break.INNER if code.prefix.isspace() else _Break.PARAGRAPH, frame, opens=True)
    for number, line in enumerate(body):
        yield _Line(line, _Break.INNER if number else _Break.NEVER, frame)
    yield _Line(code.margin + code.marker, _Break.NEVER, frame, closes=True)


def _table_lines(table: Table) -> Iterator[_Line]:
    header, rule, *rows = table.lines
    frame = _Frame(f"{header.strip()}\n{rule.strip()}")
    yield _Line(f"{header}\n{rule}", _Break.PARAGRAPH, frame, opens=True)
    for number, row in enumerate(rows):
        yield _Line(row, _Break.INNER if number else _Break.NEVER, frame)


class _Pager:
    def __init__(self, lines: list[_Line], limit: int, measure: Measure) -> None:
        self._lines = lines
        self._limit = limit
        self._measure = measure
        self._newline = measure("\n")
        self._next = 0
        self._taken = 0  # characters of the next line that earlier pages hold

    def pages(self) -> Iterator[str]:
        while self._next < len(self._lines):
            yield "\n".join(filter(None, self._take_page())).rstrip().lstrip("\n")

    def _take_page(self) -> tuple[str, str]:
        """The page's text, and the fence that closes it."""
        first = self._lines[self._next]
        parts = self._reopening(first)
        # An opening fence keeps its list marker or quote mark. Bare indentation would mean something else.
        outdented = first.frame if not first.opens or first.text.lstrip()[0] in "`~" else None
        size = sum(self._measure(part) + self._newline for part in parts)
        cuts: list[_Cut] = []
        closing = ""
        for index in range(self._next, len(self._lines)):
            line = self._lines[index]
            if index > self._next and line.start:
                cuts.append(_Cut(line.start, index, len(parts), size, closing))
            text, skipped, closing = self._render(index, outdented)
            room = self._limit - size - (self._measure(closing) + self._newline if closing else 0)
            shown = _inert(text) if index == self._next and self._taken else text
            width = self._measure(shown)
            if width <= room:
                parts.append(shown)
                size += width + self._newline
            elif cut := self._best_cut(cuts, line, room):
                self._next, self._taken = cut.line, 0
                return "\n".join(parts[: cut.parts]), cut.closing
            else:
                length = self._fitting_length(text, room)
                self._next, self._taken = index, skipped + length
                if self._taken >= len(line.text):
                    self._next, self._taken = index + 1, 0
                return "\n".join([*parts, self._piece(text[:length], room)]), closing
        self._next = len(self._lines)
        return "\n".join(parts), ""

    def _reopening(self, line: _Line) -> list[str]:
        if line.frame is None or line.opens or (self._taken and not line.frame.closing):
            return []  # the rest of a cut table row is no row
        fits = self._measure(line.frame.opening) <= self._limit // 2
        return [line.frame.opening if fits else line.frame.closing]

    def _render(self, index: int, outdented: _Frame | None) -> tuple[str, int, str]:
        """A line's text on this page, where in the line that starts, and what would close a page after it."""
        line = self._lines[index]
        skipped = self._taken if index == self._next else 0
        closing = ""
        if line.frame and line.frame.closing:
            margin = line.frame.margin
            if line.frame is outdented:
                skipped = skipped or len(line.text) - len(without_margin(line.text, margin))
                margin = ""
            closing = "" if line.closes else margin + line.frame.closing
        # One character more than a page holds is enough to know that the line overflows.
        return line.text[skipped : skipped + self._limit + 1], skipped, closing

    def _best_cut(self, cuts: list[_Cut], overflowing: _Line, room: int) -> _Cut | None:
        """None says to cut the overflowing line itself."""
        late = [cut for cut in cuts if cut.size >= self._limit // 2]
        if late:
            return max(late, key=lambda cut: (cut.quality, cut.line))
        keep_whole = overflowing.frame or not overflowing.start or room < self._limit // 4
        return cuts[-1] if cuts and keep_whole else None

    def _fitting_length(self, text: str, room: int) -> int:
        if may_hold_fence(text):
            room -= self._measure(ZERO_WIDTH_SPACE)
        fitting = bisect_right(range(1, len(text)), room, key=lambda end: self._measure(text[:end]))
        return _natural_end(text, fitting) if fitting else 1

    def _piece(self, text: str, room: int) -> str:
        inert = _inert(text)
        return inert if self._measure(inert) <= room else text


def _natural_end(text: str, most: int) -> int:
    """Between words and outside links and inline code if that costs under half the room."""
    least = most // 2
    if word := _LAST_WORD_END.match(text, least, most):
        head = text[: word.end()]
        if (link := _UNFINISHED_LINK.search(head, least)) and link.start():
            return link.start()
        if head.count("`") % 2 and head.rindex("`") > least:
            return head.rindex("`")
        return len(head)
    for end in range(most, least, -1):
        if _JOINER not in text[end - 1 : end + 1] and unicodedata.category(text[end]) not in _COMBINING:
            return end
    return most


def _inert(piece: str) -> str:
    """A piece of a line must not pass for a fence once it stands on a line of its own."""
    return ZERO_WIDTH_SPACE + piece if is_fence(piece) else piece
