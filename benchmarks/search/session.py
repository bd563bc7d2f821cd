"""Adds and searches documents with the commands that a person would give."""

import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from adapters.terminal.screen import SilentScreen
from adapters.terminal.session import local_file
from adapters.terminal.surface import TerminalSurface
from bot.channel.rules import TERMINAL
from bot.cli.environment import settings_from
from bot.cli.wiring import open_core
from bot.commands.table import CommandCall
from bot.core import Core
from bot.messages import Conversation, Person
from bot.platform import CommandReply
from tests.fakes.redis_servers import RedisServer
from tests.harness import environment


@contextmanager
def empty_redis() -> Iterator[str]:
    with TemporaryDirectory() as folder, RedisServer(Path(folder), options=("--appendonly", "no")) as redis:
        yield redis.url


@asynccontextmanager
async def replica(redis_url: str) -> AsyncIterator[Core]:
    async with open_core(settings_from(environment({"REDIS_URL": redis_url}))) as core:
        core.attach(TerminalSurface(SilentScreen()))
        yield core


def channel(name: str) -> Conversation:
    return Conversation(platform=TERMINAL, workspace="benchmark", channel=name)


async def give(core: Core, where: Conversation, text: str, files: Sequence[Path] = ()) -> CommandReply:
    attached = tuple(local_file(str(file)) for file in files)
    author = Person(id=where.channel, name="Sam")
    reply = await core.command(CommandCall(secrets.token_hex(8), where, author, text, files=attached))
    if not reply.ok or "Not read" in reply.text:
        raise RuntimeError(f"{text}: {reply.text}")
    return reply


async def add_documents(
    core: Core, where: Conversation, texts: Mapping[str, str], name: str = "wiki"
) -> None:
    with TemporaryDirectory() as folder:
        with ZipFile(path := Path(folder, f"{name}.zip"), "w", ZIP_DEFLATED) as archive:
            for filename, text in texts.items():
                archive.writestr(filename, text)
        await give(core, where, "docs add", [path])


async def search(core: Core, where: Conversation, query: str) -> str:
    """What the tool gives a model."""
    reply = await give(core, where, f"run docs {query}")
    return reply.outcome.steps[0].output if reply.outcome else ""


async def milliseconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000
