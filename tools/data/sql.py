"""Runs one read-only SQL query. Runs in a child process, which bounds its time and memory."""

import io
import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

from bot.common.errors import Refused
from tools.data import limits
from tools.data.cells import Cells
from tools.data.meaning import BY_DAY, Query, compare_days, with_known_names
from tools.data.references import TOKEN
from tools.data.stored import open_stored
from tools.data.unmatched import unmatched_text
from tools.files.contents import Column, Contents, Table, Value, serialize
from tools.files.names import identifier, signature
from tools.files.numbers import whole_if_exact

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def run(
    data: bytes,
    sizes: list[int],
    borrowed: list[tuple[int, str, str]],
    sql: str,
    aliases: list[str],
    most_rows: int,
    most_bytes: int,
) -> bytes:
    """`data` is the tool's own blob, then those of the `borrowed` tables. `aliases` name its lone table."""
    blobs = io.BytesIO(data)
    own, *others = [open_stored(blobs.read(size)).tables if size else [] for size in sizes]
    tables = own + [
        replace(table, name=name)
        for index, there, name in borrowed
        for table in others[index]
        if table.name == there
    ]
    sql = with_known_names(sql, tables)
    mentioned = set(map(identifier, TOKEN.findall(sql)))
    lone_names = {identifier(alias) for alias in aliases} & mentioned if len(own) == 1 else set()
    loaded = [table for table in own if lone_names or table.name in mentioned] + tables[len(own) :]
    database = _connect()
    query = Query(sql, _load_all(database, loaded, mentioned, whole=_takes_all_columns(sql)))
    sql, tokens = query.sql, TOKEN.findall(query.sql)
    for alias in lone_names - {table.name for table in tables}:
        database.execute(f'CREATE VIEW "{alias}" AS SELECT * FROM "{own[0].name}"')
    # SQLite sets these up at first use, in ways that the authorizer would refuse.
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')")
    used: dict[str, Column] = {}
    columns = {(table.name, column.name): column for table in tables for column in table.columns}

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and (column := columns.get((first or "", second or ""))):
            used[column.name] = column
        return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

    database.set_authorizer(authorize)
    try:
        cursor = database.execute(sql)
        if cursor.description is None:
            raise Refused("Give one SELECT statement.")
        rows, notes = _fetch(cursor, most_rows, most_bytes)
    except (sqlite3.Error, UnicodeError) as error:
        reason = " ".join([_explain(error), *(column.warning for column in used.values() if column.warning)])
        raise Refused(f"{reason} Tables: {'; '.join(map(signature, tables))}") from None
    notes += [column.warning for column in used.values() if column.warning]
    notes += dict.fromkeys(remark for cells in query.columns.values() for remark in cells.remarks())
    notes += query.notes + unmatched_text(tokens, loaded)
    if "/" in tokens and not re.search(r"\d\.\d|\bas (?:real|float)", sql, re.IGNORECASE):
        notes.append("SQLite drops the fraction when it divides two whole numbers; 1.0 * a / b keeps it.")
    names = [name for name, *_ in cursor.description]
    return serialize(Contents([_as_table(names, rows, query, used)], notes))


def _connect() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.execute("PRAGMA temp_store = MEMORY")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.SQL_VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.create_collation(BY_DAY, compare_days)
    aggregates: dict[str, Any] = {"sum": _Sum, "total": _Total, "avg": _Average}
    for name, aggregate in aggregates.items():
        database.create_window_function(name, 1, aggregate)
    return database


def _takes_all_columns(sql: str) -> bool:
    words = [token.lower() for token in TOKEN.findall(sql)]
    stars = (before for before, word in pairwise(words) if word == "*")
    return "natural" in words or any(before in ("select", "distinct", "all", ",", ".") for before in stars)


def _load_all(
    database: sqlite3.Connection, tables: list[Table], mentioned: set[str], *, whole: bool
) -> dict[str, Cells]:
    """Returns the columns that are mentioned, by name. The others are loaded as stored, if `whole`."""
    values: dict[tuple[str, str], Sequence[Value]] = {}
    found: dict[str, dict[str, Cells]] = defaultdict(dict)
    for table in tables:
        kept = [i for i, column in enumerate(table.columns) if whole or column.name in mentioned] or [0]
        for index, cells in zip(kept, table.cells(kept), strict=True):
            column = table.columns[index]
            values[table.name, column.name] = cells
            if column.name in mentioned:
                found[column.name][table.name] = Cells(column, cells)
    named = {}
    for name, namesakes in found.items():
        # A query's words go by the name alone, so it must mean one thing in all the tables.
        mixed = len({cells.is_boolean for cells in namesakes.values()}) > 1
        for place, each in namesakes.items():
            named[name] = Cells(each.column, values[place, name], as_text=True) if mixed else each
            values[place, name] = named[name].values
    for table in tables:
        columns = [column for column in table.columns if (table.name, column.name) in values]
        _load(database, replace(table, columns=columns), [values[table.name, each.name] for each in columns])
    return named


