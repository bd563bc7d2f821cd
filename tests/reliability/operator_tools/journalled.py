"""Tools that note each call in `journal`, then wait while `hold` exists, both in the working folder."""

import asyncio
import os
import signal
from dataclasses import replace
from pathlib import Path

from bot.tool import tool


def _note(what):
    with Path("journal").open("a") as journal:
        journal.write(f"{what}\n")


async def _work(what):
    _note(what)
    try:
        while Path("hold").exists():
            await asyncio.sleep(0.02)
    except asyncio.CancelledError:
        _note(f"cancelled {what}")
        raise
    return f"did {what}"


@tool(timeout=100)
async def look_up(what: str):
    """Reads something."""
    return await _work(what)


@tool(side_effects=True, timeout=100)
async def order(what: str):
    """Changes something, once approved."""
    return await _work(what)


book = replace(order, name="book", needs_approval=False)


@tool
async def explode(what: str):
    """Kills the process that runs it."""
    _note(what)
    os.kill(os.getpid(), signal.SIGKILL)
