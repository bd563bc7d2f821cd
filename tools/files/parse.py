"""Tells what kind of file this is, and reads it. Runs in a child process."""

import gc
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from bot.common.errors import Refused
from bot.common.text import known_encoding
from tools.files import limits
from tools.files.columns import Options, read_table
from tools.files.contents import Contents, Table, serialize, to_json
from tools.files.decoding import LEGACY_ENCODINGS, read_text
from tools.files.delimited import read_delimited
from tools.files.documents.kinds import OLD_OFFICE, ZIP, kind_of
from tools.files.documents.parse import whole_text
from tools.files.grid import Grid, check_cells
from tools.files.layout import find_table
from tools.files.prose import table_texts
from tools.files.records import depth, find_grids, parse_json, table_of_leaves
from tools.files.text import clean, quote

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".pptx", ".zip")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")
_FENCE = re.compile(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", re.DOTALL)
_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html|\?xml|table)\b", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{"])')


def dataset(data: bytes, filename: str, **options: Any) -> bytes:
    gc.disable()  # millions of cells, no cycles, and the process ends with this call
    return serialize(read_data(filename, data, Options(**options)))


def attachment(data: bytes, filename: str) -> bytes:
    name = filename.lower()
    is_document = data.startswith((b"%PDF-", *ZIP, OLD_OFFICE)) or name.endswith(_DOCUMENT_SUFFIXES)
    if is_document and kind_of(filename, data) != "workbook":
        return serialize(Contents(text=document(data, filename).decode()))
    gc.disable()
    contents = read_anything(filename, data)
    if name.endswith((".html", ".htm")) and len(contents.text) > limits.PREVIEW_CHARACTERS:
        with suppress(Refused):  # the question may be about what the page says, or about its code
            contents.text = f"{whole_text(filename, data)}\n\n[HTML source]\n{contents.text}"
    return serialize(contents)


def document(data: bytes, filename: str) -> bytes:
    if kind_of(filename, data) != "pdf":
        return whole_text(filename, data).encode(errors="replace")
    from tools.files.pdf import pdf_text

    return pdf_text(data).encode(errors="replace")


def read_anything(filename: str, data: bytes) -> Contents:
    """Tables where the file has them, and otherwise its text."""
    options = Options(lenient=True)
    if data.startswith((*ZIP, OLD_OFFICE)):
        return read_data(filename, data, options)
    plain = Contents()
    plain.text = _read_text(data, None, plain)
    if not filename.lower().endswith(_JSON_SUFFIXES + _TABLE_SUFFIXES):
        return plain
    _refuse_web_page(plain.text)
    try:
        contents = read_data(filename, data, options)
    except Refused as error:
        plain.notes.append(f"Read as plain text, not as a table. {error}")
        return plain
    if len(plain.text) <= limits.PREVIEW_CHARACTERS:
        contents.text = plain.text
    return contents


def read_data(filename: str, data: bytes, options: Options) -> Contents:
    name, contents = clean(PurePosixPath(filename).stem), Contents()
    if data.startswith(b"%PDF-"):
        raise Refused("The file is a PDF. Data must be CSV, TSV, XLSX or JSON.")
    if data.startswith((*ZIP, OLD_OFFICE)):
        from tools.files.workbook import read_workbook

        grids = read_workbook(data, contents.notes)
    else:
        text = _FENCE.sub(r"\1\2", _read_text(data, options.encoding, contents))
        _refuse_web_page(text)
        if filename.lower().endswith(_JSON_SUFFIXES) or _JSON_START.match(text):
            _read_json(name, text, options, contents)
            return contents
        texts = table_texts(text, contents.notes, named_as_table=filename.lower().endswith(_TABLE_SUFFIXES))
        grids = [read_delimited(name, table) for table in texts]
    contents.tables = _read_tables(name, grids, options, contents.notes)
    if not contents.tables:
        raise Refused("The file has no rows of data, or only a header.")
    return contents


def _read_text(data: bytes, given: str | None, contents: Contents) -> str:
    """Records the text's encoding in `contents`."""
    encoding, errors = (known_encoding(given), "strict") if given else (None, "replace")
    if given and not encoding:
        raise Refused(f"There is no encoding {quote(given)}. Give one such as utf-8, cp1250 or shift_jis.")
    try:
        text, contents.encoding = read_text(data, encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(f"Line {line} is not in the encoding {quote(given)}. Give another, or none.") from None
    if not given and contents.encoding in LEGACY_ENCODINGS:
        contents.notes.append(
            f"The file is not UTF-8, and was read as {contents.encoding}. "
            "Check the letters and currency signs (else: --encoding NAME)."
        )
    return text


def _refuse_web_page(text: str) -> None:
    if _WEB_PAGE.match(text):
        raise Refused("The file holds a web page or XML, not data. Export it again as CSV, XLSX or JSON.")


def _read_json(name: str, text: str, options: Options, contents: Contents) -> None:
    document = parse_json(text)
    levels = depth(document)
    try:
        grids = list(find_grids(name, document))
        _check_size(grids)
    except Refused as error:
        contents.notes.append(f"Not read as a table. {error}")
        grids = []
    whole = len(grids) == 1 and grids[0].name == name and levels <= 2
    contents.tables = _read_tables(name, grids, options, contents.notes) or [table_of_leaves(name, document)]
    if not whole:
        contents.document = to_json(document)


def _check_size(grids: list[Grid]) -> None:
    if len(grids) > limits.TABLES:
        raise Refused(f"The file has more than the limit of {limits.TABLES} tables.")
    check_cells(sum(len(row) for grid in grids for row in grid.rows))


def _read_tables(name: str, grids: list[Grid], options: Options, notes: list[str]) -> list[Table]:
    _check_size(grids)
    tables = []
    for grid in grids:
        prefix = f"In {quote(grid.name)}: " if len(grids) > 1 else ""
        try:
            if grid.header is None and grid.rows:
                find_table(grid)
            if grid.rows:
                tables.append(read_table(grid, options))
            else:
                grid.notes.append(
                    f"Skipped, as it has no rows of data: {quote(' '.join(grid.header or ()))}."
                )
        except Refused as error:
            raise Refused(f"{prefix}{error}") from None
        notes += [prefix + note for note in grid.notes]
    if len(grids) == 1 and tables:
        tables[0].label = name  # a lone sheet is mostly called Sheet1
    return tables
