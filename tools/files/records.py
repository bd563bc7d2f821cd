"""Reads JSON, and finds the tables in it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bot.common.errors import Refused
from tools.files import limits
from tools.files.contents import Column, Table, to_json
from tools.files.frames import frame_records
from tools.files.grid import Cell, Grid, check_cells
from tools.files.numbers import whole_if_exact
from tools.files.text import clean, quote

_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"The JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels."
_LEVELS_SEARCHED = 3


def parse_json(text: str) -> Any:
    """Also takes JSON Lines, comments and trailing commas."""
    try:
        try:
            return _parse_values(text)
        except json.JSONDecodeError:
            text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
            return _parse_values(_TRAILING_COMMA.sub(lambda match: match[1] or " ", text))
    except json.JSONDecodeError as error:
        raise Refused(f"Line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise Refused(_TOO_DEEP) from None


def _parse_values(text: str) -> Any:
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_constant=str, parse_float=_real, parse_int=_whole
    )
    values: list[Any] = []
    position, text = len(text) - len(text.lstrip()), text.rstrip()
    while not values or position < len(text):
        value, end = decoder.raw_decode(text, position)
        values.append(value)
        position = space.end() if (space := _SPACE.match(text, end)) else end
    return values if len(values) > 1 else values[0]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise Refused(f"The key {quote(key)} has two values in one object. Rename or remove one.")
    return found


def _real(text: str) -> Cell:
    return whole_if_exact(float(text)) if math.isfinite(float(text)) else text


def _whole(text: str) -> Cell:
    return int(text) if len(text) <= 18 else text  # SQLite's integers end at 19 digits


def depth(document: Any) -> int:
    level, levels = [document], 0
    while level := [node for node in level if isinstance(node, dict | list)]:
        levels += 1
        if levels > limits.JSON_DEPTH:
            raise Refused(_TOO_DEEP)
        level = [child for node in level for child in (node.values() if isinstance(node, dict) else node)]
    return levels


def find_grids(name: str, node: Any, level: int = 0) -> Iterator[Grid]:
    """The document as one table if it is one, or else the tables near its top."""
    if isinstance(node, list) and node:
        if all(isinstance(item, dict) for item in node):
            yield _from_records(name, [_flatten(item) for item in node])
        elif level == 0 and all(isinstance(item, list) for item in node):
            grid = Grid(name, "record", point_by_default=True)
            for position, item in enumerate(node, 1):
                grid.add(position, [_cell(value) for value in item])
            yield grid
        elif level == 0:
            yield _from_records(name, [{"value": _cell(item)} for item in node])
    elif isinstance(node, dict) and node:
        if frame := frame_records(node):
            yield _from_records(name, [_flatten(record) for record in frame])
        elif _is_keyed_by_name(node):
            records = [_flatten(record) for record in node.values()]
            heading = "name"
            while any(heading in record for record in records):
                heading = "key" if heading == "name" else heading + "_"
            grid = _from_records(name, [{heading: clean(k)} | r for k, r in zip(node, records, strict=True)])
            if len(records[0]) > 1 and all(not isinstance(c, str) for row in grid.rows for c in row[1:]):
                grid.notes.append(
                    f"Keys such as {quote(grid.rows[0][0])} were read as rows. If they are columns, "
                    'save a list of records: in pandas, reset_index().to_json(orient="records").'
                )
            yield grid
        elif level == 0 and depth(node) == 1:
            yield _from_records(name, [{"name": clean(k), "value": _cell(v)} for k, v in node.items()])
        elif _is_lists_of_columns(node):
            records = [
                dict(zip(node, map(_cell, row), strict=True)) for row in zip(*node.values(), strict=True)
            ]
            yield _from_records(name, records)
        elif level < _LEVELS_SEARCHED:
            for key, child in node.items():
                yield from find_grids(clean(key), child, level + 1)


def _is_keyed_by_name(node: dict[str, Any]) -> bool:
    """Whether the values are records of one kind, and not the different sections of a document."""
    if not all(isinstance(value, dict) for value in node.values()):
        return False
    if len(node) == 1:
        return depth(node) == 2
    fields = Counter(key for record in node.values() for key in record)
    return max(fields.values(), default=0) > len(node) / 2


def _is_lists_of_columns(node: dict[str, Any]) -> bool:
    lengths = {len(value) if isinstance(value, list) else 0 for value in node.values()}
    return len(lengths) == 1 and 0 not in lengths and depth(node) == 2


def _flatten(record: dict[str, Any], prefix: str = "", level: int = 0) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for key, value in record.items():
        if isinstance(value, dict) and level < _LEVELS_SEARCHED:
            cells |= _flatten(value, f"{prefix}{key}.", level + 1)
        else:
            cells[prefix + key] = _cell(value)
    return cells


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return clean(value)
    if value is None:
        return ""
    return to_json(value) if isinstance(value, bool | list | dict) else value


def _from_records(name: str, records: list[dict[str, Cell]]) -> Grid:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > limits.COLUMNS:
        raise Refused(f"The records have more than the limit of {limits.COLUMNS} different fields.")
    check_cells(len(keys) * len(records))
    grid = Grid(name, "record", point_by_default=True, header=[clean(key) for key in keys])
    for position, record in enumerate(records, 1):
        grid.add(position, [record.get(key, "") for key in keys])
    return grid


def table_of_leaves(name: str, document: Any) -> Table:
    """Every value beside its path, which makes JSON of any shape searchable."""

    def leaves(node: Any, path: str) -> Iterator[tuple[str, str]]:
        if isinstance(node, dict):
            for key, child in node.items():
                yield from leaves(child, f"{path}.{key}" if path else key)
        elif isinstance(node, list):
            for index, child in enumerate(node):
                yield from leaves(child, f"{path}[{index}]")
        else:
            yield path, str(_cell(node))

    rows = list(leaves(document, ""))
    if not rows:
        raise Refused("The JSON holds no values.")
    if len(rows) > limits.ROWS:
        raise Refused(f"The JSON holds no table, and more than the limit of {limits.ROWS:,} values.")
    return Table.of(name, [Column("path"), Column("value")], rows)
