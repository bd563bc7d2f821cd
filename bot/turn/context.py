"""Gathers what the model should know for one question: memory, the thread on the platform, and files."""

import asyncio
import base64
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from bot.agent.prompt import Prompt, clock, said, system_prompt
from bot.agent.state import TurnState
from bot.channel.rules import Rules
from bot.common.redaction import redact
from bot.common.wording import count, one_line
from bot.messages import Attachment, Exchange, Incoming, Remark
from bot.platform import Surface, SurfaceError, is_passing
from bot.reply.silence import MAY_DECLINE
from bot.store.memory import Recollection
from bot.turn.files import READS, store_files, unusable
from bot.turn.services import Services

log = logging.getLogger(__name__)

_IMAGES_IN_PROMPT = 4
_WINDOW_PER_IMAGE = 4096  # tokens, so that images never take more than about half of it


@dataclass(frozen=True)
class PromptBuilder:
    services: Services
    surface: Surface
    incoming: Incoming
    rules: Rules
    state: TurnState  # gains a notice for whatever could not be read

    async def build(self, began_ms: int) -> tuple[Prompt, Recollection]:
        incoming, state = self.incoming, self.state
        if not state.transcripts:  # a resumed turn has stored its files already
            retention = self.rules.retention
            state.notices = await store_files(self.services, self.surface, incoming, began_ms, retention)
        memory, remarks = await asyncio.gather(self._recall(incoming.text), self._read_thread())
        state.recalled_ms = state.recalled_ms or memory.at_ms
        images, left_out = await self._images(memory.attachments)
        attached = " ".join(f"[attached {one_line(file.name, 100)}]" for file in incoming.files)
        question = f"{incoming.text} {attached}".strip() or "(a mention with no text)"
        prompt = Prompt(
            system=system_prompt(self.rules.profile, self.rules.instructions),
            question=said(incoming.author.label, question),
            clock=clock(self.rules.timezone),
            preface="" if incoming.addressed else MAY_DECLINE,
            dialogue=_dialogue(memory, remarks),
            notes=memory.notes,
            summary=memory.summary,
            recent=memory.recent,
            related=memory.related,
            attachments=memory.attachments,
            unusable_files=tuple(dict.fromkeys([*state.notices, *left_out])),
            images=images,
        )
        return prompt, memory

    async def _recall(self, question: str) -> Recollection:
        return await self.services.store.memory.recall(
            self.incoming.conversation, question, self.rules.retention
        )

    async def _read_thread(self) -> list[Remark]:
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
        window = (await self.services.models.get(self.rules.model)).context_tokens
        room = min(window // _WINDOW_PER_IMAGE, _IMAGES_IN_PROMPT)
        images, left_out = {}, []
        for age, image in zip(reversed(range(len(files))), files, strict=True):
            if age >= room:
                left_out.append(
                    unusable(image.name, f"this model has room for {count(room, 'image')} at once.")
                )
                if image.message_id == self.incoming.id:
                    self.state.notices.append(left_out[-1])
            elif content := await memory.attachment_content(where, image.name, self.rules.retention):
                images[image.name] = f"data:{image.media_type};base64,{base64.b64encode(content).decode()}"
        return images, left_out


def _dialogue(memory: Recollection, remarks: Sequence[Remark]) -> list[Exchange | Remark]:
    answered = {exchange.message_id for exchange in memory.thread}
    others = [
        remark.model_copy(update={"text": redact(remark.text)})
        for remark in remarks
        if remark.id not in answered and not memory.was_erased(remark)
    ]
    entries: list[Exchange | Remark] = [*memory.thread, *others]
    return sorted(entries, key=lambda entry: entry.at)
