"""Knows the shapes in which pandas writes a table as JSON."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tools.files import limits

Record = dict[str, Any]

INDEX = "index"

_ROW_LABEL = re.compile(r"-?\d+|\d{4}-\d\d-\d\dT.+|\(.+,.*\)")
_YEAR = re.compile(r"(?:19|20)\d\d")


def frame_records(node: Record) -> list[Record] | None:
    """The rows for the orients split, table, columns and index. The other two are plain lists."""
    if _is_split(node):
        return _from_split(node)
    if node.keys() == {"schema", "data"} and isinstance(node["schema"], dict) and "fields" in node["schema"]:
        return _without_row_numbers(node["data"]) if _all_are(node["data"], dict) else None
    if not all(isinstance(value, dict) and value for value in node.values()):
        return None
    inner = list(dict.fromkeys(key for value in node.values() for key in value))
    if all(len(value) == len(inner) for value in node.values()):
        if _keys_are_columns(node, inner):
            return _indexed(inner, ({name: cells[key] for name, cells in node.items()} for key in inner))
        if _are_row_labels(node):
            return _indexed(list(node), node.values())
    return None


def _all_are(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _is_split(node: Record) -> bool:
    data, index = node.get("data"), node.get(INDEX, node.get("data"))
    if not (isinstance(data, list) and isinstance(index, list) and 0 < len(data) == len(index)):
        return False
    if node.keys() == {"name", INDEX, "data"}:  # a Series
        return True
    columns = node.get("columns")
    return (
        isinstance(columns, list)
        and not any(isinstance(column, dict) for column in columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in data)
    )


def _from_split(node: Record) -> list[Record]:
    names: list[str] = []
    for column in node.get("columns", [node.get("name") or "value"]):
        name = " ".join(map(str, column)) if isinstance(column, list) else str(column)
        while name in names:
            name += "_"
        names.append(name)
    rows = node["data"] if "columns" in node else [[value] for value in node["data"]]
    return _indexed(node.get(INDEX, range(len(rows))), (dict(zip(names, row, strict=True)) for row in rows))


def _keys_are_columns(node: Record, inner: list[str]) -> bool:
    """The default orient and `index` differ only in which keys are the rows'."""
    if _are_row_labels(inner):
        return not _are_row_labels(node) or len(inner) >= len(node)
    if _are_row_labels(node):
        return False
    if len(inner) > limits.COLUMNS:
        return True
    across = ([value[key] for value in node.values()] for key in inner)
    return all(_of_one_type(value.values()) for value in node.values()) and not all(map(_of_one_type, across))


def _are_row_labels(keys: Collection[str]) -> bool:
    return all(map(_ROW_LABEL.fullmatch, keys)) and not all(map(_YEAR.fullmatch, keys))


def _of_one_type(values: Iterable[Any]) -> bool:
    def kind(value: Any) -> object:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return ("epoch" if abs(value) > 1e11 else "number") if is_number else type(value)

    return len({kind(value) for value in values if value is not None}) <= 1


def _indexed(labels: Sequence[Any], records: Iterable[Record]) -> list[Record]:
    return _without_row_numbers(
        [
            {f"{INDEX}_" if INDEX in record else INDEX: label} | record
            for label, record in zip(labels, records, strict=True)
        ]
    )


def _without_row_numbers(records: list[Record]) -> list[Record]:
    first = next(iter(records[0]), "")
    if first.rstrip("_") == INDEX and all(str(r.get(first)) == str(n) for n, r in enumerate(records)):
        return [{key: value for key, value in record.items() if key != first} for record in records]
    return records
