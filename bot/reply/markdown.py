"""Small rewrites of Markdown that read the same in CommonMark and in Discord's dialect."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import zip_longest

from bot.reply.blocks import Code, Table, find_blocks, table_cells

Rewrite = Callable[[str], str]

ZERO_WIDTH_SPACE = "\u200b"
WIDEST_TABLE = 64  # columns; a wider code block wraps in a thread's pane, which scrambles the rows

_MARKUP = re.compile(
    r"(?P<address>https?://[\w./%?=&#:+@,;()-]*(?<!_))"
    r"|(?P<before>^[ \t]*+(?:\d{1,9}(?=[.)](?:\s|$)))?)"
    r"(?P<block>(?<=\d)[.)]|(?<!\d)(?:[#>=]|[-+](?!\w)))"
    r"|[\\`*~|\[\]]|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)",
    re.MULTILINE,
)
_BACKTICKS = re.compile(r"(\\*+)(`*+)")
_CLICKABLE = re.compile(r"https?://|\]\(|<[@#]|<a?:\w+:|<t:\d")
_EMPHASIS = re.compile(r"(?<![\w\\*])(\*{1,3}|~~)(?=[^\s*])([^*~]+)(?<=\S)\1(?!\w)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>")


def escape_markdown(text: str) -> str:
    """Makes text show as it is. Web addresses are left whole, so that they still work as links."""

    def escape(found: re.Match[str]) -> str:
        if found["block"]:
            return f"{found['before']}\\{found['block']}"
        return found["address"] or f"\\{found[0]}"

    return _MARKUP.sub(escape, text)


def code_block(text: str, language: str = "") -> str:
    # A longer fence would do in CommonMark, but Discord ends a block at any three backticks.
    body = re.sub(r"``(?=`)", f"``{ZERO_WIDTH_SPACE}", text).rstrip("\n")
    tag = language if re.fullmatch(r"[\w+#.-]{1,32}", language) else ""
    return f"```{tag}\n{body}\n```"


def inline_code(text: str) -> str:
    text = " ".join(text.splitlines()) or " "
    if "`" not in text:
        return f"`{text}`"
    return "`` " + re.sub(r"`(?=`)", f"`{ZERO_WIDTH_SPACE}", text) + " ``"


def outside_code(text: str, rewrite: Rewrite) -> str:
    """Applies `rewrite` to each stretch of text that is neither fenced nor inline code."""
    if "`" not in text and "~~~" not in text:
        return rewrite(text)
    return _rewritten(text, code_ranges(text), rewrite, lambda code: code)


def tables_as_text(markdown: str) -> str:
    """Tables become aligned code blocks, or lists of records when too wide or holding links."""
    if "|" not in markdown:
        return markdown
    return "\n".join(
        _table_as_text(block) if isinstance(block, Table) else "\n".join(block.lines)
        for block in find_blocks(markdown)
    )


def _rewritten(text: str, ranges: Iterator[tuple[int, int]], prose: Rewrite, code: Rewrite) -> str:
    pieces, position = [], 0
    for start, end in ranges:
        pieces += [prose(text[position:start]), code(text[start:end])]
        position = end
    return "".join([*pieces, prose(text[position:])])


def code_ranges(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    for block in find_blocks(text):
        block_start = position
        for line in block.lines:
            if "`" in line and not isinstance(block, Code):
                yield from ((position + start, position + end) for start, end in _inline_code_ranges(line))
            position += len(line) + 1
        if isinstance(block, Code):
            yield block_start, position - 1


def _inline_code_ranges(line: str) -> Iterator[tuple[int, int]]:
    runs = [run for run in _BACKTICKS.finditer(line) if run[2]]
    last_of_length = {len(run[2]): run.start(2) for run in runs}
    start = length = 0
    for run in runs:
        if not length:
            start = run.start(2) + len(run[1]) % 2  # a backslash escapes one backtick, outside code only
            if last_of_length.get(run.end() - start, 0) >= run.end():
                length = run.end() - start
        elif len(run[2]) == length:
            yield start, run.end()
            length = 0


def _table_as_text(table: Table) -> str:
    header, rule, *body = (
        [_LINE_BREAK_TAG.sub(" ", cell).replace("\\|", "|") for cell in table_cells(line)]
        for line in table.lines
    )
    if not any(_CLICKABLE.search(line) for line in table.lines):
        aligned = _aligned([[_plain(cell) for cell in row] for row in (header, *body)], rule)
        if aligned is not None:
            return code_block(aligned)
    return "\n".join(_record(header, row) for row in body) if body else " · ".join(header)


def _aligned(rows: list[list[str]], rule: list[str]) -> str | None:
    if max(map(len, rows)) > WIDEST_TABLE:
        return None
    widths = [max(map(_width, column)) for column in zip_longest(*rows, fillvalue="")]
    if sum(widths) + 2 * (len(widths) - 1) > WIDEST_TABLE:
        return None
    to_the_right = {column for column, cell in enumerate(rule) if cell[-1] == ":" and cell[0] != ":"}

    def pad(column: int, cell: str) -> str:
        padding = " " * (widths[column] - _width(cell))
        return padding + cell if column in to_the_right else cell + padding

    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("  ".join(pad(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def _record(header: list[str], row: list[str]) -> str:
    labels = [escape_markdown(_plain(label)) for label in header[: len(row)]]
    fields = [f"**{label}:** {cell}" if label else cell for label, cell in zip_longest(labels, row) if cell]
    return "- " + "\n  ".join(fields)


def _plain(cell: str) -> str:
    """A cell without the markup that a code block would show raw."""

    def unmarked(text: str) -> str:
        return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", text))

    if (wrapped := _EMPHASIS.fullmatch(cell)) is not None:
        cell = wrapped[2]
    return _rewritten(cell, _inline_code_ranges(cell), unmarked, lambda code: code.strip("`").strip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
