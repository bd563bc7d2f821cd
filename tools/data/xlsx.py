"""Writes tables as a workbook, in which text stays text. Runs in a child process."""

import io
import re
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from xlsxwriter import Workbook  # type: ignore[import-untyped]

from bot.common.errors import Refused
from tools.files.contents import Column, Table, Value, deserialize
from tools.files.markdown import as_text, heading

_CELL_CHARACTERS = 32_767
_EXACT_NUMBERS = 10**15  # a spreadsheet would change the last digits of a longer one
_MOMENT = re.compile(r"(?:19|[2-9]\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3})?)?)?")
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\']")
_STYLES = {
    "heading": {"bold": True, "num_format": "@"},
    "text": {"num_format": "@"},  # so that it stays text when somebody edits it
    "day": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}


def write(data: bytes) -> bytes:
    output, taken = io.BytesIO(), set()
    with Workbook(output, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        for number, table in enumerate(deserialize(data).tables, 1):
            name = _NOT_IN_SHEET_NAME.sub(" ", table.label)[:31].strip() or "Result"
            name = f"{name[:25]} ({number})" if name.lower() in taken else name
            taken.add(name.lower())
            _write_table(book.add_worksheet(name), table, styles)
    return output.getvalue()


def _write_table(sheet: Any, table: Table, styles: dict[str, Any]) -> None:
    sample = list(islice(table.rows(), 100))
    for index, column in enumerate(table.columns):
        title = heading(column, column.label)
        _write_text(sheet, 0, index, title, styles["heading"])
        widest = max([len(title), *(len(as_text(row[index], column)) for row in sample)])
        sheet.set_column(index, index, min(max(widest + 3, 9), 60))
    sheet.freeze_panes(1, 0)
    for line, row in enumerate(table.rows(), 1):
        for index, value in enumerate(row):
            if value is not None:
                _write_cell(sheet, line, index, value, table.columns[index], styles)


def _write_cell(
    sheet: Any, line: int, index: int, value: Value, column: Column, styles: dict[str, Any]
) -> None:
    if column.type == "boolean" and value in (0, 1):
        sheet.write_boolean(line, index, bool(value))
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXACT_NUMBERS):
        sheet.write_number(line, index, value)
    elif column.type == "date" and (moment := _moment(str(value))):
        sheet.write_datetime(line, index, moment, styles["moment" if ":" in str(value) else "day"])
    else:
        _write_text(sheet, line, index, str(value), styles["text"])


def _moment(text: str) -> datetime | None:
    """None for what a spreadsheet has no date for: one with an offset, or before 1900."""
    with suppress(ValueError):
        return datetime.fromisoformat(text) if _MOMENT.fullmatch(text) else None
    return None


def _write_text(sheet: Any, line: int, index: int, text: str, style: Any) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise Refused(f"Row {line} has a cell over XLSX's {_CELL_CHARACTERS:,} characters. Export it as csv.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this on as its own XML
        sheet.write_rich_string(line, index, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(line, index, text, style)
