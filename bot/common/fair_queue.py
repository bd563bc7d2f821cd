"""Shares heavy work between people and channels, so that one person's flood delays only that person."""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import NamedTuple

from cachetools import LRUCache

_PEOPLE_REMEMBERED = 10_000


class _Asker(NamedTuple):
    person: str = ""
    channel: str = ""


_OPERATOR = _Asker()  # work that nobody asked for, such as reading the operator's files at the start
_asker: ContextVar[_Asker] = ContextVar("asker", default=_OPERATOR)


def work_for(platform: str, channel: str, person: str) -> None:
    """Counts the heavy work of this task, and of the tasks that it starts, as this person's."""
    _asker.set(_Asker(f"{platform}:{person}", f"{platform}:{channel}"))


class Busy(Exception):
    """No slot came free in time."""


class FairQueue:
    """Has `slots` for one replica, of which a person holds at most `each`.

    A free slot goes to the person who holds the fewest, then to the channel that holds the fewest,
    then to the person who was served longest ago. One person's jobs in a channel keep their order.
    """

    def __init__(self, slots: int, *, each: int) -> None:
        self.slots = slots
        self.each = each
        self._waiting: dict[_Asker, dict[asyncio.Event, None]] = {}  # each an ordered set
        self._running: dict[asyncio.Event, _Asker] = {}
        self._holders: set[asyncio.Task[object] | None] = set()
        self._last_served: LRUCache[str, int] = LRUCache(_PEOPLE_REMEMBERED)
        self._serial = itertools.count(1)

    @asynccontextmanager
    async def slot(self, seconds: float | None = None) -> AsyncIterator[None]:
        """Waits for a slot, and raises Busy after `seconds`. A task that has one already keeps using it."""
        task, asker, admitted = asyncio.current_task(), _asker.get(), asyncio.Event()
        if task in self._holders:
            yield
            return
        self._holders.add(task)
        self._waiting.setdefault(asker, {})[admitted] = None
        try:
            self._admit()
            try:
                async with asyncio.timeout(seconds):
                    await admitted.wait()
            except TimeoutError:
                raise Busy from None
            yield
        finally:
            self._holders.remove(task)
            if self._running.pop(admitted, None):
                self._admit()
            else:
                self._stop_waiting(asker, admitted)

    def _admit(self) -> None:
        while len(self._running) < self.slots and (asker := self._next()):
            admitted = next(iter(self._waiting[asker]))
            self._stop_waiting(asker, admitted)
            self._running[admitted] = asker
            self._last_served[asker.person] = next(self._serial)
            admitted.set()

    def _next(self) -> _Asker | None:
        people = Counter(asker.person for asker in self._running.values())
        channels = Counter(asker.channel for asker in self._running.values())

        def rank(asker: _Asker) -> tuple[int, int, int]:
            return people[asker.person], channels[asker.channel], self._last_served.get(asker.person, 0)

        eligible = (asker for asker in self._waiting if people[asker.person] < self.each)
        return min(eligible, key=rank, default=None)

    def _stop_waiting(self, asker: _Asker, admitted: asyncio.Event) -> None:
        del self._waiting[asker][admitted]
        if not self._waiting[asker]:
            del self._waiting[asker]


# Each kind of work has its own slots, so that a query never waits behind an upload's parsing.
# Work that needs several kinds takes them in this order, which rules out a deadlock.
FILES = FairQueue(8, each=2)  # a file or page in memory, from before its download until it is let go
READERS = FairQueue(2, each=1)  # child processes that parse one
QUERIES = FairQueue(4, each=2)  # child processes that query stored data
CHARTS = FairQueue(1, each=1)  # the one process that draws
THREADS = FairQueue(2, each=1)  # more would do no more under the GIL, and would slow the event loop
