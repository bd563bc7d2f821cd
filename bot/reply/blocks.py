"""Finds the fenced code and the tables in Markdown.

A line scanner, not a CommonMark parser: it runs on every draft, and it must read a fence as the model
meant it even when the lines inside are indented carelessly.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENER = re.compile(
    r"(?P<prefix>[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)*+)"
    r"(?P<marker>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)"
)
_RULE_CELL = re.compile(r":?-+:?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class Prose:
    lines: list[str]


@dataclass(frozen=True)
class Table:
    lines: list[str]  # the header, the rule beneath it, then the rows


@dataclass(frozen=True)
class Code:
    lines: list[str]  # with the fences
    prefix: str  # the indentation, quote marks and list marker before the opening fence
    marker: str
    info: str
    closed: bool

    @property
    def margin(self) -> str:
        return _margin(self.prefix)

    @property
    def body(self) -> list[str]:
        return self.lines[1:-1] if self.closed else self.lines[1:]


Block = Prose | Table | Code


def find_blocks(markdown: str) -> Iterator[Block]:
    """Every line of the text is in exactly one block, in order."""
    lines = markdown.split("\n")
    prose_start = index = 0
    while index < len(lines):
        block = _code_at(lines, index) or _table_at(lines, index)
        if block is None:
            index += 1
            continue
        if prose_start < index:
            yield Prose(lines[prose_start:index])
        yield block
        prose_start = index = index + len(block.lines)
    if prose_start < index:
        yield Prose(lines[prose_start:])


def may_hold_fence(text: str) -> bool:
    return "```" in text or "~~~" in text


def is_fence(line: str) -> bool:
    return _OPENER.match(line) is not None


def without_margin(line: str, margin: str) -> str:
    """A line of code without as much of its block's margin as it has."""
    head = line[: len(margin)]
    return line[len(head) - len(head.lstrip(" \t>" if ">" in margin else " \t")) :]


def table_cells(row: str) -> list[str]:
    cells = [cell.strip() for cell in _CELL_BORDER.split(row.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def _margin(prefix: str) -> str:
    return re.sub(r"[^\t>]", " ", prefix)


def _code_at(lines: list[str], start: int) -> Code | None:
    opener = _OPENER.match(lines[start]) if may_hold_fence(lines[start]) else None
    if opener is None:
        return None
    prefix, marker, info = opener.group("prefix", "marker", "info")
    margin = _margin(prefix)
    end, closed = start + 1, False
    while end < len(lines) and not closed:
        if ">" in margin and not lines[end].lstrip().startswith(">"):
            break  # the quote has ended, and its code with it
        closed = marker in lines[end] and _closes(without_margin(lines[end], margin), marker)
        end += 1
    return Code(lines[start:end], prefix, marker, info.strip(), closed)


def _closes(line: str, marker: str) -> bool:
    return not line.startswith(("    ", "\t")) and not line.strip().strip(marker[0])


def _table_at(lines: list[str], start: int) -> Table | None:
    if "|" not in lines[start] or start + 1 == len(lines) or "|" not in lines[start + 1]:
        return None
    rule = table_cells(lines[start + 1])
    if not rule or not all(map(_RULE_CELL.fullmatch, rule)) or len(rule) != len(table_cells(lines[start])):
        return None
    end = start + 2
    while end < len(lines) and "|" in lines[end] and not is_fence(lines[end]):
        end += 1
    return Table(lines[start:end])
