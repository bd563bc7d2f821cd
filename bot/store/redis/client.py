"""Opens the redis-py client that the settings ask for: embedded, standalone, Sentinel or Cluster."""

import asyncio
import logging
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import SSLConnection, UnixDomainSocketConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from bot.common.errors import SettingsError, StoreUnavailable
from bot.config import Settings
from bot.store.redis.database import Database, Misconfigured, Rejected
from bot.store.redis.url import RedisUrl, parse_redis_url

log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {
    "retry": Retry(NoBackoff(), 0),  # a command that got no reply may have run
    "protocol": 2,
    "driver_info": None,
    "socket_timeout": None,  # Database sets one deadline for the whole call
    "socket_connect_timeout": 1.5,  # leaves time to try another node of a cluster
    "encoding_errors": "replace",  # JSON from a platform can hold half a surrogate pair
}
# Sentinels are asked one after another, so a silent one must not use up the call's deadline.
_SENTINEL_OPTIONS = _OPTIONS | {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
_PROBE = "redis.call('EXISTS', KEYS[1] .. ':undeclared') return redis.REDIS_VERSION"
_LASTING_REFUSALS = ("permission", "DB index", "not allowed", "unknown command")  # the rest may pass
_UNDECLARED_KEYS = (
    "lets scripts use only the keys that they declare, and ours use more. "
    "Start Dragonfly with --default_lua_flags=allow-undeclared-keys"
)


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """Raises SettingsError for what the operator must mend, and StoreUnavailable for an outage."""
    async with AsyncExitStack() as stack:
        if settings.redis_url is None:
            database = await _open_embedded(stack, settings.data_dir / "redis")
        else:
            try:
                database = await _open_url(stack, parse_redis_url(settings.redis_url.get_secret_value()))
            except Misconfigured as error:
                raise SettingsError(f"REDIS_URL: {error}.") from None
        yield database


async def _open_embedded(stack: AsyncExitStack, folder: Path) -> Database:
    if sys.platform == "win32":
        raise SettingsError("REDIS_URL must be set on Windows, which has no embedded Redis. Or use WSL.")
    from bot.store.redis.embedded import EmbeddedServer

    server, restarting = EmbeddedServer(folder), asyncio.Lock()
    stack.push_async_callback(asyncio.to_thread, server.leave)
    path = await asyncio.to_thread(server.join)

    class RestartingConnection(UnixDomainSocketConnection):
        async def connect(self) -> None:
            try:
                await self.connect_check_health()
            except exceptions.ConnectionError:
                async with restarting:
                    self.path = await asyncio.to_thread(server.ensure_running)
                await self.connect_check_health()

    client = Redis.from_pool(ConnectionPool(RestartingConnection, path=path, **_OPTIONS))
    stack.push_async_callback(client.aclose)
    return Database(client, f"embedded Redis in {folder}", embedded=True)


async def _open_url(stack: AsyncExitStack, url: RedisUrl) -> Database:
    if url.tls:
        # Loaded off the event loop. redis-py shares the context between connections while it is referenced.
        stack.callback(lambda _: None, await asyncio.to_thread(_load_certificates, url.tls))
    options = _OPTIONS | url.login | url.tls
    client: Redis | RedisCluster
    if url.kind == "sentinel":
        sentinel_options = _SENTINEL_OPTIONS | url.sentinel_login | url.tls
        sentinel = await stack.enter_async_context(Sentinel(url.addresses, sentinel_kwargs=sentinel_options))
        await _check_sentinels(sentinel, url)
        name, client = f"Redis Sentinel ({url.service})", sentinel.master_for(url.service, **options)
    elif not url.addresses:
        name, client = "Redis", Redis(**options)
    elif url.kind == "cluster" or await _is_cluster(url, options):
        nodes = [ClusterNode(*address) for address in url.addresses]
        options |= {"dynamic_startup_nodes": False, "require_full_coverage": False}
        name, client = "Redis Cluster", RedisCluster(startup_nodes=nodes, **options)
    else:
        name, client = "Redis", Redis(host=url.addresses[0][0], port=url.addresses[0][1], **options)
    stack.push_async_callback(client.aclose)

    database = Database(client, _describe(name, url))
    try:
        version = await database.run(_PROBE, "th:{probe}")
    except Rejected as error:
        if "undeclared key" in str(error):
            raise Misconfigured(f"{database.description} {_UNDECLARED_KEYS}") from error
        if any(words in str(error) for words in _LASTING_REFUSALS):
            raise Misconfigured(error) from error
        raise
    if version is None:  # the constant came with 7.0
        log.warning("%s seems older than Redis 7.0, so some commands may fail", database.description)
    return database


def _describe(name: str, url: RedisUrl) -> str:
    hosts = ", ".join(f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in url.addresses)
    database = f", database {url.login['db']}" if url.login["db"] else ""
    return f"{name} at {hosts or url.login['unix_socket_path']}{database}{', over TLS' if url.tls else ''}"


def _load_certificates(tls: dict[str, Any]) -> ssl.SSLContext:
    options = {name: value for name, value in tls.items() if name != "ssl"}
    try:
        return SSLConnection(**options).ssl_context.get()
    except (OSError, ValueError, TypeError, exceptions.RedisError) as error:
        raise Misconfigured(f"check {', '.join(options)}: {error}") from None


async def _is_cluster(url: RedisUrl, options: dict[str, Any]) -> bool:
    client = Redis(host=url.addresses[0][0], port=url.addresses[0][1], **options)
    try:
        return await Database(client, _describe("Redis", url)).call("CLUSTER", "SLOTS") is not None
    except Rejected:
        return False
    finally:
        await client.aclose()


async def _check_sentinels(sentinel: Sentinel, url: RedisUrl) -> None:
    """redis-py reports a wrong password or service name as a missing master, which sounds like an outage."""
    problem = None
    for client, (host, port) in zip(sentinel.sentinels, url.addresses, strict=True):
        database = Database(client, f"the sentinel at {host}:{port}")
        try:
            if await database.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", url.service):
                return
            problem = f"{database.description} knows no service of that name"
        except Rejected:
            problem = f"the server at {host}:{port} does not answer as a sentinel"
        except Misconfigured as error:
            problem = f"{error}. A sentinel's own password goes in ?sentinel_password="
        except StoreUnavailable:
            continue
    if problem:
        raise Misconfigured(problem)
