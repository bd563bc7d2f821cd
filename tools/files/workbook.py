"""Reads the cells of each visible sheet of an XLSX, XLS or ODS file."""

import io
import zipfile
from datetime import datetime, timedelta
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bot.common.errors import Refused
from tools.files import limits
from tools.files.documents.kinds import HAS_PASSWORD, OLD_OFFICE, is_ods, is_xls
from tools.files.formats import Formats, as_shown
from tools.files.grid import Cell, Grid, check_cells
from tools.files.numbers import whole_if_exact
from tools.files.text import clean, quote


def read_workbook(data: bytes, notes: list[str]) -> list[Grid]:
    try:
        formats = _check(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = []
        for sheet in book.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                notes.append(f"Skipped the hidden sheet {quote(sheet.name)}.")
            elif sheet.typ == SheetTypeEnum.WorkSheet:
                grids.append(_read_sheet(book.get_sheet_by_name(sheet.name), formats))
    except PasswordError:
        raise Refused(HAS_PASSWORD) from None
    except (zipfile.BadZipFile, ParseError, CalamineError):
        raise Refused("The workbook is damaged, or has a password. Save it again as XLSX.") from None
    if not formats:
        notes.append("Number formats are read only from XLSX: 25% is 0.25 here, and padding zeros are lost.")
    return [grid for grid in grids if grid.rows]


def _check(data: bytes) -> Formats | None:
    """Refuses what is no workbook, or too large. Only XLSX has formats to return."""
    if data.startswith(OLD_OFFICE):
        if not is_xls(data):
            raise Refused(
                "The file has a password, or is in an old Office format. Save it as XLSX, CSV or PDF."
            )
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    is_xlsx = "xl/workbook.xml" in archive.namelist()
    if not is_xlsx and not is_ods(data):
        raise Refused("The file is an archive or document, not XLSX. Save it as XLSX, CSV or PDF.")
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        limit = limits.UNPACKED_BYTES // limits.MEGABYTE
        raise Refused(f"The workbook unpacks to more than the limit of {limit} MB.")
    return Formats(archive) if is_xlsx else None


def _read_sheet(sheet: CalamineSheet, formats: Formats | None) -> Grid:
    check_cells(sheet.height * sheet.width)
    top, left = sheet.start or (0, 0)
    rows = [[_cell(value) for value in row] for row in sheet.to_python()]
    for line, column, code in formats.meaningful(sheet.name) if formats else ():
        if 0 <= line - top < len(rows) and 0 <= column - left < sheet.width:
            number = rows[line - top][column - left]
            if not isinstance(number, str):
                rows[line - top][column - left] = as_shown(number, code)
    # A label merged down several rows belongs to each. An amount does not: it would be counted again.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            label = rows[first - top][column - left]
            for row in rows[first - top + 1 : last - top + 1]:
                if isinstance(label, str) and row.count("") < len(row):
                    row[column - left] = label
    grid = Grid(clean(sheet.name), "row")
    if formats and (cell := formats.uncalculated(sheet.name)):
        grid.notes.append(
            f"Formulas with no saved result were read as empty, first {cell}. "
            "Open the file in a spreadsheet and save it again."
        )
    for position, row in enumerate(rows, top + 1):
        grid.add(position, row)
    return grid


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return whole_if_exact(float(f"{value:.15g}"))  # as the spreadsheet shows it
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)
