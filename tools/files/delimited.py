"""Splits CSV and its relatives into cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from bot.common.errors import Refused
from tools.files import limits
from tools.files.grid import Grid
from tools.files.numbers import read_number
from tools.files.text import clean

_SEPARATORS = "\t;|,"  # on a tie the first wins, since a comma is the likeliest to be part of a value
_ONE_COLUMN = "\x1f"
_DECLARED = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*(?=\n)', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"[-:|+ ]+")
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 500_000, 200


def read_delimited(name: str, text: str) -> Grid:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    text = text.replace("\0", "")
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS])
    try:
        return _split(name, text, separator, strict=True)
    except _BadQuotes as error:
        # Hand-typed files have text after a closing quote, which is harmless unless it swallows lines.
        with suppress(_BadQuotes):
            return _split(name, text, separator, strict=False)
        raise error from None


class _BadQuotes(Refused):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"A quotation mark on line {line} is never closed, or a value there is over "
            f'{limits.CELL_CHARACTERS:,} characters. Close it, and write "" for a mark inside a value.'
        )


def _split(name: str, text: str, separator: str, *, strict: bool) -> Grid:
    grid = Grid(name, "line", separator, point_by_default=separator == ",")
    reader = csv.reader(
        io.StringIO(text if text.endswith("\n") else text + "\n"),
        delimiter=separator,
        skipinitialspace=separator != " ",
        strict=strict,
        quoting=csv.QUOTE_NONE if separator == "\t" and not strict else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for row in reader:
            if not strict and any("\n" in cell for cell in row):
                raise _BadQuotes(line)
            if separator != "|" or not _MARKDOWN_RULE.fullmatch("|".join(row)):
                grid.add(line, [clean(cell) for cell in row])
            line = reader.line_num + 1
    except csv.Error:
        raise _BadQuotes(line) from None
    return grid


def _find_separator(sample: str) -> str:
    def regular_rows(separator: str) -> int:
        widths: list[int] = []
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
            widths.extend(len(row) for row in islice(rows, _SAMPLE_ROWS) if "".join(row).strip())
        split = Counter(width for width in widths if width > 1)
        if not split or (widths[0] == 1 and split.total() < max(2, len(widths) / 3)):
            return 0
        return split.total() + max(split.values())

    best = max(_SEPARATORS, key=regular_rows)
    first, *rest = [line.strip() for line in sample.strip().split("\n")[:_SAMPLE_ROWS]]
    one_column_of_numbers = "," not in first and all(read_number(line) for line in rest if line)
    return best if regular_rows(best) and not (best == "," and one_column_of_numbers) else _ONE_COLUMN
