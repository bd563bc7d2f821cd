"""Remembers who asked us to wait, so that they are left alone until then."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from tools.web.cache import Cache
from tools.web.response import FetchFailed, Response

DEFAULT_PAUSE = 30.0
LONGEST_PAUSE = 86_400.0
_HOSTS_REMEMBERED = 1000


class Pauses:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._ends: Cache[float] = Cache(_HOSTS_REMEMBERED, clock)

    def check(self, name: str) -> None:
        """Raises FetchFailed while `name` must not be called."""
        if (end := self._ends.get(name)) is not None:
            raise _told_to_wait(end - self._clock())

    def note(self, name: str, response: Response, limit_status: int = 429) -> None:
        """Starts a pause and raises FetchFailed if the response asks for one."""
        asked = _seconds(response.retry_after) if response.status >= 400 else None
        if asked is None and response.status not in (429, limit_status):
            return
        seconds = DEFAULT_PAUSE if asked is None else min(asked, LONGEST_PAUSE)
        end = max(self._clock() + seconds, self._ends.get(name) or 0)
        self._ends.put(name, end, seconds=end - self._clock())
        raise _told_to_wait(end - self._clock())


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _told_to_wait(seconds: float) -> FetchFailed:
    wait = f"{max(1, math.ceil(seconds))} s" if seconds < 120 else f"{math.ceil(seconds / 60)} min"
    return FetchFailed(f"it is busy or its rate limit or quota is used up; try again in {wait}")
