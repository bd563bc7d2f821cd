"""What was read from a file, and the format in which it is stored.

Version 1 is the line `threadhand-data 1`, then zlib-compressed UTF-8: a line of JSON that describes the
tables, a line of JSON for each batch of rows, a line for the JSON document, and last the text.
"""

import io
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, Self

from bot.common.errors import Refused

Value = str | int | float | None
Row = Sequence[Value]
ColumnType = Literal["text", "number", "date", "time", "boolean"]

_SIGNATURE = b"threadhand-data 1"
_BATCH_ROWS = 500


@dataclass
class Column:
    label: str  # as the file has it
    type: ColumnType = "text"  # dates and times are ISO text; booleans are as written, or else 0 and 1
    unit: str = ""
    warning: str = ""  # goes with every SQL result that used the column
    name: str = ""  # in SQL


@dataclass
class Table:
    """Rows stay encoded until they are read: that is compact, and spares the garbage collector."""

    label: str
    columns: list[Column]
    count: int
    batches: list[str]
    name: str = ""  # in SQL

    @classmethod
    def of(cls, label: str, columns: list[Column], rows: Sequence[Row]) -> Self:
        batches = [to_json(rows[start : start + _BATCH_ROWS]) for start in range(0, len(rows), _BATCH_ROWS)]
        return cls(label, columns, len(rows), batches)

    def rows(self) -> Iterator[Row]:
        for batch in self.batches:
            yield from json.loads(batch)

    def cells(self, columns: Sequence[int]) -> list[list[Value]]:
        """The values of each of these columns."""
        found: list[list[Value]] = [[] for _ in columns]
        for rows in map(json.loads, self.batches):
            for column, values in zip(columns, found, strict=True):
                values += [row[column] for row in rows]
        return found

    def pick(self, positions: Sequence[int]) -> Iterator[Row]:
        loaded, rows = -1, []
        for position in positions:
            batch, offset = divmod(position, _BATCH_ROWS)
            if batch != loaded:
                loaded, rows = batch, json.loads(self.batches[batch])
            yield rows[offset]


@dataclass
class Contents:
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was skipped or assumed
    document: str = ""  # JSON, where it is deeper than its tables
    text: str = ""  # of a text file, or of a short data file
    encoding: str = ""  # that the file was read in; empty for XLSX and PDF


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def serialize(contents: Contents) -> bytes:
    tables = [
        {"label": t.label, "name": t.name, "count": t.count, "columns": [asdict(c) for c in t.columns]}
        for t in contents.tables
    ]
    batches = [batch for table in contents.tables for batch in table.batches]
    header = {"tables": tables, "notes": contents.notes, "encoding": contents.encoding}
    lines = [to_json(header), *batches, contents.document, contents.text]
    return b"\n".join(line.encode(errors="replace") for line in lines)


def deserialize(data: bytes) -> Contents:
    lines = io.BytesIO(data)

    def line() -> str:
        return lines.readline()[:-1].decode()

    header = json.loads(line())
    tables = [
        Table(
            table["label"],
            [Column(**column) for column in table["columns"]],
            table["count"],
            [line() for _ in range(0, table["count"], _BATCH_ROWS)],
            table["name"],
        )
        for table in header["tables"]
    ]
    return Contents(tables, header["notes"], line(), lines.read().decode(), header.get("encoding", ""))


def pack(contents: Contents) -> bytes:
    return _SIGNATURE + b"\n" + zlib.compress(serialize(contents), 4)


def unpack(blob: bytes) -> Contents:
    signature, _, body = blob.partition(b"\n")
    if signature != _SIGNATURE and signature.startswith(b"threadhand-data "):
        raise Refused("This data was stored by a newer release of Threadhand. Upgrade, or add it again.")
    try:
        return deserialize(zlib.decompress(body))
    except (zlib.error, ValueError):
        raise Refused("The stored data is damaged. Add the file again.") from None
