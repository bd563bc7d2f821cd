"""Runs one read-only SQL query. Runs in a child process, which bounds its time and memory."""

import io
import math
import re
import sqlite3
from collections import defaultdict
from dataclasses import replace

from bot.common.errors import Refused
from tools.data import limits
from tools.data.cells import DAY
from tools.data.loading import load_tables
from tools.data.meaning import BY_DAY, Query, compare_days, with_known_names
from tools.data.references import TOKEN
from tools.data.stored import open_stored
from tools.data.sums import AGGREGATES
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
    named = load_tables(database, loaded, sql)
    # The tool's own lone table also goes by its aliases.
    named |= {
        (alias, name): cells
        for (table, name), cells in named.items()
        for alias in lone_names - {each.name for each in tables}
        if table == own[0].name
    }
    query = Query(sql, named)
    sql, tokens = query.sql, TOKEN.findall(query.sql)
    for alias in lone_names - {table.name for table in tables}:
        database.execute(f'CREATE VIEW "{alias}" AS SELECT * FROM "{own[0].name}"')
    # SQLite sets these up at first use, in ways that the authorizer would refuse.
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')")
    used: dict[tuple[str, str], Column] = {}
    columns = {(table.name, column.name): column for table in tables for column in table.columns}

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and (key := (first or "", second or "")) in columns:
            used[key] = columns[key]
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
    notes += dict.fromkeys(column.warning for column in used.values() if column.warning)
    notes += _unit_notes(used)
    notes += dict.fromkeys(remark for cells in named.values() for remark in cells.remarks())
    notes += [*dict.fromkeys(query.notes), *unmatched_text(tokens, loaded)]
    if "/" in tokens and not re.search(r"\d\.\d|\bas (?:real|float)", sql, re.IGNORECASE):
        notes.append("SQLite drops the fraction when it divides two whole numbers; 1.0 * a / b keeps it.")
    names = [name.replace("`", "") for name, *_ in cursor.description]  # quoting that was added here
    return serialize(Contents([_as_table(names, rows, query, list(used.values()))], notes))


def _connect() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.execute("PRAGMA temp_store = MEMORY")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.SQL_VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.create_collation(BY_DAY, compare_days)
    for name, aggregate in AGGREGATES.items():
        database.create_window_function(name, 1, aggregate)
    return database


def _unit_notes(used: dict[tuple[str, str], Column]) -> list[str]:
    units: dict[str, dict[str, str]] = defaultdict(dict)
    for (table, name), column in used.items():
        if column.unit:
            units[name][column.unit] = f"{column.unit} in {table}"
    return [
        f"The unit of {name} is {' but '.join(each.values())}."
        for name, each in units.items()
        if len(each) > 1
    ]


def _head(name: str, used: list[Column]) -> Column:
    """SQLite does not say which table a result's column is from, so it gets only what its namesakes share."""
    first, *others = [column for column in used if column.name == name] or [Column(name, name=name)]
    if any(column.unit != first.unit for column in others):
        first = replace(first, label=name, unit="")
    return replace(first, type="text") if any(column.type != first.type for column in others) else first


def _as_table(names: list[str], rows: list[list[Value]], query: Query, used: list[Column]) -> Table:
    """Yes and no come back as the file has them, but a figure that is named after them stays a figure.

    SQLite has no type for dates, so those that it computed are known by their form.
    """
    heads = [_head(name, used) for name in names]
    for index, name in enumerate(names):
        cells, is_computed = query.columns.get(name.lower()), name.lower() in query.computed
        sources = [cells.column] if cells else [column for column in used if column.name == name]
        may_be_date = is_computed or not sources or sources[0].type == "date"
        if may_be_date and any(DAY.match(str(row[index])) for row in rows):
            heads[index] = replace(heads[index], type="date")
        elif is_computed and heads[index].type == "boolean":
            heads[index] = replace(heads[index], type="number")
        elif cells and cells.is_boolean and not is_computed:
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
