"""The terminal adapter in this process, for tests of the core that no platform bears on."""

from contextlib import asynccontextmanager

from adapters.terminal.screen import SilentScreen
from adapters.terminal.session import Session
from tests.harness import running_core


@asynccontextmanager
async def terminal(*parts, channel="default", screen=SilentScreen, **settings):
    """Yields `say(text, files=())`, which returns the outcome."""
    async with running_core(*parts, **settings) as core:
        yield Session(core, channel, screen()).say
