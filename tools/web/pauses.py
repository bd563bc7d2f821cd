"""Remembers who asked us to wait, so that they are left alone until then."""

import math
import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import repeat

from cachetools import TLRUCache

from bot.tool import ToolError

DEFAULT_PAUSE = 30.0
LONGEST_PAUSE = 86_400.0
_HOSTS_REMEMBERED = 1000
_UNIX_TIMES = 1e9  # some services give the moment of a reset, and not the seconds until it


class Paused(ToolError):
    def __init__(self, seconds: float) -> None:
        wait = f"{max(1, math.ceil(seconds))} s" if seconds < 120 else f"{math.ceil(seconds / 60)} min"
        super().__init__(f"it is busy or its rate limit or quota is used up; try again in {wait}")


class Pauses:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._ends: TLRUCache[str, float] = TLRUCache(_HOSTS_REMEMBERED, lambda name, end, now: end, clock)

    def left(self, name: str) -> float:
        return max(0, self._ends.get(name, -math.inf) - self._clock())

    def check(self, name: str) -> None:
        """Raises ToolError while `name` must not be called."""
        if seconds := self.left(name):
            raise Paused(seconds)

    def note(self, name: str, status: int, headers: Mapping[str, str], limit_status: int = 429) -> None:
        """Starts a pause if the response asks for one, and raises Paused if it is also a refusal."""
        asked = _seconds(headers.get("Retry-After", "").strip()) if status >= 400 else None
        refused = asked is not None or status in (429, limit_status)
        if asked is None:
            asked = _until_reset(headers)
        if refused or asked:
            seconds = DEFAULT_PAUSE if asked is None else min(asked, LONGEST_PAUSE)
            self._ends[name] = max(self._clock() + seconds, self._ends.get(name, 0))
        if refused:
            raise Paused(self.left(name))


def _until_reset(headers: Mapping[str, str]) -> float | None:
    """The wait for quotas that are used up. Brave lists one for each window, and a limit of 0 is none."""
    limits, remaining, resets = (
        [float(number) for number in re.findall(r"\d+(?:\.\d+)?", headers.get(f"X-RateLimit-{part}", ""))]
        for part in ("Limit", "Remaining", "Reset")
    )
    waits = [
        max(1, reset - time.time() if reset > _UNIX_TIMES else reset)
        for limit, left, reset in zip(limits or repeat(1.0), remaining, resets, strict=False)
        if limit and not left
    ]
    return max(waits, default=None)


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
