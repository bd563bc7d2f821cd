"""Finds the rows that add up other rows."""

import math
import re
from collections.abc import Mapping
from itertools import accumulate

from tools.files.contents import ColumnType
from tools.files.grid import Grid
from tools.files.numbers import Number, read_number
from tools.files.text import quote

_WORD = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|合計|合计|итого"
_ONLY_TOTAL = re.compile(rf"(?:{_WORD}):?", re.IGNORECASE)
_NAMES_TOTAL = re.compile(rf"(?:{_WORD})\b.{{0,40}}|.{{0,40}} (?:sub)?total:?", re.IGNORECASE)
_LAST_ROWS = 3
_NOTHING = Number(0, 0)


def find_totals(grid: Grid, types: Mapping[int, ColumnType]) -> list[int]:
    """The word alone is not enough, since Total is also a company and a toothpaste."""
    labels = {index: str(next(cell for cell in row if cell != "")) for index, row in enumerate(grid.rows)}
    candidates = {index: label for index, label in labels.items() if index and _NAMES_TOTAL.fullmatch(label)}
    numeric = [column for column, kind in types.items() if kind == "number"]
    if not candidates or not numeric:
        return []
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
        starts = {0, totals[-1] + 1 if totals else 0}
        exact, last = bool(_ONLY_TOTAL.fullmatch(label)), index >= len(grid.rows) - _LAST_ROWS
        gaps = any(grid.rows[index][column] == "" for column in types)
        adds_up = any(
            values[index] and math.isclose(values[index], running[index] - running[start], abs_tol=0.011)
            for values, running in sums
            for start in starts
            if gaps or exact or (last and index - start > 1)
        )
        if adds_up or (exact and gaps and last):
            totals.append(index)
        elif exact and doubtful is None:
            doubtful = index
    if doubtful is not None:
        grid.notes.append(
            f"Kept {grid.where(doubtful)}, {quote(labels[doubtful])}, as data: it is not the sum of the "
            "rows above. If it is a total, remove it."
        )
    return totals


def _readings(grid: Grid, column: int) -> tuple[list[float], list[float]]:
    numbers = [read_number(row[column]) or _NOTHING for row in grid.rows]
    return [number.point or 0 for number in numbers], [number.comma or 0 for number in numbers]
