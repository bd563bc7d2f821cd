"""Runs searching and formatting off the event loop, a little at a time, and stops it on cancel."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from bot.common.errors import Refused
from bot.tool import ToolError

Checkpoint = Callable[[], None]  # raises once nobody waits for the result
Result = TypeVar("Result")

# More threads would do no more work under the GIL, and the event loop would wait its turn behind each.
_pool = ThreadPoolExecutor(2, thread_name_prefix="data")


async def off_loop(work: Callable[[Checkpoint], Result]) -> Result:
    abandoned = Event()

    def checkpoint() -> None:
        if abandoned.is_set():
            raise CancelledError

    try:
        return await asyncio.get_running_loop().run_in_executor(_pool, work, checkpoint)
    except Refused as error:
        raise ToolError(str(error)) from None
    finally:
        abandoned.set()
