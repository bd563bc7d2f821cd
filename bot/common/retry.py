"""Trying again after a passing fault."""

import asyncio
import itertools
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Retry:
    """The pause grows from `first` to `longest`. An error's own `retry_after` is waited out instead."""

    first: float = 0.25
    longest: float = 20
    tries: float = math.inf
    seconds: float = math.inf  # no try starts later than this after the first failure
    factor: float = 2.0

    def pause(self, failures: int, retry_after: float | None = None) -> float:
        # Jitter keeps callers that failed together from coming back together.
        jitter = random.uniform(1, 1.25)
        return (retry_after or min(self.first * self.factor ** min(failures - 1, 30), self.longest)) * jitter

    async def call(
        self, attempt: Callable[[], Awaitable[Result]], passing: Callable[[Exception], bool], what: str = ""
    ) -> Result:
        """Raises the last error if it is not `passing`, or the tries or the time have run out.

        With `what`, each retry is logged as a warning that quotes the error.
        """
        give_up, failures = math.inf, itertools.count(1)
        while True:
            try:
                return await attempt()
            except Exception as error:
                failed, now = next(failures), time.monotonic()
                give_up = min(give_up, now + self.seconds)
                pause = self.pause(failed, getattr(error, "retry_after", None))
                if not passing(error) or failed >= self.tries or now + pause > give_up:
                    raise
                if what:
                    log.warning("%s failed, and is tried again in %.1f s: %s", what, pause, error)
            await asyncio.sleep(pause)
