"""Finds the server that holds a key, and finds it again after a restart, a failover or a resharding."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from typing import Any, NamedTuple

from redis.asyncio.connection import RedisSSLContext
from redis.crc import REDIS_CLUSTER_HASH_SLOTS as SLOTS
from redis.crc import key_slot
from redis.exceptions import MovedError, ResponseError

from bot.common.errors import StoreUnavailable
from bot.store.pool import TIMEOUT, Misconfigured, NotConnected, Pool, Word
from bot.store.url import Address, Login, RedisUrl

_MOST_REDIRECTS = 4


class Shard(NamedTuple):
    master: Address
    first_slot: int = 0
    last_slot: int = SLOTS - 1


class Pools:
    """One pool for each server and login, made when first needed."""

    def __init__(self, login: Login, tls: RedisSSLContext | None = None) -> None:
        self._login = login
        self._tls = tls
        self._pools: dict[tuple[Address, Login], Pool] = {}

    def at(self, address: Address, login: Login | None = None) -> Pool:
        key = (address, login or self._login)
        if key not in self._pools:
            self._pools[key] = Pool(*key, self._tls)
        return self._pools[key]

    async def close(self) -> None:
        for pool in list(self._pools.values()):
            await pool.close()


Discover = Callable[[], Coroutine[Any, Any, list[Shard]]]


class Router:
    def __init__(self, pools: Pools, discover: Discover) -> None:
        self._pools = pools
        self._discover = discover
        self._masters: list[Pool] = []
        self._by_slot: list[Pool | None] = []
        self._stale = True
        self._discovery: asyncio.Task[StoreUnavailable | None] | None = None

    async def execute(self, key: Word, command: Sequence[Word]) -> Any:
        """Sends again only what is known not to have run."""
        try:
            return await self._execute(key, command)
        except NotConnected:
            return await self._execute(key, command)

    async def execute_everywhere(self, command: Sequence[Word]) -> list[Any]:
        try:
            if self._stale:
                await self._refresh()
            return await asyncio.gather(*(master.execute(command) for master in self._masters))
        except StoreUnavailable:
            self._stale = True
            raise

    async def close(self) -> None:
        if self._discovery:
            self._discovery.cancel()
            await asyncio.wait([self._discovery])

    async def _execute(self, key: Word, command: Sequence[Word]) -> Any:
        try:
            if self._stale:
                await self._refresh()
            pool = self._owner(key)
            for _ in range(_MOST_REDIRECTS):
                try:
                    return await pool.execute(command)
                except MovedError as moved:
                    pool = self._pools.at(Address(moved.host or pool.address.host, moved.port))
                    self._by_slot[moved.slot_id] = pool
                    if pool not in self._masters:
                        self._stale = True
            raise StoreUnavailable("The Redis cluster's nodes disagree about which of them holds a key")
        except StoreUnavailable:
            self._stale = True
            raise

    def _owner(self, key: Word) -> Pool:
        if len(self._masters) == 1:
            return self._masters[0]
        slot = key_slot(key if isinstance(key, bytes) else str(key).encode(errors="replace"))
        return self._by_slot[slot] or self._masters[0]

    async def _refresh(self) -> None:
        """Everyone who needs the layout waits for the same lookup, which outlives a cancelled caller."""
        if self._discovery is None or self._discovery.done():
            self._discovery = asyncio.create_task(self._learn_layout())
        done, _ = await asyncio.wait([self._discovery], timeout=TIMEOUT)
        if not done:
            raise StoreUnavailable(f"No Redis master was found within {TIMEOUT:g} s")
        if failure := done.pop().result():
            kind = Misconfigured if isinstance(failure, Misconfigured) else StoreUnavailable
            raise kind(*failure.args)

    async def _learn_layout(self) -> StoreUnavailable | None:
        try:
            shards = await self._discover()
        except StoreUnavailable as failure:
            return failure
        self._masters = list(dict.fromkeys(self._pools.at(shard.master) for shard in shards))
        self._by_slot = [None] * SLOTS
        for master, first, last in shards:
            self._by_slot[first : last + 1] = [self._pools.at(master)] * (last + 1 - first)
        self._stale = False
        return None


def through_sentinels(pools: Pools, url: RedisUrl) -> Discover:
    async def ask(sentinel: Address) -> list[Shard]:
        try:
            master = await pools.at(sentinel, url.sentinel_login).execute(
                ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", url.service)
            )
        except Misconfigured as error:
            raise Misconfigured(f"{error}. A sentinel's own password goes in ?sentinel_password=") from error
        except ResponseError as error:
            raise Misconfigured(f"the server at {sentinel} does not answer as a sentinel") from error
        if master is None:
            raise Misconfigured(f"the sentinel at {sentinel} knows no service of that name")
        address = Address(master[0].decode(), int(master[1]))
        if b"role:master" not in await pools.at(address).execute(("INFO", "replication")):
            raise StoreUnavailable(f"Redis at {address} is no longer the master")
        return [Shard(address)]

    return lambda: _first_answer(map(ask, url.addresses))


def through_cluster(pools: Pools, seeds: Sequence[Address]) -> Discover:
    known: list[Address] = []

    async def ask(node: Address) -> list[Shard]:
        try:
            ranges = await pools.at(node).execute(("CLUSTER", "SLOTS"))
        except ResponseError as error:
            raise Misconfigured(f"Redis at {node} does not answer as a cluster: {error}") from error
        if not ranges:
            raise StoreUnavailable(f"The Redis cluster at {node} has no slots assigned")

        def address(entry: list[Any]) -> Address:
            return Address((entry[0] or b"").decode() or node.host, entry[1])

        known[:] = [address(entry) for _, _, *entries in ranges for entry in entries]
        return [Shard(address(master), first, last) for first, last, master, *_ in ranges]

    return lambda: _first_answer(map(ask, dict.fromkeys([*seeds, *known])))


async def _first_answer(questions: Iterable[Awaitable[list[Shard]]]) -> list[Shard]:
    """Asks all at once, so that a server which hangs delays nothing."""
    tasks = [asyncio.ensure_future(question) for question in questions]
    failures = []
    try:
        for answer in asyncio.as_completed(tasks):
            try:
                return await answer
            except StoreUnavailable as failure:
                failures.append(failure)
        raise max(failures, key=lambda failure: isinstance(failure, Misconfigured))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
