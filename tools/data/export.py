"""Writes rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
# Where the list separator is a semicolon or a tab, a spreadsheet also starts a cell after each of those.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "\xa0\u3000]*+[-=+@－＝＋＠])|^(?=[\t\r\n])')


def csv_line(cells: Iterable[str]) -> str:
    output = io.StringIO()
    csv.writer(output).writerow(cell if _NUMBER.fullmatch(cell) else _defuse(cell) for cell in cells)
    return output.getvalue()


def _defuse(cell: str) -> str:
    return _FORMULA.sub(r"\g<0>'", cell) if _FORMULA.search(cell) else cell
