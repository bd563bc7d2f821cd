"""The names that tables and columns have in SQL."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import TypeGuard

from tools.files.contents import Column, Contents, Table, Value

NESTED_JSON = "nested JSON"  # ends the shape of data that can be explored by path

_LONGEST_NAME = 60
_SHAPE_CHARACTERS = 800
_ROWS_SAMPLED, _LABELS_SHOWN, _LONGEST_VALUE = 1000, 6, 30
_RESERVED = re.compile(
    "add|all|alter|and|as|autoincrement|between|case|cast|check|collate|commit|constraint|create|cross|"
    "current_date|current_time|current_timestamp|default|deferrable|delete|distinct|drop|else|escape|except|"
    "exists|foreign|from|full|group|having|in|index|inner|insert|intersect|into|is|isnull|join|left|limit|"
    "natural|not|nothing|notnull|null|on|or|order|outer|primary|raise|references|returning|right|select|set|"
    "table|then|to|transaction|union|unique|update|using|values|when|where|[0-9].*"
)


def fold(text: str) -> str:
    """Lower case, with no accents on Latin letters."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


def identifier(label: str) -> str:
    spelled = fold(label).replace("%", " percent ").replace("#", " number ")
    kept = "".join(c if c.isalnum() or unicodedata.category(c)[0] == "M" else " " for c in spelled)
    return "_".join(kept.split())[:_LONGEST_NAME]


def assign_names(contents: Contents) -> None:
    _name_each(contents.tables, "data")
    for table in contents.tables:
        _name_each(table.columns, "column")


def _name_each(items: Sequence[Table | Column], fallback: str) -> None:
    taken = set()
    for item in items:
        item.name = base = re.sub("^(?:sqlite_)+", "", identifier(item.label)) or fallback
        number = 1
        while item.name in taken:
            number += 1
            item.name = f"{base}_{number}"
        taken.add(item.name)


def in_sql(name: str) -> str:
    return f'"{name}"' if _RESERVED.fullmatch(name) else name


def signature(table: Table) -> str:
    return f"{in_sql(table.name)}({', '.join(in_sql(column.name) for column in table.columns)})"


def shape(contents: Contents, *, with_values: bool = True) -> str:
    """Tables and columns for a model, with types and some values as far as there is room."""
    for most_values in (_LABELS_SHOWN, 1, 0) if with_values else (0,):
        text = "; ".join(_typed_signature(table, most_values) for table in contents.tables)
        if len(text) <= _SHAPE_CHARACTERS:
            break
    else:
        text = "; ".join(map(signature, contents.tables))
    if len(text) > _SHAPE_CHARACTERS:
        text = text[:_SHAPE_CHARACTERS].rpartition(" ")[0] + " …"
    return f"{text}; {NESTED_JSON}" if contents.document else text


def _typed_signature(table: Table, most_values: int) -> str:
    rows = list(islice(table.rows(), _ROWS_SAMPLED if most_values else 0))
    parts = []
    for index, column in enumerate(table.columns):
        counts = Counter(row[index] for row in rows if row[index] is not None)
        is_labels = column.type in ("text", "boolean") and len(counts) <= most_values
        shown = [cell for cell, _ in counts.most_common(most_values if is_labels else 1)]
        values = ["'" + cell.replace("'", "''") + "'" for cell in shown if _is_short_text(cell)]
        if len(values) < len(counts) or len(rows) < table.count:
            values += ["…"] * bool(values)
        described = [in_sql(column.name), column.type, column.unit]
        if values and column.type != "number":
            described.append(f"[{', '.join(values)}]")
        parts.append(" ".join(filter(None, described)))
    return f"{in_sql(table.name)}({', '.join(parts)})"


def _is_short_text(cell: Value) -> TypeGuard[str]:
    return isinstance(cell, str) and len(cell) <= _LONGEST_VALUE and cell.isprintable()
