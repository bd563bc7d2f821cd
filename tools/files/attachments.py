"""Reads a file that came with a question."""

import asyncio
import re

from bot.common.redaction import redact
from bot.messages import Attachment
from bot.tool import ToolError
from tools.files import limits, preview
from tools.files.contents import Contents, pack
from tools.files.isolation import check_size, run_isolated
from tools.files.pdf import read_pdf
from tools.files.storing import prepare

_IMAGES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_IMAGE_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".heic",
    ".heif",
    ".avif",
    ".bmp",
    ".tif",
    ".tiff",
)


async def read_attachment(filename: str, data: bytes) -> tuple[Attachment, bytes]:
    """The file as understood, and the blob to store. Raises ToolError with the reason."""
    check_size(data)
    for media_type, signature in _IMAGES.items():
        if signature.match(data):
            if len(data) > limits.IMAGE_BYTES:
                raise ToolError(f"The image is over the limit of {limits.IMAGE_BYTES // limits.MEGABYTE} MB.")
            return Attachment(name=filename, kind="image", media_type=media_type), data
    if filename.lower().endswith(_IMAGE_SUFFIXES):
        raise ToolError("The file is not a PNG, JPEG, GIF or WebP image. Save it as one of those.")
    if data.startswith(b"%PDF-") or filename.lower().endswith(".pdf"):
        text = await read_pdf(data)
        contents = Contents(text=await asyncio.to_thread(redact, text))
    else:
        parsed = await run_isolated(
            "tools.files.parse:attachment", data, seconds=limits.READ_SECONDS, filename=filename
        )
        contents = await asyncio.to_thread(prepare, parsed)
    return await asyncio.to_thread(_finish, filename, contents)


def _finish(filename: str, contents: Contents) -> tuple[Attachment, bytes]:
    found = Attachment(
        name=filename, kind="data" if contents.tables else "text", preview=preview.for_model(contents)
    )
    return found, pack(contents)
