"""Reads a document, or each one in a ZIP file, into blocks. Runs in a child process."""

import io
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.message import Message
from multiprocessing import Pipe
from pathlib import PurePosixPath
from zipfile import ZipFile

from bot.common.errors import Refused
from tools.files import limits
from tools.files.decoding import declared_encoding, read_text
from tools.files.delimited import read_delimited
from tools.files.documents.archive import Allowance, check_office, members, unpack
from tools.files.documents.blocks import Block, Content, as_text, table_of_cells
from tools.files.documents.kinds import READABLE, Kind, kind_of, suffix_of
from tools.files.text import counted

Found = tuple[str, Content | str]  # a file's name, and its content or why it was not read

_NOTION_ID = re.compile(r" [0-9a-f]{32}(?:_all)?$")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff]")
_NESTED_ARCHIVES = 1  # Notion packs its export twice
_SKIPPED_SHOWN = 3


def documents(data: bytes, filename: str, content_type: str) -> bytes:
    """A line of JSON for each file."""
    found = read_files(filename, data, content_type)
    return "\n".join(json.dumps(entry, ensure_ascii=False) for entry in found).encode(errors="replace")


def whole_text(filename: str, data: bytes) -> str:
    """For an attachment or a link, which is read as one text."""
    parts = []
    for name, content in read_files(filename, data):
        parts += [f"[File {name}]"] if name != filename else []
        if isinstance(content, str):
            parts.append(f"(Not read. {content})")
        else:
            parts += [*(f"({note})" for note in content.notes), as_text(content.blocks)]
    return "\n\n".join(parts)


def read_files(name: str, data: bytes, content_type: str = "") -> list[Found]:
    header = Message()
    header["Content-Type"] = content_type
    kind = kind_of(name, data, header.get_content_type())
    upload = _Upload(is_archive=kind == "archive")
    with _refusing_damage():
        if kind != "archive":
            with _time_limit():
                return [(name, upload.document(name, data, kind, header.get_content_charset()))]
        found = list(upload.archive(data))
    if all(isinstance(content, str) for _, content in found):
        reasons = [f"{path}: {reason}" for path, reason in found[:_SKIPPED_SHOWN]]
        raise Refused(
            " ".join([f"Nothing in the ZIP file could be read ({counted(len(found), 'file')}).", *reasons])
        )
    return found


class _Upload:
    """Holds the limits that all the files of one upload share."""

    def __init__(self, *, is_archive: bool) -> None:
        self._is_archive = is_archive
        self._allowance = Allowance()
        self._characters = limits.UPLOAD_CHARACTERS
        self._deadline = time.monotonic() + limits.ARCHIVE_SECONDS

    def archive(self, data: bytes, depth: int = 0) -> Iterator[Found]:
        with ZipFile(io.BytesIO(data)) as archive:
            for path, entry in members(archive, self._allowance).items():
                try:
                    if time.monotonic() > self._deadline:
                        raise Refused("The time for one ZIP file ran out. Add this in another.")
                    with _refusing_damage():
                        yield from self._member(path, unpack(archive, entry), depth)
                except Refused as reason:
                    yield path, str(reason)

    def _member(self, path: str, data: bytes, depth: int) -> Iterator[Found]:
        kind = kind_of(path, data)
        if kind is None and suffix_of(path):
            raise Refused(f"Only {READABLE} files are read.")
        if kind != "archive":
            with _time_limit():
                content = self.document(path, data, kind)
            yield path, content
        elif depth < _NESTED_ARCHIVES:
            yield from ((f"{path}/{inner}", found) for inner, found in self.archive(data, depth + 1))
        else:
            raise Refused("The ZIP file lies too deep within others. Add it by itself.")

    def document(self, name: str, data: bytes, kind: Kind | None, charset: str | None = None) -> Content:
        if not data:
            raise Refused("The file is empty.")
        if kind in ("word", "slides"):
            check_office(data, self._allowance)
        content = _read(data, kind, charset, self._is_archive)
        blocks = [block._replace(text=_INVISIBLE.sub("", block.text)) for block in content.blocks]
        blocks = [block for block in blocks if block.level or block.text.strip()]
        if not any(block.text for block in blocks):
            hint = ["It may need JavaScript or a login."] if kind == "html" else content.notes
            raise Refused(" ".join(["The file holds no text.", *hint]))
        size = sum(len(block.text) for block in blocks)
        if size > self._characters:
            limit = limits.UPLOAD_CHARACTERS // 1_000_000
            raise Refused(f"The text is over the limit of {limit} million characters for one upload.")
        self._characters -= size
        # The first of several top headings names a chapter, not the document.
        heads_all = kind == "slides" or not any(block.level == 1 for block in blocks[1:])
        opening = blocks[0].text if blocks[0].level == 1 and heads_all else ""
        title = content.title or opening or _NOTION_ID.sub("", PurePosixPath(name).stem)
        return content._replace(blocks=blocks, title=title)


def _read(data: bytes, kind: Kind | None, charset: str | None, in_archive: bool) -> Content:
    """Each reader is imported when it is needed, since their libraries are slow to load."""
    if kind == "workbook":
        raise Refused("The file is a spreadsheet. Add it as a data tool, or save it as CSV.")
    if kind == "pdf":
        from tools.files.documents.pdf import read_pdf

        return _in_fork(read_pdf, data) if sys.platform != "win32" and in_archive else read_pdf(data)
    if kind == "word":
        from tools.files.documents.word import read_word

        return read_word(data)
    if kind == "slides":
        from tools.files.documents.slides import read_slides

        return read_slides(data)
    text = read_text(data, declared_encoding(data if kind == "html" else data[:4], charset)).text
    if kind == "html":
        from tools.files.documents.html import read_html

        return read_html(text)
    if kind == "markdown":
        from tools.files.documents.markdown import read_markdown

        return read_markdown(text)
    if kind == "table":
        return Content([table_of_cells([str(cell) for cell in row] for row in read_delimited("", text).rows)])
    return Content([Block(text)])


def _in_fork(read: Callable[[bytes], Content], data: bytes) -> Content:
    """So that a crash or a hang in native code costs one file, and not the rest of its ZIP file."""
    receiver, sender = Pipe(duplex=False)
    if not (pid := os.fork()):
        try:
            os.close(1)  # the bot waits for this pipe to close
            receiver.close()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(limits.READ_SECONDS + 1)  # in case the parent is killed
            with _refusing_damage():
                sender.send(read(data))
        except Refused as reason:
            sender.send(str(reason))
        finally:
            os._exit(0)
    try:
        sender.close()
        with receiver:
            result: Content | str = receiver.recv()  # raises EOFError after a crash
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    if isinstance(result, str):
        raise Refused(result)
    return result


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except MemoryError:
        raise Refused("It needs more memory than is allowed.") from None
    except Exception:  # the libraries raise errors of every kind on a broken file
        raise Refused("The file is damaged, or is not what its name says. Save or export it again.") from None


@contextmanager
def _time_limit() -> Iterator[None]:
    """Keeps one slow file from costing the others. On Windows only the parent's clock runs."""

    def stop(*_: object) -> None:
        raise Refused(f"It took longer than the limit of {limits.READ_SECONDS} seconds, and was stopped.")

    if sys.platform == "win32":
        yield
        return
    handler = signal.signal(signal.SIGALRM, stop)
    signal.alarm(limits.READ_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler)
