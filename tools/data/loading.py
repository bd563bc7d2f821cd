"""Puts the columns that a query needs into SQLite."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

from tools.data.cells import Cells
from tools.data.references import TOKEN
from tools.files.contents import Column, Table, Value
from tools.files.names import identifier

_VALUES_PER_INSERT = 900


def load_tables(database: sqlite3.Connection, tables: list[Table], sql: str) -> dict[tuple[str, str], Cells]:
    """Returns the columns that `sql` names, by table and name. For a `*`, the rest are loaded as stored."""
    tokens = TOKEN.findall(sql)
    mentioned, whole = set(map(identifier, tokens)), _takes_all_columns(tokens)
    values: dict[tuple[str, str], Sequence[Value]] = {}
    named: dict[tuple[str, str], Cells] = {}
    for table in tables:
        kept = [i for i, column in enumerate(table.columns) if whole or column.name in mentioned] or [0]
        for index, cells in zip(kept, table.cells(kept), strict=True):
            column = table.columns[index]
            values[table.name, column.name] = cells
            if column.name in mentioned:
                named[table.name, column.name] = Cells(column, cells)
    # Yes and no are loaded as 1 and 0, unless a column of the same name holds something else.
    not_boolean = {each.column.name for each in named.values() if not each.is_boolean}
    mixed = not_boolean & {each.column.name for each in named.values() if each.is_boolean}
    for key, each in named.items():
        if each.column.name in mixed:
            named[key] = Cells(each.column, values[key], as_text=True)
        values[key] = named[key].values
    for table in tables:
        columns = [column for column in table.columns if (table.name, column.name) in values]
        _load(database, replace(table, columns=columns), [values[table.name, each.name] for each in columns])
    return named


def _takes_all_columns(tokens: Sequence[str]) -> bool:
    words = [token.lower() for token in tokens]
    stars = (before for before, word in pairwise(words) if word == "*")
    return "natural" in words or any(before in ("select", "distinct", "all", ",", ".") for before in stars)


def _load(database: sqlite3.Connection, table: Table, values: list[Sequence[Value]]) -> None:
    columns = ", ".join(
        f'"{column.name}" {_sql_type(column, cells)} COLLATE NOCASE'
        for column, cells in zip(table.columns, values, strict=True)
    )
    database.execute("BEGIN")
    database.execute(f'CREATE TABLE "{table.name}" ({columns})')
    # Many rows to a statement take half the time of executemany().
    rows, marks = zip(*values, strict=True), f"({','.join('?' * len(values))})"
    while batch := list(chain.from_iterable(islice(rows, max(_VALUES_PER_INSERT // len(values), 1)))):
        all_marks = ",".join([marks] * (len(batch) // len(values)))
        database.execute(f'INSERT INTO "{table.name}" VALUES {all_marks}', batch)
    database.execute("COMMIT")


def _sql_type(column: Column, cells: Sequence[Value]) -> str:
    types = set(map(type, cells))
    # Among prices, 2450.00 must divide as 19.99 does.
    return "REAL" if float in types else "INTEGER" if int in types or column.type == "number" else "TEXT"
