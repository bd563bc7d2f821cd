"""Finds the table in a grid: its header, and the rows around it that are not data."""

import re
from collections import Counter

from bot.common.errors import Refused
from tools.files.contents import ColumnType
from tools.files.grid import Cell, Grid, check_cells, filled, is_missing, type_of
from tools.files.numbers import UNIT
from tools.files.text import counted, quote
from tools.files.totals import find_totals

_SAMPLE_ROWS, _MOST_TITLE_ROWS = 200, 30
_YEAR = re.compile(r"(?:19|20)\d\d")
_FOOTNOTE = re.compile(r"[#*]|(?:source|note|exported|generated|printed)s?\b|\(\d+ rows?\b", re.IGNORECASE)

Types = dict[int, ColumnType]  # the usual type of each column that is usually filled


def find_table(grid: Grid) -> None:
    """Leaves the grid with a header, and with only data rows of the header's length."""
    sample = [filled(row) for row in grid.rows[:_SAMPLE_ROWS]]
    types = _usual_types(sample)
    start = _first_row(grid, sample, types)
    has_header = not _is_data(sample[start], sample[start + 1 :], types)
    width = max(map(len, grid.rows[start:]))
    check_cells(width * len(grid.rows))
    _check_lengths(grid, start)
    for row in grid.rows:
        row.extend([""] * (width - len(row)))

    _skip(grid, range(start), "above the table")
    if has_header:
        grid.header = _labels(grid, start)[:width]
        header = grid.rows[start]
        grid.drop(set(range(start + 1)))
        # Joined exports repeat the header. In a single column the same word may well be a value.
        repeats = [index for index, row in enumerate(grid.rows) if row == header and len(types) > 1]
        grid.drop(_skip(grid, repeats, "repeating the header"))
        _take_units(grid, types)
        if (
            len(grid.rows) > 1
            and len(types) > 1
            and all(not str(cell).strip("-–—=") for cell in grid.rows[0])
        ):
            grid.drop(_skip(grid, [0], "of dashes"))
    else:
        grid.header = [""] * width
        grid.notes.append(f"There is no header: {grid.where(start)} looks like data.")
        grid.drop(set(range(start)))
    grid.drop(_skip(grid, _footnotes(grid, types), "below the table"))
    grid.drop(_skip(grid, find_totals(grid, types), "of totals, which would be counted twice"))


def _skip(grid: Grid, indexes: range | list[int], reason: str) -> set[int]:
    if indexes:
        shown = (f"{grid.where(i)} {quote(' '.join(map(str, grid.rows[i])))}" for i in indexes[:3])
        grid.notes.append(f"Skipped {counted(len(indexes), 'row')} {reason}: {', '.join(shown)}.")
    return set(indexes)


