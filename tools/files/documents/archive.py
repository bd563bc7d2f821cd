"""Opens ZIP files, which DOCX and PPTX files are too, within the limits. Nothing is written to disk."""

import io
from zipfile import ZipFile, ZipInfo

from bot.common.documents import is_clutter
from bot.common.errors import Refused
from bot.common.limits import FILE_BYTES
from bot.common.text import decode
from tools.files import limits
from tools.files.text import clean

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_NAME_ENCODINGS = ("cp850", "cp866", "cp932", "gb18030", "cp949")  # what Windows writes, by script


class Allowance:
    """What one upload may still unpack, across all the ZIP files within it."""

    def __init__(self) -> None:
        self._bytes, self._files = limits.UNPACKED_BYTES, limits.ARCHIVE_FILES

    def take(self, size: int, files: int = 0) -> None:
        if size > self._bytes:
            limit = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise Refused(f"The file unpacks to more than the limit of {limit} MB.")
        if files > self._files:
            raise Refused(f"The ZIP file holds more than the limit of {limits.ARCHIVE_FILES:,} files.")
        self._bytes -= size
        self._files -= files


def check_office(data: bytes, allowance: Allowance) -> None:
    with ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        allowance.take(sum(part.file_size for part in parts))
        if sum(part.file_size for part in parts if part.filename.endswith(".xml")) > limits.OFFICE_XML_BYTES:
            limit = limits.OFFICE_XML_BYTES // limits.MEGABYTE
            raise Refused(f"The file's text and formatting unpack to more than the limit of {limit} MB.")
        if damaged := archive.testzip():  # also finds a part that is larger than it says
            raise ValueError(damaged)


def members(archive: ZipFile, allowance: Allowance) -> dict[str, ZipInfo]:
    """By path, without folders and clutter."""
    entries = archive.infolist()
    # zipfile reads unmarked names as cp437. All together tell their real encoding better than one.
    unmarked = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & _UTF8_NAME}
    encoding = decode(b"\n".join(unmarked.values()), legacy=_NAME_ENCODINGS).encoding if unmarked else None
    found = {}
    for entry in entries:
        name = decode(unmarked[entry], encoding).text if entry in unmarked else entry.filename
        path = clean(name).replace("\\", "/").removeprefix("./")
        if not path.endswith("/") and not is_clutter(path):
            found[path] = entry
    allowance.take(sum(entry.file_size for entry in found.values()), len(found))
    return dict(sorted(found.items()))


def unpack(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise Refused("The ZIP file has a password. Pack it again without one.")
    if entry.file_size > FILE_BYTES:
        raise Refused(f"The file is over the limit of {FILE_BYTES // limits.MEGABYTE} MB.")
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)  # with no size, a lying entry would be unpacked whole
    except NotImplementedError:
        raise Refused("The file is compressed in an unusual way. Pack it again as an ordinary ZIP.") from None
