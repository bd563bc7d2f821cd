"""Gathers what the model should know for one question: memory, the thread on the platform, and files."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.agent.prompt import SCHEDULED_EARLIER, Prompt, clock, said, system_prompt
from bot.agent.state import TurnState
from bot.channel.access import roster
from bot.channel.rules import Rules
from bot.common.redaction import clean, redact
from bot.common.wording import one_line
from bot.messages import Attachment, Exchange, Incoming, Note, Remark
from bot.platform import Surface, SurfaceError, is_passing
from bot.reply.silence import MAY_DECLINE, MAY_KEEP_OUT
from bot.store.memory import Recollection
from bot.turn.files import READS, store_files, unusable
from bot.turn.services import Services
from bot.turn.thread_files import ThreadFiles, data_url, no_room, posted_above, room_for_images

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PromptBuilder:
    services: Services
    surface: Surface
    incoming: Incoming
    rules: Rules
    state: TurnState  # gains a notice for whatever could not be read
    zone: str = ""  # the asker's

    async def build(self, began_ms: int) -> tuple[Prompt, Recollection, ThreadFiles]:
        incoming, state = self.incoming, self.state
        if not state.transcripts:  # a resumed turn has stored its files already
            retention = self.rules.retention
            state.notices = await store_files(self.services, self.surface, incoming, began_ms, retention)
        (memory, related), remarks = await asyncio.gather(self._recall(incoming.text), self._read_thread())
        if blocked := {subject.id for subject in roster(self.rules, "block")} - {incoming.author.id}:
            memory = _without(memory, blocked)
            remarks = [remark for remark in remarks if remark.author.id not in blocked]
        state.recalled_ms = state.recalled_ms or memory.at_ms
        images, left_out = await self._images(memory.attachments)
        answered = {exchange.message_id for exchange in memory.thread}
        remarks = [remark for remark in remarks if not memory.was_erased(remark)]
        others = [remark for remark in remarks if remark.id not in answered]
        question = _with_files(incoming) or "(a mention with no text)"
        tools = [grant.tool for grant in self.rules.policy().grants.values()]
        prompt = Prompt(
            system=system_prompt(self.rules.profile.instructions, self.rules.instructions, tools),
            question=said(incoming.author.label, question),
            clock=clock(self.rules.timezone, self.zone),
            preface=_preface(incoming),
            dialogue=_dialogue(memory.thread, others, {r.id: r for r in remarks if r.edited}),
            notes=memory.notes,
            summary=memory.summary,
            recent=memory.recent,
            related=related,
            timezone=self.rules.timezone,
            attachments=memory.attachments,
            unusable_files=tuple(dict.fromkeys([*state.notices, *left_out])),
            images=images,
        )
        state.heard_others |= any(entry.author.id != incoming.author.id for entry in prompt.dialogue)
        files = ThreadFiles(self.services, self.surface, incoming, self.rules.model, prompt)
        if not (incoming.files or memory.attachments or any(remark.files for remark in others)):
            others = await posted_above(self.services, self.surface, incoming, self.rules, memory.thread)
        state.notices += await files.offer(others)
        return prompt, memory, files

    async def _recall(self, question: str) -> tuple[Recollection, list[Exchange | Note]]:
        where = self.incoming.conversation
        memory = await self.services.store.memory.recall(where, self.rules.retention)
        return memory, await self.services.memory_search(where, self.rules).related(question, memory)

    async def _read_thread(self) -> list[Remark]:
        if self.incoming.scheduled:
            return []
        try:
            return await READS.call(lambda: self.surface.read_thread(self.incoming), is_passing)
        except SurfaceError as error:
            log.warning("could not read the thread: %s", error)
        self.state.notices.append("I couldn't read this thread, so I know only what was said to me in it.")
        return []

    async def _images(self, attachments: Sequence[Attachment]) -> tuple[dict[str, str], list[str]]:
        """The thread's latest images, as many as the model has room for, and a line on each of the others."""
        files = [file for file in attachments if file.kind == "image"]
        if not files:
            return {}, []
        memory, where = self.services.store.memory, self.incoming.conversation
        room = await room_for_images(self.services, self.rules.model)
        images, left_out = {}, []
        for age, image in zip(reversed(range(len(files))), files, strict=True):
            if age >= room:
                left_out.append(unusable(image.name, no_room(room)))
                if image.message_id == self.incoming.id:
                    self.state.notices.append(left_out[-1])
            elif content := await memory.attachment_content(where, image.name, self.rules.retention):
                images[image.name] = data_url(image, content)
        return images, left_out


async def complete(services: Services, surface: Surface, incoming: Incoming) -> Incoming:
    """The message as it now stands, with whatever its event left out."""

    async def attempt() -> Incoming:
        later = services.later_copies.get(incoming.ref, incoming)
        parts = {"text": later.text, "files": later.files, "partial": later.partial}
        return await surface.complete(incoming.model_copy(update=parts))

    try:
        whole = await READS.call(attempt, is_passing)
    except SurfaceError as error:
        log.warning("could not read the message again: %s", error)
        return incoming
    return whole.model_copy(update={"text": clean(whole.text)})


async def asker_zone(surface: Surface, incoming: Incoming, rules: Rules) -> str:
    """A run's is its schedule's. Else the asker's where the platform gives one, or the channel's."""
    if incoming.scheduled:
        return incoming.scheduled.zone
    return await surface.timezone_of(incoming.conversation, incoming.author) or rules.timezone


def _preface(incoming: Incoming) -> str:
    if incoming.addressed:
        return SCHEDULED_EARLIER if incoming.scheduled else ""
    return MAY_KEEP_OUT if incoming.overheard else MAY_DECLINE


def _without(memory: Recollection, people: set[str]) -> Recollection:
    return replace(
        memory,
        thread=[entry for entry in memory.thread if entry.author.id not in people],
        recent=[entry for entry in memory.recent if entry.author.id not in people],
        notes=[entry for entry in memory.notes if entry.author.id not in people],
        attachments=[file for file in memory.attachments if file.author_id not in people],
    )


def _dialogue(
    exchanges: Sequence[Exchange], remarks: Sequence[Remark], edits: Mapping[str, Remark]
) -> list[Exchange | Remark]:
    entries: list[Exchange | Remark] = [r.model_copy(update={"text": _with_files(r)}) for r in remarks]
    for exchange in exchanges:
        if edit := edits.get(exchange.message_id):
            exchange = exchange.model_copy(update={"question": f"{_with_files(edit)} [edited]"})
        entries.append(exchange)
    return sorted(entries, key=lambda entry: entry.at)


def _with_files(message: Incoming | Remark) -> str:
    marks = (f"[attached {one_line(file.name, 100)}]" for file in message.files)
    return redact(" ".join([message.text, *marks]).strip())