def _load(database: sqlite3.Connection, table: Table, values: list[Sequence[Value]]) -> None:
    def sql_type(column: Column, cells: Sequence[Value]) -> str:
        types = set(map(type, cells))
        # Among prices, 2450.00 must divide as 19.99 does.
        return "REAL" if float in types else "INTEGER" if int in types or column.type == "number" else "TEXT"

    columns = ", ".join(
        f'"{column.name}" {sql_type(column, cells)} COLLATE NOCASE'
        for column, cells in zip(table.columns, values, strict=True)
    )
    database.execute("BEGIN")
    database.execute(f'CREATE TABLE "{table.name}" ({columns})')
    rows = zip(*values, strict=True)
    database.executemany(f'INSERT INTO "{table.name}" VALUES ({",".join("?" * len(values))})', rows)
    database.execute("COMMIT")


def _as_table(names: list[str], rows: list[list[Value]], query: Query, used: dict[str, Column]) -> Table:
    """Yes and no come back as the file has them, but a figure that is named after them stays a figure."""
    heads = [used.get(name) or Column(name, name=name) for name in names]
    for index, name in enumerate(names):
        cells = query.columns.get(name.lower())
        if name.lower() in query.computed and heads[index].type == "boolean":
            heads[index] = replace(heads[index], type="number")
        elif cells and cells.is_boolean and name.lower() not in query.computed:
            written: dict[Value, Value] = {truth: cells.as_written(truth) for truth in (0, 1)}
            for row in rows:
                row[index] = written.get(row[index], row[index])
    return Table.of("", heads, rows)


def _fetch(cursor: sqlite3.Cursor, most_rows: int, room: int) -> tuple[list[list[Value]], list[str]]:
    rows: list[list[Value]] = []
    for row in cursor:
        rows.append([_tidy(value) for value in row])
        room -= sum(len(str(value)) + 1 for value in rows[-1])
        if len(rows) > most_rows or room < 0:
            rows.pop()
            return rows, [f"{limits.MORE_ROWS} {len(rows):,}. Narrow it, or use COUNT or OFFSET."]
    return rows, [] if rows else ["The query found no rows."]


def _tidy(value: Value | bytes) -> Value:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return str(value)
    # Subtraction leaves noise well within 15 digits: 100.1 - 100 is 0.0999999999999943.
    short = round(value, 6)
    return whole_if_exact(short if math.isclose(value, short, rel_tol=1e-10) else float(f"{value:.15g}"))


def _explain(error: Exception) -> str:
    reason = str(error)
    if "authoriz" in reason:
        return "The data is read-only: give one SELECT statement."
    if "user-defined" in reason:
        return "SUM and AVG need numbers, and that column holds only text."
    hint = " Text goes in 'single quotes'." if "no such column" in reason else ""
    return f"SQLite says: {reason.rstrip('.')}.{hint}"


class _Sum:
    """Adds decimals exactly. SQLite's own sum drifts, and counts text as 0 or as its first digits."""

    def __init__(self) -> None:
        self._sum, self._numbers, self._texts = Decimal(0), 0, 0
        self._whole = True

    def step(self, value: object, direction: int = 1) -> None:
        if isinstance(value, float):
            self._sum += Decimal(f"{direction * value:.15g}")
            self._numbers += direction
            self._whole = False
        elif isinstance(value, int):
            self._sum += direction * value
            self._numbers += direction
        elif value is not None:
            self._texts += direction

    def inverse(self, value: object) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        if self._texts and not self._numbers:
            raise TypeError
        if not self._numbers:
            return None
        return int(self._sum) if self._whole and abs(self._sum) < 2**63 else float(self._sum)

    def finalize(self) -> float | None:
        return self.value()


class _Total(_Sum):
    def value(self) -> float:
        return float(super().value() or 0)


class _Average(_Sum):
    def value(self) -> float | None:
        return None if super().value() is None else float(self._sum / self._numbers)
