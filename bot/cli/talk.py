"""`ask` and `chat`."""

import asyncio
import signal
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.terminal import session as terminal
from adapters.terminal.output import as_json
from adapters.terminal.screen import PlainScreen, SilentScreen
from bot.cli.wiring import open_core
from bot.common.errors import Refused, SettingsError
from bot.config import Settings

# Nobody takes a terminal's turn over, so its lease only decides how long a killed `ask` delays the next.
_LEASE_SECONDS = 5
_SUMMARY_SECONDS = 600


async def ask(settings: Settings, arguments: Namespace) -> bool:
    """Returns whether the message was answered."""
    text = " ".join(arguments.text).strip()
    try:
        files = [terminal.local_file(path) for path in arguments.file]
    except Refused as refusal:
        raise SettingsError(f"--file: {refusal}") from None
    if not text and not files:
        raise SettingsError("TEXT is empty. Give a question, or a command such as /help.")
    async with _session(
        settings, arguments.channel, SilentScreen() if arguments.json else _screen()
    ) as session:
        outcome = await session.say(text, files)
        if arguments.json:
            print(await asyncio.to_thread(as_json, outcome, settings.data_dir / "files"), flush=True)
    return outcome.status == "answered"


async def chat(settings: Settings, channel: str) -> None:
    async with _session(settings, channel, _screen()) as session:
        await session.chat()


def _screen() -> PlainScreen:
    if not sys.stdout.isatty():
        return PlainScreen()
    from adapters.terminal.live import LiveScreen

    return LiveScreen()


@asynccontextmanager
async def _session(settings: Settings, channel: str, screen: PlainScreen) -> AsyncIterator[terminal.Session]:
    settings = settings.model_copy(update={"lease_seconds": min(settings.lease_seconds, _LEASE_SECONDS)})
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main is not None
    async with open_core(settings) as core:
        session = terminal.Session(core, channel, screen)

        def leave() -> None:
            session.interrupt()
            main.cancel()

        if sys.platform != "win32":
            loop.add_signal_handler(signal.SIGINT, lambda: session.interrupt() or main.cancel())
            for ending in (signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(ending, leave)
        working = asyncio.create_task(core.run())
        try:
            yield session
            await core.services.background.finish(_SUMMARY_SECONDS)
        finally:
            await core.pool.drain(1)
            working.cancel()
