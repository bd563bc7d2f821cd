"""Gathers what the model should know for one question: memory, the thread on the platform, and files."""

import asyncio
import base64
import itertools
import logging
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.agent.prompt import Prompt, clock, said, system_prompt
from bot.common.errors import Refused
from bot.common.limits import FILE_BYTES, FILES_PER_MESSAGE
from bot.common.redaction import redact
from bot.common.wording import count, one_line
from bot.messages import Attachment, Exchange, FileRef, Incoming, Remark
from bot.platform import Surface, SurfaceError
from bot.reply.markdown import inline_code
from bot.store.memory import Keepsakes, Recollection
from bot.tool import ToolError
from bot.turn.turn import Sitting

log = logging.getLogger(__name__)

_IMAGES_IN_PROMPT = 4
_WINDOW_PER_IMAGE = 4096  # tokens, so that images never take more than about half of it
_READ_TRIES = 3


@dataclass(frozen=True)
class Briefing:
    prompt: Prompt
    attachments: Sequence[Attachment]
    unsummarised: int


async def brief(sitting: Sitting, surface: Surface, accepted_ms: int) -> Briefing:
    incoming, rules, state = sitting.incoming, sitting.rules, sitting.state
    if not state.transcripts:  # else the files were dealt with before the turn was interrupted
        state.notices = await _store_files(sitting, surface, accepted_ms)
    memory, remarks = await asyncio.gather(
        sitting.services.store.memory.recall(incoming.conversation, incoming.text, rules.retention),
        _read_thread(sitting, surface),
    )
    state.recalled_ms = state.recalled_ms or memory.at_ms
    images, left_out = await _images(sitting, memory.attachments)
    attached = " ".join(f"[attached {one_line(file.name, 100)}]" for file in incoming.files)
    prompt = Prompt(
        system=system_prompt(rules.instructions),
        question=said(
            incoming.author.label, f"{incoming.text} {attached}".strip() or "(a mention with no text)"
        ),
        clock=clock(rules.timezone),
        dialogue=_dialogue(memory, remarks),
        notes=memory.notes,
        summary=memory.summary,
        recent=memory.recent,
        related=memory.related,
        attachments=memory.attachments,
        unusable_files=tuple(dict.fromkeys([*state.notices, *left_out])),
        images=images,
    )
    return Briefing(prompt, memory.attachments, memory.unsummarised)


def _dialogue(memory: Recollection, remarks: Sequence[Remark]) -> list[Exchange | Remark]:
    answered = {exchange.message_id for exchange in memory.thread}
    others = [
        remark.model_copy(update={"text": redact(remark.text)})
        for remark in remarks
        if remark.id not in answered and not memory.was_erased(remark)
    ]
    entries: list[Exchange | Remark] = [*memory.thread, *others]
    return sorted(entries, key=lambda entry: entry.at)


async def _read_thread(sitting: Sitting, surface: Surface) -> list[Remark]:
    for tries_left in reversed(range(_READ_TRIES)):
        try:
            return await surface.read_thread(sitting.incoming)
        except SurfaceError as error:
            wait = error.retry_after or 0.2
            if error.fault != "retry" or wait > 2 or not tries_left:
                log.warning("could not read the thread: %s", error)
                break
            await asyncio.sleep(wait)
    sitting.state.notices.append("I couldn't read this thread, so I know only what was said to me in it.")
    return []


async def _store_files(sitting: Sitting, surface: Surface, accepted_ms: int) -> list[str]:
    """Returns a notice for each file that cannot be used."""
    incoming, services = sitting.incoming, sitting.services
    if not incoming.files:
        return []
    earlier = (
        await services.store.memory.recall(incoming.conversation, "", sitting.rules.retention)
    ).attachments
    taken = {attachment.name for attachment in earlier if attachment.message_id != incoming.id}
    notices = []
    for number, file in enumerate(incoming.files):
        try:
            if number >= FILES_PER_MESSAGE:
                raise Refused(f"one message can bring at most {FILES_PER_MESSAGE} files")
            content = await download(surface, incoming, file)
            attachment, content = await services.toolkit.read_attachment(redact(file.name), content)
        except (Refused, ToolError) as error:
            notices.append(f"I couldn't use {inline_code(one_line(file.name, 100))}: {error}")
            continue
        name = _unused_name(attachment.name, taken)
        taken.add(name)
        attachment = attachment.model_copy(update={"name": name, "message_id": incoming.id})
        keepsakes = Keepsakes(incoming, accepted_ms, sitting.rules.retention)
        keepsakes.add_attachment(number, attachment, content)
        await services.store.memory.keep(incoming.conversation, keepsakes)
    return notices


def _unused_name(name: str, taken: Container[str]) -> str:
    """Every pasted screenshot is called image.png."""
    path = PurePosixPath(name)
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


async def download(surface: Surface, incoming: Incoming, file: FileRef) -> bytes:
    """Raises Refused, with the reason."""
    if file.size > FILE_BYTES:
        raise Refused(f"it is larger than the limit of {FILE_BYTES // 2**20} MB.")
    for _ in range(_READ_TRIES):
        try:
            return await surface.download(incoming, file, FILE_BYTES)
        except SurfaceError as error:
            log.warning("could not download a file: %s", error)
            await asyncio.sleep(min(error.retry_after or 0.2, 2))
    raise Refused("the download failed. Please attach it again.")


async def _images(sitting: Sitting, attachments: Sequence[Attachment]) -> tuple[dict[str, str], list[str]]:
    """The thread's latest images, as many as the model has room for, and a line on each of the others."""
    files = [file for file in attachments if file.kind == "image"]
    if not files:
        return {}, []
    window = (await sitting.services.models.get(sitting.rules.model)).context_tokens
    room = min(window // _WINDOW_PER_IMAGE, _IMAGES_IN_PROMPT)
    images, left_out = {}, []
    for age, image in zip(reversed(range(len(files))), files, strict=True):
        if age >= room:
            name = inline_code(one_line(image.name, 100))
            left_out.append(f"I couldn't use {name}: this model has room for {count(room, 'image')} at once.")
            if image.message_id == sitting.incoming.id:
                sitting.state.notices.append(left_out[-1])
            continue
        with suppress(ToolError):  # erased a moment ago
            content = await sitting.load_attachment(image.name)
            images[image.name] = f"data:{image.media_type};base64,{base64.b64encode(content).decode()}"
    return images, left_out
