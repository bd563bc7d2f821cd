"""Arranges a PDF's words as text: columns of prose one after another, and tables with their blank cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from tools.files.pdf_words import Line, Phrase, Word

_LIST_MARK = re.compile(r"[^\w\s]|\(?(?:[\d.]+|[a-z]|[ivx]+)[.)]")
_FIGURE = re.compile(r"(?:[A-Z]{3} )?\W*(\d[\d.,]*)|.$")  # or a tick
_PROSE_CHARACTERS = 20  # the least in a line of prose
_LINES_IN_CELL = 4
_LINES_IN_COLUMN = 8
_ROWS_IN_BREAK = 10  # between two parts of a table: a long cell, or a page's foot and head
_TABLE_GAP = 3.5  # the most from one row to the next, in text heights
_MOST_COLUMNS = 60


@dataclass
class _Column:
    left: float
    right: float
    phrases: list[Phrase] = field(default_factory=list)

    def overlap(self, other: "_Column | Phrase | Word") -> float:
        """Negative where they are apart."""
        return min(self.right, other.right) - max(self.left, other.left)

    def add(self, phrases: list[Phrase]) -> None:
        self.left = min(self.left, *(phrase.left for phrase in phrases))
        self.right = max(self.right, *(phrase.right for phrase in phrases))
        self.phrases += phrases


class Layout:
    """Takes a document's pages in order, since a table may go on from one to the next with no header."""

    def __init__(self) -> None:
        self._last_columns: list[_Column] = []
        self._page = 0
        self._rows_since_table = 0

    def text(self, lines: list[Line], fields: list[Word]) -> str:
        self._page += 1
        regions = _regions(lines)
        for entry in fields:
            min(regions, key=lambda region: _distance(entry, region)).append(Phrase([entry]))
        blocks = [block for region in regions for block in _blocks(_rows(region))]
        return "\n".join(line for pair in pairwise([*blocks, []]) for line in self._block_text(*pair) if line)

    def _block_text(self, rows: list[Line], following: list[Line]) -> list[str]:
        self._rows_since_table += len(rows)
        if len(rows) == 1 and len(rows[0]) == 1:
            return [_plain_row(rows[0])]
        columns = _find_columns(rows)
        is_near = self._rows_since_table - len(rows) <= _ROWS_IN_BREAK
        if (is_near or len(columns) > 2) and self._goes_on(rows, columns, self._last_columns):
            columns = self._last_columns
        elif len(columns) < 2 or not (sum(len(r) > 1 for r in rows) > 1 or self._heads(columns, following)):
            return list(map(_plain_row, rows))
        if len(columns) > 2:
            self._last_columns, self._rows_since_table = columns, 0
        return [_table_row(row, columns) for row in rows]

    def _heads(self, columns: list[_Column], rows: list[Line]) -> bool:
        """Whether a lone row with these columns is the header of rows that stand far below it."""
        has_figures = any(_FIGURE.match(phrase.text) for row in rows[:1] for phrase in row)
        return has_figures and self._goes_on(rows, _find_columns(rows), columns)

    def _goes_on(self, rows: list[Line], columns: list[_Column], table: list[_Column]) -> bool:
        """Whether rows with these columns belong to the table above them."""
        places = [[i for i, other in enumerate(table) if other.overlap(column) > 0] for column in columns]
        if len(table) < 3 or any(len(at) != 1 for at in places) or any(a >= b for a, b in pairwise(places)):
            return False
        if len(columns) != 2:
            return len(columns) > 2
        # Two columns fit by chance too, as a running head and its page number do.
        figures = [_FIGURE.match(phrase.text) for phrase in columns[1].phrases]
        if not all(figures) or (len(rows) == 1 and figures[0] and figures[0][1] == str(self._page)):
            return False
        return any(_aligned(columns[1].phrases[0], above) for above in table[places[1][0]].phrases)


def _aligned(one: Phrase, other: Phrase) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < one.height / 5


def _distance(entry: Word, region: list[Phrase]) -> float:
    return min((abs(p.left - entry.left) + abs(p.middle - entry.middle) for p in region), default=0)


