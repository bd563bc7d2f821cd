"""Tells the pool which partitions need a look, so that an idle process asks Redis almost nothing.

A look says when its partition next needs one. What cannot be foreseen, such as a new message, is counted in
one hash by the process that caused it, and every other process polls that hash.
"""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import suppress

from bot.common.errors import StoreUnavailable
from bot.common.tasks import first_of
from bot.store.inbox import Inbox

SOON_SECONDS = 1.0
_POLL_SECONDS = 3.0
_TICK_SECONDS = 0.25
_LONGEST_SECONDS = 1800  # between looks, in case a process died before it could announce a change


class Watch:
    def __init__(self, inbox: Inbox, look: Callable[[str], None]) -> None:
        self._inbox = inbox
        self._look = look
        self._changes: dict[str, int] = {}  # by partition, as last seen
        self._plans: dict[str, tuple[float, float]] = {}  # by partition: when planned, and the wait
        self._empty: set[str] = set()
        self._unannounced: set[str] = set()
        self._changed = asyncio.Event()
        self._next_poll = 0.0

    def add(self, partition: str) -> None:
        self._changes[partition] = 0
        self._next_poll = 0
        self._look(partition)

    def looked(self, partition: str, wait: float | None) -> None:
        """`wait` is the seconds until the next look, or None if the partition holds nothing."""
        longest = _LONGEST_SECONDS * random.uniform(0.5, 1)  # so that they do not all come at once
        self._plans[partition] = time.time(), longest if wait is None else min(wait, longest)
        (self._empty.add if wait is None else self._empty.discard)(partition)

    def is_empty(self, partition: str) -> bool:
        return partition in self._empty

    def changed(self, partition: str) -> None:
        """This process made something due. The others must know, in case it dies or has no room."""
        if partition in self._changes:
            self._look_now(partition)
            self._unannounced.add(partition)
            self._changed.set()

    def suspect(self, partition: str) -> None:
        """Something may have become due that nobody announced."""
        if partition in self._empty or self._plans.get(partition, (0, 0))[1] > SOON_SECONDS:
            self.looked(partition, SOON_SECONDS)

    async def run(self) -> None:
        await first_of(self._tick_forever(), self._poll_forever(), self._announce_forever())

    async def poll(self) -> None:
        """Raises StoreUnavailable."""
        self._next_poll = time.monotonic() + _POLL_SECONDS
        if not self._changes:
            return
        try:
            changes = await self._inbox.changes(list(self._changes))
        except StoreUnavailable:
            # On a cluster the partitions may still be up, and a failover can lose the counts.
            for partition in self._changes:
                self.suspect(partition)
            raise
        for partition, count in changes.items():
            if count != self._changes[partition]:
                self._changes[partition] = count
                self._look_now(partition)

    async def announce(self) -> None:
        """What Redis does not take is kept for the next call."""
        await asyncio.gather(*map(self._announce, list(self._unannounced)))

    async def _announce(self, partition: str) -> None:
        self._unannounced.discard(partition)
        try:
            count = await self._inbox.announce(partition)
        except StoreUnavailable:
            self._unannounced.add(partition)
            return
        if count == self._changes[partition] + 1:  # no other process changed it meanwhile
            self._changes[partition] = count

    def _look_now(self, partition: str) -> None:
        self._empty.discard(partition)
        self._look(partition)

    async def _announce_forever(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            await self.announce()

    async def _poll_forever(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if time.monotonic() >= self._next_poll:
                with suppress(StoreUnavailable):
                    await self.poll()

    async def _tick_forever(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._unannounced:
                self._changed.set()
            # By the wall clock, which also runs while the machine sleeps. If it is set back, we look early.
            for partition, (since, wait) in list(self._plans.items()):
                if not 0 <= time.time() - since < wait:
                    del self._plans[partition]
                    self._look(partition)
