"""A core that only records, for tests of what the adapter hands it and does for it."""

import asyncio
import contextlib
from typing import Literal

from pydantic import Field

from adapters.discord.adapter import DiscordAdapter
from adapters.discord.settings import DiscordSettings
from bot.commands.table import Arguments, Command
from bot.common.errors import StoreUnavailable
from bot.platform import CommandReply
from tests.fakes.platform import eventually


class ToolArguments(Arguments):
    workspace: bool = Field(False, description="Everywhere")
    name: str = Field(description="A tool", json_schema_extra={"suggest": "tools"})


class BudgetArguments(Arguments):
    amount: str = Field(description="How much")
    period: Literal["day", "month"] = Field("day", description="For how long")


COMMANDS = (
    Command("status", "What works here", Arguments, None),
    Command("tools enable", "Switches a tool on", ToolArguments, None, admin=True),
    Command("budget set", "Sets a budget", BudgetArguments, None, admin=True),
    Command("data add", "Adds a file", ToolArguments, None, takes_file=True),
    Command("approve", "Approves a call", Arguments, None, hidden=True),
)


def settings_for(fake, **overrides):
    return DiscordSettings.model_validate(fake.env() | overrides)


class RecordingCore:
    def __init__(self):
        self.commands = COMMANDS
        self.surface = None
        self.received = []
        self.addressed = {}
        self.calls = []
        self.reply = CommandReply("Done as asked.")
        self.suggestions = []
        self.unserved = set()
        self.down = False
        self.refused = 0
        self.delays = []  # of the next calls of receive
        self.login_wait = 0
        self.login_requests = 0
        self._claimed = set()

    def attach(self, surface, account):
        self.surface = surface

    def serves(self, workspace):
        return workspace not in self.unserved

    async def receive(self, incoming, *, addressed):
        if self.delays:
            await asyncio.sleep(self.delays.pop(0))
        self._need_redis()
        self.received.append(incoming)
        self.addressed[incoming.id] = addressed

    async def hear(self, where, speaker):
        pass

    async def first_delivery(self, call_id):
        self._need_redis()
        is_first = call_id not in self._claimed
        self._claimed.add(call_id)
        return is_first

    async def command(self, call):
        self.calls.append(call)
        return self.reply

    async def suggest(self, call, argument):
        return [value for value in self.suggestions if value.startswith(call.arguments[argument])]

    async def throttle(self, name, *, per_second, burst):
        self.login_requests += 1
        self._need_redis()
        return self.login_wait

    async def incoming(self, sent):
        return await eventually(lambda: next((i for i in self.received if i.id == sent.id), None))

    def _need_redis(self):
        if self.down:
            self.refused += 1
            raise StoreUnavailable("down")


@contextlib.asynccontextmanager
async def listening(fake, core, *, wait=True, **settings):
    adapter = DiscordAdapter(settings_for(fake, **settings), core)
    await adapter.open()
    task = asyncio.create_task(adapter.listen())
    try:
        if wait:
            await eventually(lambda: adapter.ready or task.done(), what="readiness")
        yield adapter
    finally:
        task.cancel()
        try:
            with contextlib.suppress(asyncio.CancelledError):
                await task
        finally:
            await adapter.close()
