"""Downloads the files that come with a message, and stores them as they were understood."""

import itertools
import logging
from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

from bot.common.errors import Refused
from bot.common.fair_queue import FILES
from bot.common.limits import FILE_BYTES, FILES_PER_MESSAGE
from bot.common.redaction import redact
from bot.common.retry import Retry
from bot.common.wording import one_line
from bot.messages import FileRef, Incoming
from bot.platform import Surface, SurfaceError, is_passing
from bot.reply.markdown import inline_code
from bot.store.memory import MemoryWrite
from bot.tool import ToolError
from bot.turn.services import Services

log = logging.getLogger(__name__)

READS = Retry(first=0.2, tries=3, seconds=3)  # short, since somebody is waiting


async def store_files(
    services: Services, surface: Surface, incoming: Incoming, began_ms: int, retention: float
) -> list[str]:
    """Returns a notice for each file that cannot be used."""
    if not incoming.files:
        return []
    memory, where, notices = services.store.memory, incoming.conversation, []
    earlier = (await memory.recall(where, retention)).attachments
    taken = {file.name for file in earlier if file.message_id != incoming.id}

    async def store(number: int, file: FileRef) -> None:
        attachment, content = await services.toolkit.read_attachment(
            redact(file.name), await download(surface, incoming, file)
        )
        name = unused_name(attachment.name, taken)
        origin = {"message_id": incoming.id, "author_id": incoming.author.id}
        attachment = attachment.model_copy(update={"name": name, **origin})
        write = MemoryWrite(incoming, began_ms, retention)
        key, expires_ms = (
            write.add_attachment(number, attachment, content),
            began_ms + round(retention * 1000),
        )
        async with services.store.files.reserve(
            services.settings, where, key, len(content), owner=incoming.author, expires_ms=expires_ms
        ):
            await memory.keep(where, write)
        taken.add(name)

    for number, file in enumerate(incoming.files):
        try:
            if number >= FILES_PER_MESSAGE:
                raise Refused(f"one message can bring at most {FILES_PER_MESSAGE} files")
            async with slot_for(file):
                await store(number, file)
        except (Refused, ToolError) as error:
            notices.append(unusable(file.name, str(error)))
    return notices


@asynccontextmanager
async def slot_for(file: FileRef) -> AsyncIterator[None]:
    """To hold from before a download until the file is stored. A file that is too large does not wait."""
    if file.size > FILE_BYTES:
        raise Refused(f"it is larger than the limit of {FILE_BYTES // 2**20} MB.")
    async with FILES.slot():
        yield


async def download(surface: Surface, incoming: Incoming, file: FileRef) -> bytes:
    """Raises Refused, with the reason."""
    try:
        async with slot_for(file):
            return await READS.call(lambda: surface.download(incoming, file, FILE_BYTES), is_passing)
    except SurfaceError as error:
        log.warning("could not download a file: %s", error)
        raise Refused("the download failed. Please attach it again.") from None


def unusable(name: str, reason: str) -> str:
    return f"I couldn't use {inline_code(one_line(name, 100))}: {reason}"


def unused_name(name: str, taken: Container[str]) -> str:
    """Every pasted screenshot is called image.png."""
    path = PurePosixPath(name)
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)
