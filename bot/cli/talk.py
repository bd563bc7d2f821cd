"""`ask` and `chat`."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from adapters.terminal import session as terminal
from adapters.terminal.screen import LiveScreen, PlainScreen, SilentScreen
from bot.cli.wiring import open_core
from bot.common.errors import Refused, SettingsError
from bot.config import Settings

# Nobody takes a terminal's turn over, so its lease only decides how long a killed `ask` delays the next.
_LEASE_SECONDS = 5
_SUMMARY_SECONDS = 600


async def ask(settings: Settings, channel: str, text: str, paths: Sequence[str], *, as_json: bool) -> bool:
    """Returns whether the message was answered."""
    try:
        files = [terminal.local_file(path) for path in paths]
    except Refused as refusal:
        raise SettingsError(f"--file: {refusal}") from None
    if not text.strip() and not files:
        raise SettingsError("TEXT is empty. Give a question, or a command such as /help.")
    async with _session(settings, channel, SilentScreen() if as_json else _screen()) as session:
        outcome = await session.say(text.strip(), files)
        if as_json:
            print(terminal.as_json(outcome), flush=True)
    return outcome.status == "answered"


async def chat(settings: Settings, channel: str) -> None:
    async with _session(settings, channel, _screen()) as session:
        await session.chat()


def _screen() -> PlainScreen:
    return LiveScreen() if sys.stdout.isatty() else PlainScreen()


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
