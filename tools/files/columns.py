"""Gives each column of a grid its type, and each cell its value."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.common.errors import Refused
from tools.files.booleans import read_booleans
from tools.files.contents import Column, ColumnType, Table, Value
from tools.files.dates import Date, from_epoch, from_serial, read_date, read_time
from tools.files.grid import Cell, Grid, is_missing, type_of
from tools.files.numbers import Number, is_code, read_number
from tools.files.text import counted, quote

_CODE_LABEL = re.compile(
    r"(?:.*[ _.])?(?:(?:tele)?phone|tel|fax|zip|post(?:al)?[ _]?code|isbn|sku|version|ip)"
    r"(?:[ _]?(?:number|no\.?|code|address))?",
    re.IGNORECASE,
)
_DATE_LABEL = re.compile(r"(?<![a-z])(?<!to[-_ ])(?i:date|datum|fecha)(?![a-z])|(?<=[a-z])(?<!To)Date")
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064
_MIDNIGHT = ("", " 00:00:00", " 00:00:00Z", " 00:00:00+00:00")
_SAMPLE = 1000


@dataclass(frozen=True)
class Options:
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    lenient: bool = False  # an unclear column stays text, and does not refuse the file


# By type: the option, and its two choices in the order of the first two fields of a Number or a Date.
_FLAGS = {"number": "--decimal", "date": "--dates"}
_CHOICES = {"number": ("point", "comma"), "date": ("dmy", "mdy")}
_MEANINGS = {"number": ("a decimal point", "a decimal comma"), "date": ("the day first", "the month first")}


def read_table(grid: Grid, options: Options) -> Table:
    assert grid.header is not None
    readers = [
        _ColumnReader(grid, label or f"Column {index + 1}", grid.units.get(index, ""), cells)
        for index, (label, cells) in enumerate(zip(grid.header, zip(*grid.rows, strict=True), strict=False))
        if label or cells.count("") < len(cells)
    ]
    values = []
    for reader in readers:
        kind = reader.column.type
        proven = {way for other in readers if other.kind == kind for way in other.proofs}
        try:
            values.append(reader.values(options.dates if kind == "date" else options.decimal, proven))
        except _TwoReadings as error:
            problem, mend = error.args
            if not options.lenient:
                raise Refused(f"{problem} {mend}") from None
            reader.keep_as_text(f"{problem} The column was kept as text.")
            values.append(reader.values(None, proven))
    return Table.of(grid.name, [reader.column for reader in readers], list(zip(*values, strict=True)))


def _with_epoch_dates(grid: Grid, label: str, cells: Sequence[Cell]) -> Sequence[Cell]:
    """JSON has no dates, so programs write them as counts since 1970."""
    numbers: dict[Cell, int] = {}
    for cell in cells:
        if cell != "":
            if not isinstance(cell, int) and not _WHOLE.fullmatch(str(cell)):
                return cells
            numbers[cell] = int(cell)
    moments = from_epoch(label, set(numbers.values()))
    if not moments:
        return cells
    first = next(iter(moments))
    grid.notes.append(f"Column {quote(label)}: {first} was read as a time since 1970: {moments[first]} UTC.")
    return [moments[numbers[cell]] if cell != "" else "" for cell in cells]


class _TwoReadings(Exception):
    """Its arguments are the problem, and how to mend it."""


class _ColumnReader:
    def __init__(self, grid: Grid, label: str, unit: str, cells: Sequence[Cell]) -> None:
        if grid.place == "record":
            cells = _with_epoch_dates(grid, label, cells)
        self._grid, self._cells = grid, cells
        self._counts = Counter(cells)  # each different value is read only once
        self._present = [cell for cell in self._counts if not is_missing(cell)]
        self._readings: Mapping[Cell, Number | Date] = {}
        self.kind = self._likely_type(label)
        if self.kind == "text" and read_booleans(dict(self._counts.items())):
            self.kind = "boolean"
        self.column = Column(label, self.kind, unit)
        if self.kind == "number":
            self._read_numbers()
        elif self.kind == "date":
            self._readings = {cell: date for cell in self._present if (date := read_date(str(cell)))}
        # For each way of writing, a cell that can be read in no other.
        self.proofs = {
            way: cell
            for way in (0, 1)
            for cell, both in reversed(list(self._readings.items()))
            if both[1 - way] is None
        }

    def _likely_type(self, label: str) -> ColumnType:
        if not self._present or _CODE_LABEL.fullmatch(label):
            return "text"
        votes: Counter[ColumnType] = Counter()
        for cell in self._present[:: len(self._present) // _SAMPLE + 1]:
            votes[type_of(cell)] += self._counts[cell]
        kind, count = votes.most_common(1)[0]
        if kind == "number" and any(isinstance(cell, str) and is_code(cell) for cell in self._present):
            return "text"
        return kind if count > votes.total() / 2 and kind != "boolean" else "text"

    def _read_numbers(self) -> None:
        numbers = {cell: number for cell in self._present if (number := read_number(cell))}
        units = {number.unit: cell for cell, number in numbers.items() if number.point != 0}
        if "%" not in units:  # beside 5%, a bare 0.05 or 5 could be either
            units.pop("", None)
        if len(units) > 1:
            first, second, *_ = units.values()
            self.keep_as_text(
                self._about(f"Kept as text: {self._at(first)} and {self._at(second)} differ in unit.")
            )
        else:
            self._readings = numbers
            self.column.unit = next(iter(units), self.column.unit)

    def keep_as_text(self, warning: str) -> None:
        self.column.type = "text"
        self._warn(warning)

    def values(self, given: str | None, proven: set[int]) -> list[Value]:
        known = self._read(given, proven)
        if self.column.type not in ("text", "boolean"):
            self._report_unread(known)
            known |= {cell: cell for cell in self._present if cell not in known}
        return list(map(known.get, self._cells))

    def _read(self, given: str | None, proven: set[int]) -> dict[Cell, Value]:
        if self.column.type == "text":
            return self._spellings()
        if self.column.type == "boolean":
            return {cell: str(cell) for cell in self._counts if cell != ""}
        if self.column.type == "time":
            return {cell: time for cell in self._present if (time := read_time(str(cell)))}
        way = self._choose(given, proven)
        known: dict[Cell, Value] = {cell: both[way] for cell, both in self._readings.items()}
        if self.kind == "date" and all(str(day)[10:] in _MIDNIGHT for day in known.values()):
            known = {cell: str(day)[:10] for cell, day in known.items()}
        if any(isinstance(both, Date) and both.short_year for both in self._readings.values()):
            self._note("Years of two digits were read as 1950 to 2049.")
        if _DATE_LABEL.search(self.column.label) and not self.column.unit:
            low, high = _SERIAL_DAYS
            days = {c: v for c, v in known.items() if isinstance(v, int | float) and low <= v <= high}
            if len(days) == len(known):
                self.column.type = "date"
                self._note(f"Numbers such as {self._at(next(iter(days)))} were read as spreadsheet dates.")
                return {cell: from_serial(day) for cell, day in days.items()}
        return known

    def _choose(self, given: str | None, proven: set[int]) -> int:
        """Goes by the column itself, then the option, then the other columns, then the file's format."""
        flag, choices, meanings = _FLAGS[self.kind], _CHOICES[self.kind], _MEANINGS[self.kind]
        if len(self.proofs) == 2:
            first, second = (f"{self._at(self.proofs[way])} has {meanings[way]}" for way in (0, 1))
            raise _TwoReadings(self._about(f"{first}, but {second}."), "Write them all in one way.")
        if self.proofs:
            return next(iter(self.proofs))
        if given:
            return choices.index(given)
        cell = next((cell for cell, both in self._readings.items() if both[0] != both[1]), None)
        if cell is None:
            return 0
        both = self._readings[cell]
        dotted_date = isinstance(both, Date) and "." in str(cell)[:3]
        if len(proven) == 1:
            way = next(iter(proven))
        elif not proven and (dotted_date or (isinstance(both, Number) and self._grid.point_by_default)):
            way = 0
        else:
            flags = " or ".join(f"{flag} {choice}" for choice in choices)
            problem = self._about(f"{self._at(cell)} could be {both[0]} or {both[1]}.")
            raise _TwoReadings(problem, f"Say which with {flags}.")
        other = f"{flag} {choices[1 - way]}"
        self._note(f"{self._at(cell)} was read as {both[way]}, with {meanings[way]} (else: {other}).")
        return way

    def _report_unread(self, known: Mapping[Cell, Value]) -> None:
        kind = self.column.type
        if strays := [cell for cell in self._present if cell not in known]:
            count = counted(sum(self._counts[cell] for cell in strays), "value")
            effect = " SUM and AVG skip text, and comparisons rank it above all numbers." * (kind == "number")
            self._warn(
                self._about(f"{count} stayed text, not being a {kind}, first {self._at(strays[0])}.{effect}")
            )
        if kind == "number" and (missing := [cell for cell in self._counts if is_missing(cell)]):
            count = counted(sum(self._counts[cell] for cell in missing), "row")
            self._note(f"No value in {count}, first {self._at(missing[0])}.")

    def _spellings(self) -> dict[Cell, Value]:
        """Where a few labels repeat, a stray "DOCTOR" or "Doctor." takes the usual spelling."""
        known: dict[Cell, Value] = {cell: str(cell) for cell in self._counts if cell != ""}
        if len(known) > len(self._cells) * 0.7:
            return known
        usual: dict[str, Cell] = {}
        changed = []
        for cell, count in self._counts.most_common():
            key = str(cell).casefold().removesuffix(".")
            if len(key) > 2 and key.replace(" ", "").isalpha():
                spelling = usual.setdefault(key, cell)
                if count < self._counts[spelling]:
                    known[cell] = spelling
                    changed.append(cell)
        if changed:
            self._note(
                f"Rare spellings took the usual one: {self._at(changed[0])} is {quote(known[changed[0]])}."
            )
        return known

    def _at(self, cell: Cell) -> str:
        return f"{quote(cell)} ({self._grid.where(self._cells.index(cell))})"

    def _about(self, remark: str) -> str:
        return f"Column {quote(self.column.label)}: {remark}"

    def _note(self, remark: str) -> None:
        self._grid.notes.append(self._about(remark))

    def _warn(self, warning: str) -> None:
        self.column.warning = warning
        self._grid.notes.append(warning)