def _usual_types(sample: list[dict[int, Cell]]) -> Types:
    wide = [row for row in sample if len(row) > 1]
    rows = wide if len(wide) > len(sample) / 4 else sample
    rows = rows[len(rows) // 4 or 1 :] or rows  # the top is where titles and the header are
    types: Types = {}
    for column, count in sorted(Counter(column for row in rows for column in row).items()):
        if count >= len(rows) / 2:
            found = Counter(type_of(row[column]) for row in rows if not is_missing(row.get(column, "")))
            types[column] = found.most_common(1)[0][0] if found else "text"
    return types


def _first_row(grid: Grid, sample: list[dict[int, Cell]], types: Types) -> int:
    def is_title(row: dict[int, Cell]) -> bool:
        if len(types) == 2:  # a header may leave the first of two columns unnamed
            return len(row) == 1 and max(types) not in row
        return len(types) > 2 and (len(row) == 1 or len(row) < len(types) / 2)

    top = sample[:_MOST_TITLE_ROWS]
    start = next((index for index, row in enumerate(top) if not is_title(row)), 0)
    # Export details and group names can be as wide as the table. Then words above numbers give it away.
    has_values = any(kind != "text" for kind in types.values())
    for index in range(start + 1, len(top) - (len(top) == len(sample))):
        row, above = top[index], top[start:index]
        if _is_all_words(row) and types.keys() <= row.keys():
            after_gap = grid.positions[index] > grid.positions[index - 1] + 1
            if all(_is_remark(other) for other in above) and not _is_remark(row):
                return index
            if (has_values or after_gap) and all(len(set(other.values())) < len(row) for other in above):
                return index
            if has_values and after_gap and len(above) <= 5 and not _is_all_words(above[0]):
                return index
            break
    return start


def _is_all_words(row: dict[int, Cell]) -> bool:
    return all(type_of(cell) == "text" and not is_missing(cell) for cell in row.values())


def _is_remark(row: dict[int, Cell]) -> bool:
    first = str(next(iter(row.values())))
    return len(row) <= 2 and (first.endswith(":") or (first.startswith("# ") and ":" in first))


def _is_data(row: dict[int, Cell], below: list[dict[int, Cell]], types: Types) -> bool:
    typed = [column for column, kind in types.items() if kind != "text"]
    if not typed or any(type_of(row.get(column, "")) != types[column] for column in typed):
        return False

    def has_years(cells: dict[int, Cell]) -> bool:
        return all(_YEAR.fullmatch(str(cells.get(column, ""))) for column in typed)

    return not has_years(row) or all(map(has_years, below))


def _check_lengths(grid: Grid, start: int) -> None:
    if not grid.separator:
        return
    expected = len(grid.rows[start])
    for index in range(start + 1, len(grid.rows)):
        row = grid.rows[index]
        if len(row) > expected and any(row[expected:]):
            raise Refused(
                f"{grid.where(index).capitalize()} has {len(row)} values where {grid.where(start)} has "
                f"{expected}: {quote(' | '.join(map(str, row)))}. Put quotation marks around a value that "
                f"holds {grid.separator!r}, or name the extra column."
            )
    if short := [index for index in range(start, len(grid.rows)) if len(grid.rows[index]) < expected]:
        grid.notes.append(
            f"{counted(len(short), 'row')} had too few values, first {grid.where(short[0])}. "
            "The last columns were left empty."
        )


def _labels(grid: Grid, start: int) -> list[str]:
    """The column names. One that is blank or repeated takes the group name from the row above."""
    labels = [" ".join(str(cell).split()) for cell in grid.rows[start]]
    if start == 0 or grid.positions[start - 1] + 1 < grid.positions[start]:
        return labels
    counts, group = Counter(labels), ""
    for column, above in enumerate(grid.rows[start - 1][: len(labels)]):
        group = str(above) or group
        if labels[column] and counts[labels[column]] > 1:
            labels[column] = f"{group} {labels[column]}".strip()
        elif not labels[column] and len(filled(grid.rows[start - 1])) > 1:
            labels[column] = str(above)
    return labels


def _take_units(grid: Grid, types: Types) -> None:
    cells = filled(grid.rows[0]) if grid.rows else {}
    units = {column: str(cell).strip("[()]") for column, cell in cells.items() if not is_missing(cell)}
    over_numbers = [column for column in units if types.get(column) == "number"]
    known = [column for column in units if UNIT.fullmatch(units[column]) or units[column] != cells[column]]
    if (
        set(over_numbers) & set(known)
        and all(type_of(unit) == "text" for unit in units.values())
        and all(column in known or types.get(column, "text") != "text" for column in units)
    ):
        grid.units = {column: units[column] for column in over_numbers}
        grid.drop(_skip(grid, [0], "of units"))


def _footnotes(grid: Grid, types: Types) -> range:
    end = first = len(grid.rows)
    if len(types) > 1:
        while first > 1 and list(filled(grid.rows[first - 1])) == [min(types)]:
            first -= 1
    for index in range(max(first, end - _MOST_TITLE_ROWS), end):
        text = str(grid.rows[index][min(types)])
        after_gap = grid.positions[index] > grid.positions[index - 1] + 1
        if _FOOTNOTE.match(text) or (after_gap and len(text.split()) > 2):
            return range(index, end)
    return range(0)
