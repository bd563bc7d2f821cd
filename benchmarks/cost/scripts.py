"""The longest that one script holds Redis, with a channel's memory and inbox at their limits."""

import random
import time
from collections.abc import AsyncIterator, Awaitable
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.terminal.screen import SilentScreen
from adapters.terminal.surface import TerminalSurface
from benchmarks.cost.figures import Figure, at_most, scaled
from bot.channel.rules import TERMINAL
from bot.cli.environment import settings_from
from bot.cli.wiring import open_core
from bot.commands.table import CommandCall
from bot.core import Core
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.store import keys
from bot.store.memory import MemoryWrite
from tests.fakes.redis_servers import RedisServer
from tests.harness import environment

_EXCHANGES = 10_000
_WORDS = 300  # in each question, all different
_PEOPLE = 500
_WHERE = Conversation(platform=TERMINAL, workspace="T1", channel="C1")
_COMMANDS = ("status", "memory show", "usage", "forget me", "config set retention 1 hour", "memory clear")


async def measure(size: float) -> AsyncIterator[Figure]:
    with TemporaryDirectory() as folder, RedisServer(Path(folder), options=("--appendonly", "no")) as redis:

        async def slowest(name: str, work: Awaitable[object]) -> Figure:
            redis.command("SLOWLOG", "RESET")
            await work
            microseconds = max((entry[2] for entry in redis.command("SLOWLOG", "GET", -1)), default=0)
            return at_most(name, microseconds / 1000, 100, "ms")

        redis.command("CONFIG", "SET", "slowlog-log-slower-than", 1000, "slowlog-max-len", 100_000)
        async with open_core(settings_from(environment({"REDIS_URL": redis.url}))) as core:
            core.attach(TerminalSurface(SilentScreen()))
            store = core.services.store
            yield await slowest("filling the memory", _fill_memory(core, scaled(_EXCHANGES, size)))
            yield await slowest(
                "filling the inbox", _fill_inbox(core, scaled(core.settings.inbox_limit, size))
            )
            yield await slowest("/metrics", store.inbox.backlog(keys.partitions(_WHERE.platform), ""))
            for command in _COMMANDS:
                yield await slowest(f"`{command}`", _give(core, command))


def _message(number: int, author: int, text: str) -> Incoming:
    where = _WHERE.model_copy(update={"thread": str(number)})
    return Incoming(id=str(number), conversation=where, author=Person(id=f"U{author}"), text=text)


async def _fill_memory(core: Core, exchanges: int) -> None:
    """From the last week, and half of them by the person who will be forgotten."""
    draw, services = random.Random(0), core.services
    for number in range(exchanges):
        text = " ".join(f"word{word}" for word in draw.sample(range(50_000), _WORDS))
        began_ms = round((time.time() - 60 * (exchanges - number)) * 1000)
        write = MemoryWrite(_message(number, number % 2, text), began_ms, 90 * 86_400)
        write.add_exchange(Outcome(status="answered", answer="Noted."))
        await services.store.memory.keep(_WHERE, write)
    await _give(core, "run calculator 1")  # a turn lists the channel among those that hold memory


async def _fill_inbox(core: Core, messages: int) -> None:
    for number in range(messages):
        await core.receive(_message(number, number % _PEOPLE, "Hello " * 100), addressed=True)


async def _give(core: Core, command: str) -> None:
    reply = await core.command(CommandCall(command, _WHERE, Person(id="U0"), command, platform_admin=True))
    if not reply.ok:
        raise RuntimeError(f"{command}: {reply.text}")
