"""Calls to Redis through redis-py, each with a deadline, and with every kind of outage as one error."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from cachetools import TTLCache
from redis import exceptions
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.sentinel import MasterNotFoundError

from bot.common.errors import SettingsError, StoreFull, StoreUnavailable
from bot.common.retry import Retry

log = logging.getLogger(__name__)

Argument = str | bytes | int | float

CONNECTIONS = 32
TIMEOUT = 2.0
_GRACE = 0.25  # the end of the timeout, counted apart so that a stalled event loop is not blamed on Redis
_SLOWEST_UPLOAD = 2_000_000  # bytes a second
_COMPACT_SECONDS = 60
_POLL = Retry(first=0.02, longest=0.02)
_LOG_SECONDS = 60
_SCAN_KEYS = 500

# SettingsError: the embedded server could not be started again.
_OUTAGES = (exceptions.RedisError, exceptions.RedisClusterException, SettingsError)


class Rejected(StoreUnavailable):
    """The server answered with an error, as a hosted one does when its quota is used up."""


class Misconfigured(StoreUnavailable):
    """The server refused our login, or we refused its certificate."""


class Database:
    """Any error of Redis raises StoreUnavailable. The command may have run, and is not sent again."""

    def __init__(self, client: Redis | RedisCluster, description: str, *, embedded: bool = False) -> None:
        self.description = description
        self._client = client
        self._cluster = client if isinstance(client, RedisCluster) else None  # too slow to ask at each call
        self._embedded = embedded
        self._script = cache(client.register_script)
        # Both by cluster node, so that a silent one holds up no other. RedisCluster has no blocking pool.
        self._connections: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(CONNECTIONS))
        self._timeouts: Counter[str] = Counter()
        self._logged: TTLCache[str, bool] = TTLCache(100, _LOG_SECONDS)

    async def run(self, script: str, key: str, args: Sequence[Argument] = ()) -> Any:
        """The script may touch any key with the same hash tag as `key`."""
        # While a slot moves, each node has only some of its keys. Neither will run a command with two keys
        # of which one is missing, so a second key that never exists holds the script back until the end.
        keys = [key, f"{key}:never-written"] if "{" in key else [key]
        try:
            return await self._send(lambda: self._script(script)(keys, args), key, args)
        except (Rejected, StoreFull) as error:  # callers wait in silence, and this may need the operator
            if str(error) not in self._logged:
                self._logged[str(error)] = True
                log.warning("%s", f"{self.description} is full" if isinstance(error, StoreFull) else error)
            raise

    async def call(self, *command: Argument, **options: Any) -> Any:
        """One command that does not block, with its reply as redis-py parses it."""
        key = str(command[1]) if len(command) > 1 else ""
        return await self._send(lambda: self._client.execute_command(*command, **options), key, command)

    async def eviction_policy(self) -> str | None:
        """None where the server will not say. On a cluster, that of a node which evicts, if any does."""
        targets = self._primaries()
        try:  # INFO, since hosted services disable CONFIG
            policies = [(await self.call("INFO", "memory", **to)).get("maxmemory_policy") for to in targets]
        except Rejected:
            return None
        return next((policy for policy in policies if policy != "noeviction"), "noeviction")

    async def scan(self, pattern: str) -> AsyncIterator[list[str]]:
        """The matching keys of every node, in batches. A key may come twice."""
        for target in self._primaries():
            cursor = None
            while cursor != 0:
                command = ("SCAN", cursor or 0, "MATCH", pattern, "COUNT", _SCAN_KEYS)
                cursor, found = await self.call(*command, **target)
                if isinstance(cursor, dict):  # a cluster's client gives it by node
                    [cursor] = cursor.values()
                yield [key.decode() for key in found]

    async def layout(self) -> dict[tuple[int, int], object]:
        """Which node of a cluster has each range of slots."""
        if not self._cluster:
            return {}
        return {slots: nodes["primary"] for slots, nodes in (await self.call("CLUSTER SLOTS")).items()}

    async def compact(self) -> None:
        """Rewrites the embedded server's files, so that erased text leaves the disk."""
        if not self._embedded:
            return
        try:
            async with asyncio.timeout(_COMPACT_SECONDS):
                # A rewrite that is under way may have begun before the erasure, so wait and start another.
                await _POLL.call(lambda: self.call("BGREWRITEAOF"), lambda error: "in progress" in str(error))
                state = await self.call("INFO", "persistence")
                while state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]:
                    await asyncio.sleep(_POLL.first)
                    state = await self.call("INFO", "persistence")
        except TimeoutError:
            raise StoreUnavailable(f"Redis did not rewrite its files within {_COMPACT_SECONDS} s") from None
        if state["aof_last_bgrewrite_status"] != "ok":
            raise StoreUnavailable("Redis could not rewrite its files. The disk may be full")

    async def _send(self, send: Callable[[], Awaitable[Any]], key: str, payload: Sequence[Argument]) -> Any:
        # A long queue is no outage, so waiting has no limit. One timeout fails all who wait for that node.
        node = self.node_name(key)
        timeouts = self._timeouts[node]
        async with self._connections[node]:
            try:
                if timeouts == self._timeouts[node]:
                    return await _in_time(send(), payload)
            except (TimeoutError, exceptions.TimeoutError):
                if timeouts == self._timeouts[node]:
                    self._timeouts[node] += 1
                    await self._reconnect(node)
            except Exception as error:
                if isinstance(error, exceptions.ReadOnlyError):
                    await self._reconnect(node)
                if outage := self._as_outage(error):
                    raise outage from error
                raise
        raise StoreUnavailable(f"{self.description} did not answer within {TIMEOUT:g} s")

    def node_name(self, key: str) -> str:
        """Empty without a cluster, and while its layout is unknown."""
        with suppress(exceptions.SlotNotCoveredError):
            if self._cluster and (node := self._cluster.get_node_from_key(key)):
                return node.name
        return ""

    def _primaries(self) -> list[dict[str, Any]]:
        """For each of them, the options that send a command there."""
        if self._cluster:
            return [{"target_nodes": node} for node in self._cluster.get_primaries()]
        return [{}]

    async def _reconnect(self, failed_node: str) -> None:
        """A silent or demoted server may have been replaced, and new connections look the master up again."""
        with suppress(exceptions.RedisError, exceptions.RedisClusterException, TimeoutError):
            if isinstance(self._client, RedisCluster):
                nodes = [(node.host, int(node.port)) for node in self._client.get_nodes()]
                async with asyncio.timeout(TIMEOUT):  # the failed node is asked last
                    await self._client.nodes_manager.initialize(nodes, failed_node)
            else:
                await self._client.connection_pool.disconnect(inuse_connections=False)

    def _as_outage(self, error: BaseException) -> StoreUnavailable | None:
        if isinstance(error, exceptions.RedisClusterException) and error.__cause__:
            error = error.__cause__  # why the last node could not be asked
        if "Cluster mode is not enabled" in str(error):
            return Misconfigured(f"{self.description} does not answer as a cluster")
        if isinstance(error, exceptions.AuthenticationError):
            return Misconfigured(f"{self.description} refused the login. Check the user and password")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Misconfigured(
                f"the certificate of {self.description} was not accepted ({error}). "
                "Name its authority with ?ssl_ca_certs=/path/to/ca.pem"
            )
        if isinstance(error, exceptions.InvalidResponse):
            return Misconfigured(f"{self.description} does not answer as Redis. Check the host and port")
        if isinstance(error, MasterNotFoundError):  # its text lists every option of every sentinel's client
            return StoreUnavailable(f"{self.description} has no master now")
        # redis-py raises AttributeError when it is redirected to a new node, which has no slots yet.
        to_new_node = isinstance(error, AttributeError) and self._cluster
        if to_new_node or type(error) is exceptions.ClusterError:
            return StoreUnavailable(f"{self.description} is moving a slot to another node")
        if isinstance(error, exceptions.OutOfMemoryError):
            return StoreFull()
        if isinstance(error, exceptions.ResponseError):  # the arguments that it quotes are somebody's text
            return Rejected(f"{self.description} refused a command: {str(error).partition(', with args')[0]}")
        if isinstance(error, _OUTAGES):
            return StoreUnavailable(f"{self.description} is not available: {error}")
        return None


async def _in_time(reply: Awaitable[Any], payload: Sequence[Argument]) -> Any:
    loop = asyncio.get_running_loop()
    upload = sum(len(word) for word in payload if isinstance(word, (str, bytes))) / _SLOWEST_UPLOAD
    async with asyncio.timeout(None) as deadline:
        timer = loop.call_later(TIMEOUT - _GRACE + upload, lambda: deadline.reschedule(loop.time() + _GRACE))
        try:
            return await reply
        finally:
            timer.cancel()