def _regions(lines: list[Line]) -> list[list[Phrase]]:
    """Cuts the page where prose goes back up to start a new column. A table's next cell goes back up too."""
    runs: list[list[Line]] = [[]]
    for line in lines:
        if runs[-1] and line[0].middle < runs[-1][-1][0].middle - line[0].height / 2:
            runs.append([])
        runs[-1].append(line)
    regions: list[list[Line]] = [[]]
    column: list[Line] = []  # the last run that was prose, since a figure may follow it
    for run in runs:
        if _is_prose(run):
            first = run[0][0]
            rise = (column[-1][0].middle - first.middle) / first.height if column and first.height else 0
            if rise > _LINES_IN_COLUMN or (rise > 0 and len(run[0]) == 1):
                regions.append([])
            column = run
        regions[-1] += run
    return [[phrase for line in region for phrase in line] for region in regions]


def _is_prose(lines: list[Line]) -> bool:
    full = sum(len(line) == 1 and len(line[0].text) >= _PROSE_CHARACTERS for line in lines)
    return full >= min(_LINES_IN_COLUMN, max(2, 0.6 * len(lines)))


def _rows(phrases: list[Phrase]) -> list[Line]:
    """What stands side by side, in whatever order it was drawn."""
    rows: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.middle):
        if not rows or phrase.middle - rows[-1][0].middle > min(phrase.height, rows[-1][0].height) * 0.6:
            rows.append([])
        rows[-1].append(phrase)
    for row in rows:
        row.sort(key=lambda phrase: phrase.left)
        if len(row) == 2 and _LIST_MARK.fullmatch(row[0].text):
            row[:] = [Phrase(row[0].words + row[1].words)]
    return rows


def _blocks(rows: list[Line]) -> Iterator[list[Line]]:
    """Each run of rows that may be a table, and each other row by itself."""
    start = 0
    while start < len(rows):
        end = start + 1
        for index in range(end, len(rows) if len(rows[start]) > 1 else 0):
            first, above = rows[index][0], rows[index - 1][0]
            if first.middle - above.middle > _TABLE_GAP * first.height or index - end >= _LINES_IN_CELL:
                break
            if len(rows[index]) > 1 or (index == end and first.left > rows[start][0].right):
                end = index + 1
        yield rows[start:end]
        start = end


def _find_columns(rows: list[Line]) -> list[_Column]:
    """None for prose with wide spaces. Narrow phrases go first, so that one across two columns joins none."""
    phrases = sorted(
        (phrase for row in rows for phrase in row), key=lambda phrase: phrase.right - phrase.left
    )
    columns: list[_Column] = []
    for phrase in phrases:
        under = [column for column in columns if column.overlap(phrase) > 0]
        if not under:
            columns.append(_Column(phrase.left, phrase.right, [phrase]))
        elif len(under) == 1:
            under[0].add([phrase])
        if len(columns) > _MOST_COLUMNS:
            return []
    if sum(len(column.phrases) for column in columns) < 0.7 * len(phrases):
        return []
    joined: list[_Column] = []
    for column in sorted(columns, key=lambda column: column.left):
        if joined and (_is_heading_of(joined[-1], column) or _is_heading_of(column, joined[-1])):
            joined[-1].add(column.phrases)
        else:
            joined.append(column)
    return joined


def _is_heading_of(heading: _Column, values: _Column) -> bool:
    """A heading set to the left need not overlap the numbers below it, which are set to the right."""
    lowest = max(heading.phrases, key=lambda phrase: phrase.middle)
    return (
        len(heading.phrases) <= 2
        and any(map(str.isalpha, lowest.text))
        and all(phrase.middle > lowest.middle + lowest.height / 2 for phrase in values.phrases)
    )


def _plain_row(row: Line) -> str:
    return " ".join([phrase.text for phrase in row]).strip()


def _table_row(row: Line, columns: list[_Column]) -> str:
    cells: list[list[str]] = [[] for _ in columns]
    for phrase in row:
        spans = sum(column.overlap(phrase) > 0 for column in columns) > 1
        if spans and len(row) == 1:
            return phrase.text
        parts: list[Word] | list[Phrase] = phrase.words if spans else [phrase]
        for part in parts:
            overlaps = [column.overlap(part) for column in columns]
            cells[overlaps.index(max(overlaps))].append(part.text.replace("|", "\\|"))
    return f"| {' | '.join(' '.join(cell).strip() for cell in cells)} |"
