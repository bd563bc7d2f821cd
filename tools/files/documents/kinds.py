"""Tells a file's format: by its content where that shows it, since names are often wrong."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from typing import Literal

from bot.common.errors import Refused

Kind = Literal["pdf", "word", "slides", "workbook", "archive", "html", "markdown", "table", "text"]

_BY_SUFFIX: dict[str, Kind] = {
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    ".zip": "archive",
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".txt", ".text", ".rst", ".adoc", ".org"), "text"),
}
READABLE = "PDF, DOCX, PPTX, Markdown, HTML, CSV and text"

_BY_TYPE: dict[str, Kind] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/markdown": "markdown",
    "text/csv": "table",
}
_BY_FOLDER: dict[str, Kind] = {"word": "word", "ppt": "slides", "xl": "workbook"}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages", ".epub", ".mht", ".mhtml"), "DOCX or PDF"),
    **dict.fromkeys((".ppt", ".pps", ".odp"), "PPTX or PDF"),
    ".numbers": "XLSX or CSV",
    **dict.fromkeys((".rar", ".7z", ".tar", ".gz", ".tgz"), "ZIP"),
}
ZIP, OLD_OFFICE = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0"
HAS_PASSWORD = "The file has a password. Save a copy without it."
_XLS_STREAMS = tuple(f"{name}\0".encode("utf-16-le") for name in ("Workbook", "Book"))
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_xls(data: bytes) -> bool:
    return data.startswith(OLD_OFFICE) and any(stream in data for stream in _XLS_STREAMS)


def is_ods(data: bytes) -> bool:
    """OpenDocument has its media type first in the archive, and not compressed."""
    return data.startswith(ZIP) and b"application/vnd.oasis.opendocument.spreadsheet" in data[:200]


def kind_of(name: str, data: bytes, media_type: str = "") -> Kind | None:
    """None if nothing tells. Refuses a format that is known and cannot be read, and says what to do."""
    suffix = suffix_of(name)
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(ZIP) and (office := _office_kind(data)):
        return office
    if data.startswith(OLD_OFFICE) and _ENCRYPTED_OFFICE in data:
        raise Refused(HAS_PASSWORD)
    if is_ods(data) or (is_xls(data) and suffix not in _SAVE_AS):  # a Word file may have a sheet within it
        return "workbook"
    if media_type in _BY_TYPE and not data.startswith(ZIP):
        return _BY_TYPE[media_type]
    if suffix in _SAVE_AS:
        raise Refused(f"A {suffix} file cannot be read. Save it as {_SAVE_AS[suffix]}.")
    if data.startswith(OLD_OFFICE):
        raise Refused("The file is in an old Office format. Save it as DOCX, PPTX, XLSX or PDF.")
    named = _BY_SUFFIX.get(suffix)
    if data.startswith(ZIP) and named not in ("word", "slides"):
        return "workbook" if suffix in (".xlsx", ".xlsm", ".ods") else "archive"
    return named or ("html" if _HTML_START.match(data) else None)


def _office_kind(data: bytes) -> Kind | None:
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return None  # its reader says that it is damaged
    folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
    return next((kind for folder, kind in _BY_FOLDER.items() if folder in folders), None)
