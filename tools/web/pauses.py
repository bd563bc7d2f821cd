"""Remembers who asked us to wait, so that they are left alone until then."""

import math
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from cachetools import TLRUCache

from bot.tool import ToolError

DEFAULT_PAUSE = 30.0
LONGEST_PAUSE = 86_400.0
_HOSTS_REMEMBERED = 1000


class Pauses:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._ends: TLRUCache[str, float] = TLRUCache(_HOSTS_REMEMBERED, lambda name, end, now: end, clock)

    def check(self, name: str) -> None:
        """Raises ToolError while `name` must not be called."""
        if (end := self._ends.get(name)) is not None:
            raise _told_to_wait(end - self._clock())

    def note(self, name: str, status: int, headers: Mapping[str, str], limit_status: int = 429) -> None:
        """Starts a pause and raises ToolError if the response asks for one."""
        asked = _seconds(headers.get("Retry-After", "").strip()) if status >= 400 else None
        if asked is None and status not in (429, limit_status):
            return
        seconds = DEFAULT_PAUSE if asked is None else min(asked, LONGEST_PAUSE)
        self._ends[name] = end = max(self._clock() + seconds, self._ends.get(name, 0))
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


def _told_to_wait(seconds: float) -> ToolError:
    wait = f"{max(1, math.ceil(seconds))} s" if seconds < 120 else f"{math.ceil(seconds / 60)} min"
    return ToolError(f"it is busy or its rate limit or quota is used up; try again in {wait}")
