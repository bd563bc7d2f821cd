"""Opens stored data. Earlier releases misread two of pandas' JSON shapes, and those are read again here."""

from tools.files.columns import Options
from tools.files.contents import Contents, to_json, unpack
from tools.files.grid import type_of
from tools.files.names import assign_names
from tools.files.parse import read_data


def open_stored(blob: bytes) -> Contents:
    contents = unpack(blob)
    if len(contents.tables) != 1 or not (document := _misread_frame(contents)):
        return contents
    options = Options(encoding="utf-8", lenient=True)
    contents.tables = read_data(f"{contents.tables[0].label}.json", document.encode(), options).tables
    assign_names(contents)
    return contents


def table_names(blob: bytes) -> list[str]:
    return [table.name for table in open_stored(blob).tables]


def _misread_frame(contents: Contents) -> str:
    table = contents.tables[0]
    first, *labels = [column.label for column in table.columns]
    if [first, *labels] == ["path", "value"] and contents.document.startswith('{"columns":['):
        return contents.document
    if contents.encoding or first != "name" or labels != [str(number) for number in range(len(labels))]:
        return ""  # releases that record the encoding also read frames rightly
    # A true table may have such a header, as for hours of the day, but not rows that differ in type.
    frame = {name: dict(zip(labels, cells, strict=True)) for name, *cells in table.rows()}
    types = [{type_of(cell) for cell in cells.values() if cell is not None} for cells in frame.values()]
    return to_json(frame) if {"text"} in types and any(found - {"text"} for found in types) else ""
