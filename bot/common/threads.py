"""Runs long Python work off the event loop, in its asker's turn, and stops it on cancel."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Event
from typing import TypeVar

from bot.common.fair_queue import THREADS

Result = TypeVar("Result")

# After each read or write, the event loop waits this long for a busy thread's GIL. The default is 5 ms.
sys.setswitchinterval(0.001)

_pool = ThreadPoolExecutor(THREADS.slots, thread_name_prefix="heavy")
_abandoned: ContextVar[Event] = ContextVar("abandoned")


def checkpoint() -> None:
    """Long work under `in_thread` calls this often. It raises once nobody waits for the result."""
    if _abandoned.get().is_set():
        raise CancelledError


async def in_thread(work: Callable[..., Result], *arguments: object) -> Result:
    context, abandoned = copy_context(), Event()
    context.run(_abandoned.set, abandoned)
    async with THREADS.slot():
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(_pool, lambda: context.run(work, *arguments))
        finally:
            abandoned.set()
