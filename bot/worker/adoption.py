"""An earlier release queued messages with no account. A process takes those in channels that it can reach."""

import asyncio
import itertools
from collections.abc import Callable
from functools import partial

from bot.common.errors import StoreUnavailable
from bot.common.retry import Retry
from bot.messages import Conversation
from bot.platform import Account, SurfaceError
from bot.store import keys
from bot.store.inbox import Inbox

_CHECK_SECONDS = 10  # for one partition: a replica of that release may still run, and announces nothing
_AGAIN = Retry(first=1, longest=5)


class Adoption:
    def __init__(self, inbox: Inbox, wake: Callable[[Conversation], None]) -> None:
        self._inbox = inbox
        self._wake = wake
        self._accounts: dict[str, Account] = {}  # by platform
        self._unchecked: asyncio.Queue[tuple[str, Account]] = asyncio.Queue()
        self._checking: set[str] = set()  # partitions
        self._one_at_a_time = asyncio.Lock()  # or a starting process would open a connection for each

    def add(self, platform: str, account: Account) -> None:
        self._accounts[platform] = account
        for partition in keys.partitions(platform):
            self._unchecked.put_nowait((partition, account))

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._check_forever())
            while True:
                partition, account = await self._unchecked.get()
                if partition not in self._checking:
                    self._checking.add(partition)
                    tasks.create_task(self._adopt_all(partition, account))

    async def _check_forever(self) -> None:
        for number in itertools.cycle(range(keys.PARTITIONS)):
            await asyncio.sleep(_CHECK_SECONDS)
            accounts = {keys.partitions(name)[number]: account for name, account in self._accounts.items()}
            try:
                found = accounts and await self._inbox.has_unowned(list(accounts))
            except StoreUnavailable:
                continue
            for unchecked in accounts.items() if found else ():
                self._unchecked.put_nowait(unchecked)

    async def _adopt_all(self, partition: str, account: Account) -> None:
        adopt = partial(self._adopt, partition, account, {})
        for tries in itertools.count(1):
            if await _AGAIN.call(adopt, lambda error: isinstance(error, (StoreUnavailable, SurfaceError))):
                break
            await asyncio.sleep(_AGAIN.pause(tries))
        self._checking.discard(partition)

    async def _adopt(self, partition: str, account: Account, reached: dict[str, bool]) -> bool:
        """False if some have to wait."""
        done = True
        async with self._one_at_a_time:
            unowned = await self._inbox.unowned(partition)
        for incoming in unowned:
            where = incoming.conversation
            if (channel := keys.channel(where)) not in reached:
                reached[channel] = await account.reaches(where)
            if not reached[channel]:
                continue
            if await self._inbox.adopt(incoming.model_copy(update={"account": account.id})):
                self._wake(where)
            else:
                done = False
        return done
