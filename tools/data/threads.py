"""Runs searching and formatting off the event loop, and stops it on cancel."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Event
from typing import TypeVar

from bot.common.errors import Refused
from bot.tool import ToolError

Result = TypeVar("Result")

# More threads would do no more work under the GIL, and the event loop would wait its turn behind each.
_pool = ThreadPoolExecutor(2, thread_name_prefix="data")
_abandoned: ContextVar[Event] = ContextVar("abandoned")


def checkpoint() -> None:
    """Long work under `off_loop` calls this often. It raises once nobody waits for the result."""
    if _abandoned.get().is_set():
        raise CancelledError


async def off_loop(work: Callable[..., Result], *arguments: object) -> Result:
    context, abandoned = copy_context(), Event()
    context.run(_abandoned.set, abandoned)
    try:
        return await asyncio.get_running_loop().run_in_executor(_pool, lambda: context.run(work, *arguments))
    except Refused as error:
        raise ToolError(str(error)) from None
    finally:
        abandoned.set()
