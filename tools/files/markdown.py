"""Shows rows as a Markdown table."""

import re
from collections.abc import Iterable, Sequence

from tools.files.contents import Column, Row, Value

_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def as_text(value: Value, column: Column) -> str:
    if column.type == "boolean" and value in (0, 1):
        return "true" if value else "false"
    return "" if value is None else str(value)


def heading(column: Column, name: str) -> str:
    return f"{name} ({column.unit})" if column.unit and column.unit not in name else name


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def table_lines(
    columns: Sequence[Column], rows: Iterable[Row], *, characters: int, for_model: bool = False
) -> tuple[list[str], bool]:
    """The two header lines and as many rows as fit, at least one. Also says whether a cell was cut.

    A model gets the columns' SQL names, and values without escapes, so that it can quote them in a query.
    """
    widest = max(characters // len(columns), 20)

    def line(cells: Iterable[str]) -> str:
        safe = (" ".join(cell.split()).replace("|", "\\|") if for_model else escape(cell) for cell in cells)
        return f"| {' | '.join(safe)} |"

    names = (heading(column, column.name if for_model else column.label) for column in columns)
    lines = [line(shorten(name, 100) for name in names), "|" + "---|" * len(columns)]
    room, cut = characters - len(lines[0]) - len(lines[1]), False
    for row in rows:
        cells = list(map(as_text, row, columns))
        too_long = sum(map(len, cells)) > characters
        text = line(shorten(cell, widest) for cell in cells) if too_long else line(cells)
        room -= len(text) + 1
        if room < 0 and len(lines) > 2:
            break
        lines.append(text)
        cut |= too_long
    return lines, cut
