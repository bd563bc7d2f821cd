"""How long this process may still send for a turn. Redis refuses a stale worker's writes; a chat does not."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.platform import SurfaceError
from bot.store import keys
from bot.store.inbox import Claim, Inbox, LeaseLost


class Lease:
    """Counted from when Redis was asked, so it ends here no later than it does there."""

    def __init__(self, inbox: Inbox, claim: Claim, seconds: float) -> None:
        self._inbox = inbox
        self._claim = claim
        self._seconds = seconds
        self._ends = claim.asked_at + seconds
        self._send: asyncio.Timeout | None = None

    def renewed(self, asked_at: float) -> None:
        self._ends = max(self._ends, asked_at + self._seconds)
        if self._send and not self._send.expired():
            self._send.reschedule(asyncio.get_running_loop().time() + self._left)

    @asynccontextmanager
    async def sending(self) -> AsyncIterator[None]:
        """Ends the block with the lease: a send that waits in a rate limiter must not go out afterwards."""
        while self._left < self._seconds / 4:
            await self._renew()
        try:
            async with asyncio.timeout(self._left) as self._send:
                yield
        except TimeoutError:
            raise SurfaceError("retry", "the lease ran out during a send") from None
        finally:
            self._send = None

    @property
    def _left(self) -> float:
        return self._ends - time.monotonic()

    async def _renew(self) -> None:
        asked_at, partition = time.monotonic(), keys.partition(self._claim.incoming.conversation)
        if await self._inbox.renew(partition, [self._claim], self._seconds) == ["lost"]:
            raise LeaseLost
        self.renewed(asked_at)
