"""Retrying, for the few calls that the core does not make."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.platform import SurfaceError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_LONGEST_WAIT_SECONDS = 30


async def persistently(call: Callable[[], Awaitable[Result]], tries: int | None = None) -> Result:
    """Tries again after passing trouble: `tries` times in all, or else until it works."""
    tried, backoff = 0, 0.25
    while True:
        try:
            return await call()
        except SurfaceError as error:
            tried += 1
            if error.fault != "retry" or tried == tries:
                raise
            wait = error.retry_after or backoff
            log.warning("Trying Discord again in %.1f s (%s)", wait, error)
        await asyncio.sleep(wait)
        backoff = min(2 * backoff, _LONGEST_WAIT_SECONDS)
