"""Moves schedules into the inbox as they come due. Each look at a partition says when its next one is."""

import asyncio
import logging
import time
from collections.abc import Callable

from bot.common.errors import StoreUnavailable
from bot.store.schedules import Schedules

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 1.0


class Timetable:
    def __init__(self, schedules: Schedules, changed: Callable[[str], None]) -> None:
        self._schedules = schedules
        self._changed = changed  # leads to a look, and so to `expect`
        self._next: dict[str, tuple[float, str]] = {}  # by partition: the time, and the account
        self._moving: set[str] = set()

    def expect(self, partition: str, account: str, wait: float | None) -> None:
        if wait is None:
            self._next.pop(partition, None)
        else:
            self._next[partition] = time.time() + wait, account

    async def run(self) -> None:
        async with asyncio.TaskGroup() as moves:  # side by side, since a cluster's node may be down
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                for partition, (due, account) in list(self._next.items()):
                    if due <= time.time() and partition not in self._moving:
                        del self._next[partition]
                        self._moving.add(partition)
                        moves.create_task(self._move_all(partition, account))

    async def _move_all(self, partition: str, account: str) -> None:
        try:
            while True:
                now, due = await self._schedules.due(partition, account)
                if not due:
                    break
                await self._schedules.move(partition, due, now)
        except Exception as error:
            if not isinstance(error, StoreUnavailable):
                log.exception("could not start scheduled runs")
            await asyncio.sleep(_RETRY_SECONDS)
        self._moving.discard(partition)
        self._changed(partition)
