"""The backup file: a gzip stream of a header, pieces of keys, and an end mark. Everything here blocks."""

import gzip
import os
import re
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from bot.common.errors import SettingsError
from bot.store.store import FORMAT_VERSION

_VERSION = 1
_NAME = b"threadhand backup "
_HEADER = re.compile(rb"(\d+) (\d+) (\d+)\n")
_LENGTH = struct.Struct(">I")
_LONGEST_WORD = 512 * 1024 * 1024  # Redis's own limit
_TYPES = ("string", "hash", "list", "set", "zset", "stream", "none")
_DAMAGE = (EOFError, ValueError, struct.error, zlib.error, gzip.BadGzipFile)


class Piece(NamedTuple):
    """Part of a key. lua/backup/read.lua says what its values are."""

    key: str
    type: str  # "none" for a key that went while it was being read
    first: bool  # it replaces what earlier pieces held
    expires_ms: int  # since the epoch, or -1 for never
    values: Sequence[bytes]


@dataclass(frozen=True)
class ArchiveWriter:
    _stream: gzip.GzipFile

    def write(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            head = (piece.key, piece.type, int(piece.first), piece.expires_ms)
            words = [*(str(word).encode() for word in head), *piece.values]
            self._stream.write(
                b"".join([_LENGTH.pack(len(words)), *(_LENGTH.pack(len(w)) + w for w in words)])
            )


@contextmanager
def creating(path: Path, taken_ms: int) -> Iterator[ArchiveWriter]:
    """The file gets its name only once it is whole and on disk. Only its owner can read it."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_backup(path))):
        raise SettingsError(f"{path} exists and is no backup, so it is left alone. Give another file name.")
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as stream:
                stream.write(b"%s%d %d %d\n" % (_NAME, _VERSION, FORMAT_VERSION, taken_ms))
                yield ArchiveWriter(stream)
                stream.write(_LENGTH.pack(0))
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


class ArchiveReader:
    """Reads the whole file as it is made, and raises SettingsError unless all of it can be restored."""

    taken_ms: int

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        for _ in self.pieces():
            pass

    def pieces(self) -> Iterator[Piece]:
        self._file.seek(0)
        with gzip.GzipFile(fileobj=self._file, mode="rb") as stream:
            if not _has_name(stream):
                raise SettingsError(f"{self._file.name} is not a file that `threadhand backup` wrote.")
            try:
                self._read_header(stream)
                while count := _read_length(stream):
                    yield _piece([stream.read(_read_length(stream)) for _ in range(count)])
                if stream.read(1):  # reading to the end checks gzip's checksum
                    raise ValueError
            except _DAMAGE:
                raise SettingsError(f"{self._file.name} is damaged or cut short. Use another copy.") from None

    def _read_header(self, stream: gzip.GzipFile) -> None:
        if not (header := _HEADER.fullmatch(stream.readline(100))):
            raise ValueError
        version, data_version, self.taken_ms = map(int, header.groups())
        if version > _VERSION or data_version > FORMAT_VERSION:
            raise SettingsError(f"{self._file.name} was written by a newer Threadhand. Upgrade this one.")


def _piece(words: Sequence[bytes]) -> Piece:
    key, kind, first, expires_ms, *values = words
    if not key.startswith(b"th:") or kind.decode() not in _TYPES:
        raise ValueError
    return Piece(key.decode(), kind.decode(), bool(int(first)), int(expires_ms), values)


def _read_length(stream: gzip.GzipFile) -> int:
    length: int = _LENGTH.unpack(stream.read(_LENGTH.size))[0]
    if length > _LONGEST_WORD:
        raise ValueError
    return length


def _is_backup(path: Path) -> bool:
    with gzip.GzipFile(path) as stream:
        return _has_name(stream)


def _has_name(stream: gzip.GzipFile) -> bool:
    try:
        return stream.read(len(_NAME)) == _NAME
    except _DAMAGE:
        return False
