"""Finds the rows that add up other rows."""

import math
import re
from collections.abc import Mapping
from itertools import accumulate

from tools.files.contents import ColumnType
from tools.files.grid import Cell, Grid, filled
from tools.files.numbers import Number, read_number
from tools.files.text import quote

_WORD = (
    r"(?:grand |(?:sub|sous)-? ?)?totals?|sum|(?:zwischen)?summe|gesamt(?:summe|ergebnis)?|totale|totaal|"
    r"[合小総總总][計计]|합계|итого|всего"
)
_ONLY_TOTAL = re.compile(rf"(?:{_WORD}):?", re.IGNORECASE)
# pandas calls its margins All, and LibreOffice its subtotals Result.
_NAMES_TOTAL = re.compile(
    rf"(?:{_WORD})\b.{{0,40}}|.{{0,40}} (?:(?:sub)?total:?|result|ergebnis)|all", re.IGNORECASE
)
_LAST_ROWS = 3
_LABEL_COLUMNS = 3
_NOTHING = Number(0, 0)


def find_totals(grid: Grid, types: Mapping[int, ColumnType]) -> list[int]:
    """The word alone is not enough, since Total is also a company and a toothpaste."""
    numeric = [column for column, kind in types.items() if kind == "number"]
    if not numeric or not grid.rows:
        return []
    worded = [column for column, kind in types.items() if kind == "text"][:_LABEL_COLUMNS]
    candidates = {index: label for index, row in enumerate(grid.rows) if (label := _label(row, worded))}
    if not candidates:
        return [len(grid.rows) - 1] if _ends_in_bare_sums(grid, types) else []
    amounts = [values for column in numeric for values in _readings(grid, column)]
    # Running sums of all rows, and of the rows that are not called totals.
    sums = [
        (values, [0, *accumulate(0 if index in skipped else value for index, value in enumerate(values))])
        for values in amounts
        for skipped in ((), candidates)
    ]
    totals: list[int] = []
    doubtful = None
    for index, label in candidates.items():
        row = grid.rows[index]
        spans = [(0, index), (totals[-1] + 1 if totals else 0, index)] if index else [(1, len(grid.rows))]
        exact, last = bool(_ONLY_TOTAL.fullmatch(label)), index >= max(len(grid.rows) - _LAST_ROWS, 1)
        gaps = any(row[column] == "" for column in types)
        adds_up = any(
            _is_sum(values[index], running[end] - running[start])
            for values, running in sums
            for start, end in spans
            if gaps or exact or ((last or not index) and end - start > 1)
        )
        if adds_up or (exact and gaps and last and label == _first(row)):
            totals.append(index)
        elif exact and doubtful is None:
            doubtful = index
    if doubtful is not None:
        grid.notes.append(
            f"Kept {grid.where(doubtful)}, {quote(candidates[doubtful])}, as data: it is not the sum of the "
            "rows above. If it is a total, remove it."
        )
    return totals


def _first(row: list[Cell]) -> str:
    return str(next(cell for cell in row if cell != ""))


def _label(row: list[Cell], worded: list[int]) -> str:
    """What calls the row a total. After a group's name, only the word itself does."""
    if _NAMES_TOTAL.fullmatch(first := _first(row)):
        return first
    return next(filter(_ONLY_TOTAL.fullmatch, [str(row[column]) for column in worded]), "")


def _ends_in_bare_sums(grid: Grid, types: Mapping[int, ColumnType]) -> bool:
    """AutoSum leaves a row with no label."""
    columns = filled(grid.rows[-1]).keys()
    if len(grid.rows) < 3 or not columns < types.keys() or any(types[at] != "number" for at in columns):
        return False
    return min(types) not in columns and all(
        any(_is_sum(last, sum(above)) for *above, last in _readings(grid, column)) for column in columns
    )


def _is_sum(value: float, total: float) -> bool:
    return value != 0 and math.isclose(value, total, abs_tol=0.011)


def _readings(grid: Grid, column: int) -> tuple[list[float], list[float]]:
    numbers = [read_number(row[column]) or _NOTHING for row in grid.rows]
    return [number.point or 0 for number in numbers], [number.comma or 0 for number in numbers]
