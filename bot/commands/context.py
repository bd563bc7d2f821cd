"""What a command's handler has to work with."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.channel.access import Access
from bot.channel.rules import Rules
from bot.commands.parse import quoted
from bot.commands.table import Command, CommandCall
from bot.common.errors import Refused
from bot.common.wording import any_case, hint, one_line
from bot.messages import Conversation, Incoming
from bot.platform import Surface
from bot.reply.markdown import escape_markdown
from bot.store.channel_settings import Change, Setting
from bot.store.store import Store
from bot.tool import Tool
from bot.turn.services import Services
from bot.worker.pool import Pool

_WRITE_TRIES = 20


class DataExpired(Refused):
    pass


@dataclass
class CommandContext:
    call: CommandCall
    services: Services
    pool: Pool
    commands: Sequence[Command]
    surface: Surface
    rules: Rules = field(init=False)  # set before any handler runs

    @property
    def where(self) -> Conversation:
        return self.call.conversation

    @property
    def thread(self) -> str:
        """Empty outside any thread. A command typed as a message does not start one."""
        return "" if self.where.thread == self.call.id else self.where.thread

    @property
    def store(self) -> Store:
        return self.services.store

    async def load_rules(self) -> None:
        self.rules = await self.services.rules(self.where)

    @property
    def access(self) -> Access:
        return Access(self.services.settings, self.rules, self.surface, self.where)

    async def require_access(self) -> None:
        if notice := (await self.access.check(self.call.author, command=True)).notice:
            raise Refused(notice)

    async def is_admin(self) -> bool:
        author, told = self.call.author, self.call.platform_admin
        if await self.access.is_operators_admin(author):
            return True
        return await self.surface.is_admin(self.where, author) if told is None else told

    async def as_message(self) -> Incoming:
        """The command as a message from its author, whose name is filled in."""
        call = self.call
        message = Incoming(id=call.id, conversation=self.where, author=call.author, text="", files=call.files)
        message = message.model_copy(update={"account": self.pool.accounts.get(self.where.platform, "")})
        return message if call.author.name else await self.surface.resolve_names(message)

    def origin(self, key: str, default: str) -> str:
        """Who set the setting in force, where and when, for a reply."""
        found = self.rules.find(key)
        return escape_markdown(self.rules.origin(found)) if found else default

    def tool(self, name: str) -> Tool:
        tools = self.rules.tools
        if found := tools.get(name) or tools.get(any_case(name, tools)):
            return found
        raise Refused(f"There is no tool {quoted(name)}. {hint(name, tools)}")

    def own_settings(self, workspace: bool) -> Mapping[str, Setting]:
        """What is set at this level itself."""
        return self.rules.stored.workspace if workspace else self.rules.stored.channel

    async def change(
        self, summary: str, values: Mapping[str, Any], *, workspace: bool, blob: str = ""
    ) -> None:
        """Sets each key to its value, or unsets it for None, as one entry of the history."""
        if self.where.direct and values and not workspace:
            raise Refused("DMs follow the workspace's settings. Add `--workspace` to change those.")
        by, at = (await self.as_message()).author.label, time.time()
        after = {
            key: None if value is None else Setting(value=value, by=by, at=at, blob=blob)
            for key, value in values.items()
        }
        await self.commit(summary, after, workspace=workspace)

    async def commit(
        self,
        summary: str,
        after: Mapping[str, Setting | None],
        *,
        workspace: bool,
        undoes: Change | None = None,
    ) -> None:
        """Writes one entry of the history. If the settings changed meanwhile, it reads them and retries."""
        by = (await self.as_message()).author.label
        for _ in range(_WRITE_TRIES):
            before = {key: self.own_settings(workspace).get(key) for key in after}
            if undoes and after and before != undoes.after:
                raise Refused("That has been changed again since. `undo --workspace` takes that back.")
            change = Change(
                id=secrets.token_hex(6),
                summary=one_line(summary, 200),
                by=by,
                at=time.time(),
                channel=self.where.channel,
                workspace=workspace,
                before=before,
                after=dict(after),
                undoes=undoes.id if undoes else "",
            )
            result = await self.store.settings.apply(self.where, change, self.rules.stored.version)
            await self.load_rules()
            if result == "expired":
                raise DataExpired("That tool's data is no longer stored. Add it again with the file.")
            if result == "changed":
                if "config:retention" in change.after:
                    await self._apply_retention(change.workspace)
                if "paused" in change.after:
                    await self._resume_schedules(change.workspace)
                return
        raise Refused("Too many changes are being made at once. Please try again.")

    def place(self, workspace: bool, key: str = "") -> str:
        """Where a change holds, for a reply. Warns if this channel's own setting of `key` still wins."""
        if not workspace:
            return "in this channel"
        if key in self.rules.stored.channel:
            return "in the workspace (this channel has its own setting, which wins here)"
        return "in the workspace"

    async def rooms(self, *, workspace: bool) -> list[Conversation]:
        """Every room that may hold memory: of the workspace, or of this channel with its private threads."""
        rooms = await self.store.ledger.rooms(self.where)
        return [room for room in rooms if workspace or room.channel == self.where.channel]

    async def _resume_schedules(self, workspace: bool) -> None:
        """Where a pause still holds, the run finds that out and waits again."""
        for room in await self.rooms(workspace=workspace):
            if await self.store.schedules.resume(room):
                self.pool.wake(room)

    async def is_public(self, room: Conversation) -> bool:
        """Whether every member of the workspace can read it. False where that is unknown."""
        if room.direct or room.private:
            return False
        return await self.surface.is_public(room) or await self.store.feedback.is_public(room)

    async def _apply_retention(self, workspace: bool) -> None:
        for room in await self.rooms(workspace=workspace):
            await self.store.memory.retain(room, (await self.services.rules(room)).retention)
        await self.store.files.recount(self.where)
        await self.store.database.compact()
