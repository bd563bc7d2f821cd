"""Reads a file in a child process, masks the secrets in it, and makes it ready to store."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from bot.common.documents import Document, Reading, Skipped
from bot.common.fair_queue import READERS
from bot.common.limits import FILE_BYTES
from bot.common.redaction import redact
from bot.common.threads import checkpoint, in_thread
from bot.messages import Attachment
from bot.tool import ToolError
from tools.files import limits, preview
from tools.files.contents import Contents, deserialize, pack, to_json
from tools.files.documents.blocks import Block
from tools.files.documents.kinds import ZIP
from tools.files.documents.splitter import split
from tools.files.isolation import run_isolated
from tools.files.markdown import shorten
from tools.files.names import assign_names, shape

_IMAGES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_IMAGE_SUFFIX = re.compile(r"\.(?:png|jpe?g|gif|webp|hei[cf]|avif|bmp|tiff?)$", re.IGNORECASE)
_DOCUMENTS = "documents.parse:documents"
_TITLE_CHARACTERS = 200
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


class Dataset(NamedTuple):
    blob: bytes  # to store; see tools.files.contents
    preview: str  # Markdown for the admin
    shape: str  # table and column names, for the tool's description
    encoding: str


async def read_dataset(filename: str, data: bytes, **options: str | None) -> Dataset:
    """Takes the fields of `columns.Options`. Raises ToolError for a file that is ambiguous or bad."""
    parsed = await _parse("parse:dataset", data, filename=filename, **options)

    def finish() -> Dataset:
        contents = _without_secrets(parsed)
        return Dataset(pack(contents), preview.for_admin(contents), shape(contents), contents.encoding)

    return await in_thread(finish)


async def read_attachment(filename: str, data: bytes) -> tuple[Attachment, bytes]:
    """The file as understood, and the blob to store. Raises ToolError with the reason."""
    if _image_type(data):
        image = await run_isolated("tools.files.images:shrink", data, seconds=limits.READ_SECONDS)
        return Attachment(name=filename, kind="image", media_type=_image_type(image)), image
    if data and _IMAGE_SUFFIX.search(filename):
        raise ToolError("The file is not a PNG, JPEG, GIF or WebP image. Save it as one of those.")
    parsed = await _parse("parse:attachment", data, filename=filename)

    def finish() -> tuple[Attachment, bytes]:
        contents = _without_secrets(parsed)
        shown = preview.for_model(contents)
        found = Attachment(name=filename, kind="data" if contents.tables else "text", preview=shown)
        return found, pack(contents)

    return await in_thread(finish)


async def read_as_text(filename: str, data: bytes) -> str:
    """A PDF, DOCX, PPTX or ZIP file's text. Raises ToolError for an encrypted, scanned or broken file."""
    return (await _parse("parse:document", data, filename=filename)).decode()


async def read_documents(name: str, data: bytes, *, content_type: str = "") -> Reading:
    """A document, or those in a ZIP file. Raises ToolError with the reason if none can be read."""
    parsed = await _parse(_DOCUMENTS, data, filename=name, content_type=content_type)
    return await in_thread(_split_documents, parsed)


def _split_documents(parsed: bytes) -> Reading:
    """Secrets are masked first, since a cut could leave half of one in each passage."""
    reading = Reading([], [])
    for line in parsed.split(b"\n"):
        checkpoint()
        name, content = json.loads(line)
        if isinstance(content, str):
            reading.skipped.append(Skipped(redact(name), redact(content)))
            continue
        blocks, title, pages, notes = content
        passages = split(Block(redact(text), level, redact(header), at) for text, level, header, at in blocks)
        title = shorten(redact(title), _TITLE_CHARACTERS)
        reading.documents.append(Document(redact(name), title, passages, pages, tuple(notes)))
    return reading


def _image_type(data: bytes) -> str:
    return next((media_type for media_type, signature in _IMAGES.items() if signature.match(data)), "")


async def _parse(function: str, data: bytes, **options: object) -> bytes:
    if not data:
        raise ToolError("The file is empty.")
    if len(data) > FILE_BYTES:
        raise ToolError(f"The file is over the limit of {FILE_BYTES // limits.MEGABYTE} MB.")
    many = function == _DOCUMENTS and data.startswith(ZIP)
    seconds = limits.READ_SECONDS + (limits.ARCHIVE_SECONDS if many else 0)
    return await run_isolated(f"tools.files.{function}", data, seconds=seconds, queue=READERS, **options)


def _without_secrets(parsed: bytes) -> Contents:
    contents = deserialize(parsed)
    contents.notes = [redact(note) for note in contents.notes]
    contents.text = redact(_redact_json(contents.text) if contents.tables else contents.text)
    contents.document = _redact_json(contents.document)
    for table in contents.tables:
        table.label = redact(table.label)
        table.batches = [_redact_json(batch) for batch in table.batches]
        for column in table.columns:
            column.label, column.unit, column.warning = map(
                redact, (column.label, column.unit, column.warning)
            )
    assign_names(contents)  # only now, since a name would keep a secret in another spelling
    return contents


def _redact_json(text: str) -> str:
    if "\\" not in text and redact(text) == text:  # an escape could hide a secret
        return text
    return _JSON_STRING.sub(_redact_string, text)


def _redact_string(match: re.Match[str]) -> str:
    if "\\" in match[0]:
        with suppress(ValueError):  # a quoted value of a short CSV file need not be JSON
            if (safe := redact(text := json.loads(match[0]))) != text:
                return to_json(safe)
    return redact(match[0])
