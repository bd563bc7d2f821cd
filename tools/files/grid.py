"""Cells as a file has them, before their meaning is known."""

import re
from dataclasses import dataclass, field

from bot.common.errors import Refused
from tools.files import limits
from tools.files.contents import ColumnType
from tools.files.dates import read_date, read_time
from tools.files.numbers import read_number

Cell = str | int | float  # a number only where the format says that it is one; "" is empty

_MISSING = re.compile(r"|[-–—?]+|n\.?/?a\.?|nan|null|none|\\N|#n/a|#div/0!|#[a-z]+[!?]", re.IGNORECASE)


@dataclass
class Grid:
    name: str
    place: str  # what a message calls a row: "line", "row" or "record"
    separator: str = ""  # of a delimited file
    point_by_default: bool = False  # whether the format suggests that 1.234 is a fraction
    header: list[str] | None = None  # None until it has been found among the rows
    units: dict[int, str] = field(default_factory=dict)  # by column
    rows: list[list[Cell]] = field(default_factory=list)  # none of them blank
    positions: list[int] = field(default_factory=list)  # of each row in the file, from 1
    notes: list[str] = field(default_factory=list)

    def add(self, position: int, row: list[Cell]) -> None:
        if row.count("") == len(row):
            return
        if len(self.rows) > limits.ROWS:  # the header is the one more
            raise Refused(f"The table has more than the limit of {limits.ROWS:,} rows.")
        if len(row) > limits.COLUMNS and any(cell != "" for cell in row[limits.COLUMNS :]):
            raise Refused(f"The table has more than the limit of {limits.COLUMNS} columns.")
        self.rows.append(row[: limits.COLUMNS])
        self.positions.append(position)

    def where(self, index: int) -> str:
        return f"{self.place} {self.positions[index]}"

    def drop(self, indexes: set[int]) -> None:
        if indexes:
            self.rows = [row for index, row in enumerate(self.rows) if index not in indexes]
            self.positions = [at for index, at in enumerate(self.positions) if index not in indexes]


def check_cells(count: int) -> None:
    if count > limits.CELLS:
        raise Refused(f"The file has more than the limit of {limits.CELLS:,} cells.")


def filled(row: list[Cell]) -> dict[int, Cell]:
    return {index: cell for index, cell in enumerate(row) if cell != ""}


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and _MISSING.fullmatch(cell) is not None


def type_of(cell: Cell) -> ColumnType:
    if not isinstance(cell, str) or read_number(cell):
        return "number"
    if cell.lower() in ("true", "false"):
        return "boolean"
    return "date" if read_date(cell) else "time" if read_time(cell) else "text"
