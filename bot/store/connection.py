"""The one way to reach Redis, whether embedded, standalone, behind Sentinel or a cluster."""

import asyncio
import hashlib
import logging
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from redis.exceptions import NoScriptError, ResponseError

from bot.common.errors import SettingsError, StoreUnavailable
from bot.config import Settings
from bot.store.pool import Misconfigured, Pool, Word, load_tls
from bot.store.routing import Pools, Router, Shard, through_cluster, through_sentinels
from bot.store.url import Address, Login, parse_redis_url

log = logging.getLogger(__name__)

_COMPACT_SECONDS = 60


class Script:
    def __init__(self, source: str) -> None:
        self.source = source
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class Database:
    """Replies are RESP2: bytes, integers, lists and None.

    Every outage raises StoreUnavailable. The command may or may not have run, and is not sent again.
    """

    def __init__(self, router: Router, description: str, *, embedded: bool = False) -> None:
        self.description = description
        self._router = router
        self._embedded = embedded

    async def run(self, script: Script, keys: Sequence[str], args: Sequence[Word] = ()) -> Any:
        """Runs where the first key lives. The script may touch any key with the same hash tag."""
        key = keys[0] if keys else ""
        try:
            return await self._router.execute(key, ("EVALSHA", script.sha, len(keys), *keys, *args))
        except NoScriptError:
            return await self._router.execute(key, ("EVAL", script.source, len(keys), *keys, *args))

    async def call(self, *command: Word) -> Any:
        """One command that does not block. On a cluster, one with no key reaches only one node."""
        return await self._router.execute(command[1] if len(command) > 1 else "", command)

    async def call_everywhere(self, *command: Word) -> list[Any]:
        """The reply of each master to a command with no key."""
        return await self._router.execute_everywhere(command)

    async def eviction_policy(self) -> str | None:
        """None where the server will not say. On a cluster, that of a node which evicts, if any does."""
        try:
            replies = await self.call_everywhere("INFO", "memory")  # hosted services disable CONFIG
        except ResponseError:
            return None
        policies = [_fields(reply).get("maxmemory_policy") for reply in replies]
        return next((policy for policy in policies if policy != "noeviction"), "noeviction")

    async def compact(self) -> None:
        """Rewrites the embedded server's files, so that erased text leaves the disk."""
        if not self._embedded:
            return
        try:
            async with asyncio.timeout(_COMPACT_SECONDS):
                await self._rewrite_status()  # one that is under way may have begun before the erasure
                try:
                    await self.call("BGREWRITEAOF")
                except ResponseError as error:
                    if "already in progress" not in str(error):
                        raise StoreUnavailable(f"Redis could not rewrite its files: {error}") from error
                if await self._rewrite_status() != "ok":
                    raise StoreUnavailable("Redis could not rewrite its files. The disk may be full")
        except TimeoutError:
            raise StoreUnavailable(f"Redis did not rewrite its files within {_COMPACT_SECONDS} s") from None

    async def _rewrite_status(self) -> str:
        """Waits until no rewrite is running, and says how the last one ended."""
        while True:
            state = _fields(await self.call("INFO", "persistence"))
            if state["aof_rewrite_in_progress"] == state["aof_rewrite_scheduled"] == "0":
                return state["aof_last_bgrewrite_status"]
            await asyncio.sleep(0.02)


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """Raises SettingsError for what the operator must mend, and StoreUnavailable for an outage."""
    async with AsyncExitStack() as stack:
        if settings.redis_url is None:
            database = await _open_embedded(stack, settings.data_dir / "redis")
        else:
            try:
                database = await _open_url(stack, settings.redis_url.get_secret_value())
            except Misconfigured as error:
                raise SettingsError(f"REDIS_URL: {error}.") from None
        yield database


async def _open_embedded(stack: AsyncExitStack, folder: Path) -> Database:
    if sys.platform == "win32":
        raise SettingsError("REDIS_URL must be set on Windows, which has no embedded Redis. Or use WSL.")
    from bot.store.embedded import EmbeddedServer

    server = EmbeddedServer(folder)
    stack.push_async_callback(asyncio.to_thread, server.leave)
    await asyncio.to_thread(server.join)

    async def discover() -> list[Shard]:
        try:
            return [Shard(Address(await asyncio.to_thread(server.ensure_running)))]
        except SettingsError as error:
            raise StoreUnavailable(str(error)) from error

    pools = Pools(Login())
    stack.push_async_callback(pools.close)
    router = Router(pools, discover)
    stack.push_async_callback(router.close)
    return Database(router, f"embedded Redis in {folder}", embedded=True)


async def _open_url(stack: AsyncExitStack, text: str) -> Database:
    url = parse_redis_url(text)
    tls = None if url.tls is None else await asyncio.to_thread(load_tls, url.tls)
    pools = Pools(url.login, tls)
    stack.push_async_callback(pools.close)

    async def only_server() -> list[Shard]:
        return [Shard(url.addresses[0])]

    if url.kind == "sentinel":
        name, router = f"Redis Sentinel ({url.service})", Router(pools, through_sentinels(pools, url))
    elif url.kind == "cluster" or await _is_cluster(pools.at(url.addresses[0])):
        name, router = "Redis Cluster", Router(pools, through_cluster(pools, url.addresses))
    else:
        name, router = "Redis", Router(pools, only_server)
    stack.push_async_callback(router.close)

    description = f"{name} at {', '.join(map(str, url.addresses))}"
    if url.login.db:
        description += f", database {url.login.db}"
    database = Database(router, description + (", over TLS" if tls else ""))
    await _check_server(database)
    return database


async def _is_cluster(pool: Pool) -> bool:
    try:
        await pool.execute(("CLUSTER", "SLOTS"))
    except ResponseError:
        return False
    return True


async def _check_server(database: Database) -> None:
    try:
        version = await database.run(Script("return redis.REDIS_VERSION"), ["threadhand"])
    except ResponseError as error:
        raise Misconfigured(f"{database.description} does not run scripts, which we need: {error}") from error
    if version is None:  # the constant came with 7.0
        log.warning("%s seems older than Redis 7.0, so some commands may fail", database.description)


def _fields(info: bytes) -> dict[str, str]:
    lines = info.decode(errors="replace").splitlines()
    return {name: value for name, _, value in (line.partition(":") for line in lines)}
