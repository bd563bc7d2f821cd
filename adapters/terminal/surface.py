"""The terminal as a Surface. It has one reader, no thread to look back on, and files on the local disk."""

import asyncio
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes

from adapters.terminal.output import save
from adapters.terminal.screen import PlainScreen, SilentScreen
from bot.channel.rules import TERMINAL
from bot.common.errors import Refused
from bot.common.wording import one_line
from bot.messages import Address, Conversation, File, FileRef, Incoming, Person, Source
from bot.platform import CommandReply, Page, Style, Surface


def _footer(note: str, sources: Sequence[Source]) -> str:
    lines = [note, *(f"{one_line(source.title, 100)}: {source.url}".removesuffix(": ") for source in sources)]
    return "\n".join(f"· {line}" for line in lines if line)


class TerminalSurface(Surface):
    platform = TERMINAL
    style = Style(limit=sys.maxsize, measure=len, prepare=str, footer=_footer, draft_interval=0.1)

    def __init__(self, screen: PlainScreen) -> None:
        self.screen = screen
        self.prompting = False  # a draft would draw over the prompt

    async def post(self, to: Address, page: Page, key: str) -> str:
        if page.final:
            self.screen.show(page.text, page.footer)
        elif not self.prompting:
            self.screen.draft(page.text, page.footer)
        return key

    async def edit(self, to: Address, message_id: str, page: Page, key: str) -> None:
        await self.post(to, page, key)

    async def delete(self, to: Address, message_id: str) -> None:
        self.screen.clear_draft()

    async def is_public(self, conversation: Conversation) -> bool:
        return True  # whoever has the terminal can open any of its channels

    async def find(self, to: Address, key: str, since: float, known: Collection[str]) -> str | None:
        return None

    async def upload(self, to: Address, file: File, key: str, since: float | None) -> None:
        if isinstance(self.screen, SilentScreen):  # `--json` saves them itself
            return
        try:
            self.screen.show("", f"· Saved as {await asyncio.to_thread(save, file)}")
        except OSError as error:
            self.screen.show("", f"· Could not save {file.name}: {error.strerror}")

    async def download(self, incoming: Incoming, file: FileRef, max_bytes: int) -> bytes:
        try:
            content = await asyncio.to_thread(
                _read, Path(os.fsdecode(unquote_to_bytes(file.id))), max_bytes + 1
            )
        except OSError as error:
            raise Refused(f"{error.strerror}.") from None
        if len(content) > max_bytes:
            raise Refused(f"it is larger than the limit of {max_bytes // 2**20} MB.")
        return content

    async def is_admin(self, conversation: Conversation, person: Person) -> bool:
        return True

    async def tell(self, to: Incoming, reply: CommandReply) -> None:
        is_trace = len(reply.files) == 1 and reply.files[0].name.endswith(".json") and not reply.outcome
        if is_trace:  # printed, so that it can be piped
            self.screen.show("", reply.files[0].content.decode())
            return
        self.screen.show(reply.text)
        for file in reply.files:
            await self.upload(to.address, file, "", None)


def _read(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        return file.read(most)
