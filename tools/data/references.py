"""Finds the tables that a query names, and renames them."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from tools.files.names import identifier

TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/|\d+\.\d+|\w+|[=!<>]+|\S"""
)
_FENCE = re.compile(r"\A\s*```(?:sql\w*)?|```\s*\Z")
_ENDS_FROM = {"select", "values", "with", "where", "group", "having", "window", "order", "limit"}


class Reference(NamedTuple):
    source: str  # what stands before the dot, if anything
    table: str

    def __str__(self) -> str:
        return ".".join(filter(None, self))


def without_fence(sql: str) -> str:
    return _FENCE.sub("", sql)


def references(sql: str) -> list[Reference]:
    """Each once. The query's own WITH tables and SQLite's are left out."""
    words = [token[0].lower() for token in _tokens(without_fence(sql))]
    own = {Reference("", identifier(name)) for name in _with_names(words)}
    found = dict.fromkeys(reference for reference, _, _ in _places(words))
    return [each for each in found if each not in own and not each.table.startswith("sqlite_")]


def table_aliases(sql: str) -> dict[str, str]:
    """The table that each alias stands for. A keyword after a table is listed too, and does no harm."""
    words = [token[0].lower() for token in _tokens(sql)]
    padded = [*words, "", ""]
    return {
        identifier(padded[last + 2 if padded[last + 1] == "as" else last + 1]): each.table
        for each, _, last in _places(words)
    }


def renamed(sql: str, names: Mapping[Reference, str]) -> str:
    """Renames the tables, also where they stand before a column."""
    sql = without_fence(sql)
    tokens = _tokens(sql)
    words = [token[0].lower() for token in tokens]
    spans = {first: (last, names[each]) for each, first, last in _places(words) if each in names}
    for index, word in enumerate(words):
        if words[index + 1 : index + 4 : 2] == [".", "."]:
            each = Reference(identifier(word), identifier(words[index + 2]))
            if each in names:
                spans[index] = (index + 2, names[each])
        elif words[index + 1 : index + 2] == ["."] and words[index - 1] != ".":
            each = Reference("", identifier(word))
            if each in names:
                spans.setdefault(index, (index, names[each]))
    for first, (last, name) in sorted(spans.items(), reverse=True):
        sql = f"{sql[: tokens[first].start()]}`{name}`{sql[tokens[last].end() :]}"
    return sql


def _tokens(sql: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(sql) if not token[0].startswith(("--", "/*"))]


def _places(words: list[str]) -> Iterator[tuple[Reference, int, int]]:
    """Each table in a FROM clause, with its first and last token."""
    in_from, expected = [False], False  # the first has an entry for each open parenthesis
    padded = [*words, "", "", ""]
    for index, word in enumerate(words):
        if word == "(":
            in_from.append(expected)
        elif word == ")":
            in_from, expected = in_from[:-1] or [False], False
        elif word == "from" and padded[index - 1] != "distinct":
            in_from[-1] = expected = True
        elif word in _ENDS_FROM:
            in_from[-1] = expected = False
        elif word in ("join", ","):
            expected = in_from[-1]
        elif expected:
            expected, last = False, index + 2 if padded[index + 1] == "." else index
            source, table = identifier(word) if last > index else "", identifier(padded[last])
            if table and padded[last + 1] != "(":  # else a function, such as json_each
                yield Reference("" if source == "main" else source, table), index, last


def _with_names(words: list[str]) -> Iterator[str]:
    for index, pair in enumerate(pairwise(words)):
        if index and pair in (("as", "("), ("as", "materialized"), ("as", "not")):
            at = index - 1
            if words[at] == ")":  # its list of columns
                at = max((before for before in range(at) if words[before] == "("), default=1) - 1
            yield words[at]
