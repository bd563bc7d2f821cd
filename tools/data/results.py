"""Presents rows three ways: briefly for the model, as Markdown for people, and as a file when long."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from bot.common.threads import checkpoint
from bot.messages import File
from bot.tool import ToolResult
from tools.data import limits
from tools.files.contents import Row, Table
from tools.files.markdown import as_text, escape, heading, table_lines
from tools.files.names import in_sql
from tools.files.text import counted

_ROWS_BESIDE_FILE = 10
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
# Where the list separator is a semicolon or a tab, a spreadsheet also starts a cell after each of those.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "\xa0\u3000]*+[-=+@－＝＋＠])|^(?=[\t\r\n])')


@dataclass(frozen=True)
class Selection:
    table: Table
    positions: Sequence[int]
    caption: str = ""
    total: int = 0  # of rows that matched, if more than `positions`

    def rows(self) -> Iterator[Row]:
        return self.table.pick(self.positions)

    def first(self, count: int) -> "Selection":
        return replace(self, positions=self.positions[:count])


def whole(tables: Sequence[Table]) -> list[Selection]:
    return [
        Selection(t, range(t.count), f"Table {in_sql(t.name)}:" if len(tables) > 1 else "") for t in tables
    ]


def present(
    selections: Sequence[Selection], *, filename: str | None, remarks: Sequence[str] = (), empty: bool = False
) -> ToolResult:
    """With a `filename`, rows that are too many for a message come as a file."""
    text, _ = _blocks(selections, limits.MODEL_ROWS, limits.MODEL_CHARACTERS, for_model=True)
    display, complete = _blocks(selections, limits.DISPLAY_ROWS, limits.DISPLAY_CHARACTERS)
    file = None
    if filename and not complete:
        display, _ = _blocks(selections, _ROWS_BESIDE_FILE, limits.DISPLAY_CHARACTERS // 2)
        content, rows = as_csv(selections, limits.FILE_BYTES)
        file = File(filename, content, "text/csv", overflow=True)
        if rows < sum(len(selection.positions) for selection in selections):
            display.append(f"The file has only the first {rows:,} rows: more would not fit.")
        else:
            display.append(f"The file has {counted(rows, 'row')}.")
    return ToolResult(
        "\n\n".join([*remarks, *text]),
        display="\n\n".join([*map(escape, remarks), *display]),
        files=[file] if file else [],
        empty=empty,
    )


def _blocks(
    selections: Sequence[Selection], most_rows: int, characters: int, *, for_model: bool = False
) -> tuple[list[str], bool]:
    blocks, complete = [], True
    for index, selection in enumerate(selections):
        if characters <= 0:
            blocks.append(f"Left out for lack of room: {counted(len(selections) - index, 'more table')}.")
            return blocks, False
        share = characters // (len(selections) - index)
        rows = islice(selection.rows(), most_rows)
        lines, cut = table_lines(
            selection.table.columns, rows, characters=max(share, 400), for_model=for_model
        )
        shown, total = len(lines) - 2, selection.total or len(selection.positions)
        parts = [selection.caption if for_model else escape(selection.caption), "\n".join(lines)]
        if shown < total:
            advice = " Use sql to filter, count or add up all of them." if for_model else ""
            parts.append(f"The first {shown} of {total:,} rows.{advice}")
        blocks.append(("\n" if for_model else "\n\n").join(filter(None, parts)))
        characters -= len(blocks[-1])
        complete &= shown == total and not cut
    return blocks, complete


def as_csv(selections: Sequence[Selection], most_bytes: int) -> tuple[bytes, int]:
    """The file, and how many rows fitted into it."""
    content = bytearray("\ufeff".encode())  # without this mark, Excel garbles accents
    written = 0
    for selection in selections:
        columns = selection.table.columns
        top = [[], [selection.caption]] if len(selections) > 1 else []
        top.append([heading(column, column.label) for column in columns])
        body = (list(map(as_text, row, columns)) for row in selection.rows())
        for number, cells in enumerate(chain(top, body)):
            checkpoint()
            line = csv_line(cells).encode(errors="replace")
            if len(content) + len(line) > most_bytes:
                return bytes(content), written
            content += line
            written += number >= len(top)
    return bytes(content), written


def csv_line(cells: Iterable[str]) -> str:
    output = io.StringIO()
    csv.writer(output).writerow(map(_defuse, cells))
    return output.getvalue()


def _defuse(cell: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run as a formula."""
    risky = _FORMULA.search(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return _FORMULA.sub(r"\g<0>'", cell) if risky else cell
