"""Files that came with other messages of the thread, or stand just above it in the channel.

They are fetched when needed and never stored, so an erase hides them just as it hides those messages.
"""

import base64
import mimetypes
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.agent.prompt import Prompt
from bot.channel.rules import Rules
from bot.common.errors import Refused
from bot.common.limits import FILES_PER_MESSAGE
from bot.common.redaction import redact
from bot.common.wording import count, one_line
from bot.history import History
from bot.messages import Attachment, Exchange, FileRef, Incoming, Remark
from bot.platform import Surface
from bot.tool import ToolError
from bot.turn.files import download, slot_for, unusable, unused_name
from bot.turn.history import TOOL, read_history
from bot.turn.services import Services

_IMAGES_IN_PROMPT = 4
_WINDOW_PER_IMAGE = 4096  # tokens, so that images never take more than about half of it
_KEPT_BYTES = 1024 * 1024  # a larger file is fetched anew for each use, so that waiting turns stay small
_FILE = r"(?:file|attach\w+|doc(?:ument)?|pdf|csv|(?:spread)?sheet|image|picture|photo|screenshot|clip)s?\b"
_SPEAKS_OF_FILES = re.compile(rf"\b{_FILE}", re.IGNORECASE)
# Stricter, since "how do I file expenses?" must not read the channel.
_POINTS_AT_FILES = re.compile(
    rf"\b(?:this|that|these|those|above) {_FILE}|\b{_FILE} (?:\S+ ){{0,3}}(?:above|posted|shared|uploaded)\b",
    re.IGNORECASE,
)
_ABOVE_SECONDS = 3600


@dataclass
class ThreadFiles:
    services: Services
    surface: Surface
    incoming: Incoming
    model: str
    prompt: Prompt
    listed: dict[str, Attachment] = field(default_factory=dict)  # by name, oldest first
    _refs: dict[str, FileRef] = field(default_factory=dict)
    _kept: dict[str, bytes] = field(default_factory=dict)

    async def offer(self, remarks: Sequence[Remark]) -> list[str]:
        """Adds the remarks' latest files to the prompt. Returns a notice for each that it could not read."""
        stored, notices = self.prompt.attachments, []
        brought = {file.message_id for file in stored}
        posted = [(remark, file) for remark in remarks if remark.id not in brought for file in remark.files]
        for remark, file in posted[-FILES_PER_MESSAGE:]:
            self._list(
                unused_name(redact(file.name), {*(f.name for f in stored), *self.listed}), remark, file
            )
        for name in self._meant():
            try:
                await self.load(name)
            except ToolError as error:
                del self.listed[name]
                notices.append(unusable(name, str(error)))
        self.prompt.attachments = [*self.listed.values(), *stored]
        self.prompt.unusable_files = [*self.prompt.unusable_files, *notices]
        return notices

    async def load(self, name: str) -> bytes:
        """An image joins the prompt, since a tool's result can hold none. Raises ToolError."""
        content = self._kept.get(name) or await self._fetch(name)
        if (file := self.listed[name]).kind == "image" and name not in self.prompt.images:
            if len(self.prompt.images) >= (room := await room_for_images(self.services, self.model)):
                raise ToolError(no_room(room))
            self.prompt.add_image(name, data_url(file, content))
        return content

    def _list(self, name: str, remark: Remark, file: FileRef) -> None:
        is_image = (mimetypes.guess_type(name)[0] or "").startswith("image/")
        self._refs[name] = file
        self.listed[name] = Attachment(
            name=name,
            kind="image" if is_image else "text",
            preview=f"(from {one_line(remark.author.label, 60)}; open it with the attachment tool)",
            message_id=remark.id,
        )

    def _meant(self) -> list[str]:
        """Those that the question names or, if it speaks of a file, the latest. This saves a model call."""
        question = self.incoming.text
        if named := [name for name in self.listed if name.casefold() in question.casefold()]:
            return named
        if self.incoming.files or not _SPEAKS_OF_FILES.search(question):
            return []
        files = list(self.listed.values())
        return [file.name for file in files if file.message_id == files[-1].message_id]

    async def _fetch(self, name: str) -> bytes:
        file, message = (
            self._refs[name],
            self.incoming.model_copy(update={"id": self.listed[name].message_id}),
        )
        try:
            async with slot_for(file):
                raw = await download(self.surface, message, file)
                found, content = await self.services.toolkit.read_attachment(name, raw)
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        self.listed[name] = found.model_copy(update={"message_id": message.id})
        if len(content) <= _KEPT_BYTES:
            self._kept[name] = content
        return content


async def posted_above(
    services: Services, surface: Surface, incoming: Incoming, rules: Rules, thread: Sequence[Exchange]
) -> list[Remark]:
    """The channel's latest message with files, if the thread's first question points at one."""
    question, at = (thread[0].question, thread[0].at) if thread else (incoming.text, time.time())
    if not _POINTS_AT_FILES.search(question) or rules.verdict(rules.tools[TOOL]).mode != "on":
        return []
    history = History(incoming.conversation, at - _ABOVE_SECONDS, at)
    try:
        await read_history(services, surface, incoming, "", history)
    except Refused:
        return []
    posted = [post.remark for post in history.posts.values() if post.remark.files and not post.is_reply]
    return [max(posted, key=lambda remark: remark.at)] if posted else []


async def room_for_images(services: Services, model: str) -> int:
    return min((await services.models.get(model)).context_tokens // _WINDOW_PER_IMAGE, _IMAGES_IN_PROMPT)


def no_room(room: int) -> str:
    return f"this model has room for {count(room, 'image')} at once."


def data_url(image: Attachment, content: bytes) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(content).decode()}"
