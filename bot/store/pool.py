"""Connections to one Redis server.

This uses redis-py's connections without its clients, whose retries resend commands that may have run
and whose bookkeeping costs more than the round trip.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import Any

from redis import exceptions
from redis.asyncio.connection import (
    AbstractConnection,
    Connection,
    RedisSSLContext,
    SSLConnection,
    UnixDomainSocketConnection,
)

from bot.common.errors import SettingsError, StoreUnavailable
from bot.store.url import Address, Login

Word = str | bytes | int | float

CONNECTIONS = 32
TIMEOUT = 2.0
_GRACE = 0.25  # the end of the timeout, counted apart so that a stalled event loop is not blamed on Redis
_SLOWEST_UPLOAD = 2_000_000  # bytes a second
_LONGEST_IDLE = 60.0  # firewalls drop idle connections without a word

_OUTAGES = (
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
    exceptions.ClusterDownError,
    exceptions.TryAgainError,
    exceptions.AskError,  # a script must not run while its undeclared keys are spread over two nodes
)
_OUTAGE_TEXTS = (
    "BUSY ",
    "MISCONF ",
    "NOREPLICAS ",
    "UNBLOCKED ",
    "Script attempted to access a non local key",
)


class NotConnected(StoreUnavailable):
    """The command was never sent, so it is safe to send it elsewhere."""


class Misconfigured(StoreUnavailable):
    """The server refused our login, or we refused its certificate."""


class Pool:
    def __init__(self, address: Address, login: Login, tls: RedisSSLContext | None) -> None:
        self.address = address
        self._login = login
        self._tls = tls
        self._turns = asyncio.Semaphore(CONNECTIONS)
        self._idle: list[tuple[AbstractConnection, float]] = []
        self._timeouts = 0
        self._closed = False

    async def execute(self, command: Sequence[Word]) -> Any:
        # A long queue is no outage, so waiting has no limit. One timeout fails all who are waiting.
        timeouts = self._timeouts
        async with self._turns:
            if timeouts == self._timeouts:
                try:
                    return await self._execute_in_time(command)
                except (TimeoutError, exceptions.TimeoutError):
                    self._timeouts += 1
                    await self._drop_idle()
        raise StoreUnavailable(f"Redis at {self.address} did not answer within {TIMEOUT:g} s")

    async def close(self) -> None:
        self._closed = True
        await self._drop_idle()

    async def _execute_in_time(self, command: Sequence[Word]) -> Any:
        loop = asyncio.get_running_loop()
        size = sum([len(word) for word in command if isinstance(word, (str, bytes))])
        async with asyncio.timeout(None) as deadline:
            timer = loop.call_later(
                TIMEOUT - _GRACE + size / _SLOWEST_UPLOAD, lambda: deadline.reschedule(loop.time() + _GRACE)
            )
            try:
                return await self._exchange(await self._idle_connection() or await self._connect(), command)
            finally:
                timer.cancel()

    async def _exchange(self, connection: AbstractConnection, command: Sequence[Word]) -> Any:
        reusable = False
        try:
            await connection.send_packed_command(connection.pack_command(*command), check_health=False)
            reply = await connection.read_response()
            reusable = True
            return reply
        except exceptions.ResponseError as error:
            # After a failover the same name may lead to the new master, so a demoted one is let go.
            reusable = not isinstance(error, exceptions.ReadOnlyError)
            if not reusable:
                await self._drop_idle()
            if _is_outage(error):
                raise StoreUnavailable(f"Redis at {self.address} cannot serve now: {error}") from error
            raise
        except (exceptions.ConnectionError, exceptions.InvalidResponse) as error:
            raise self._failure(error, StoreUnavailable) from error
        finally:
            if reusable and not self._closed:
                self._idle.append((connection, time.monotonic()))
            else:
                await connection.disconnect(nowait=True)

    async def _idle_connection(self) -> AbstractConnection | None:
        while self._idle:
            connection, since = self._idle.pop()
            try:
                if time.monotonic() - since < _LONGEST_IDLE and not await connection.can_read():
                    return connection
            except exceptions.ConnectionError:
                pass  # the server closed it while it was idle
            await connection.disconnect(nowait=True)
        return None

    async def _connect(self) -> AbstractConnection:
        connection = self._new_connection()
        try:
            await connection.connect()  # type: ignore[no-untyped-call]
        except (exceptions.ConnectionError, exceptions.InvalidResponse, exceptions.ResponseError) as error:
            raise self._failure(error, NotConnected) from error
        return connection

    def _new_connection(self) -> AbstractConnection:
        options: dict[str, Any] = {
            "username": self._login.username,
            "password": self._login.password,
            "db": self._login.db,
            "protocol": 2,
            "driver_info": None,
            "socket_timeout": None,  # one deadline covers the whole call, at a fraction of the cost
            "socket_connect_timeout": None,
            "encoding_errors": "replace",  # JSON from a platform can hold half a surrogate pair
        }
        host, port = self.address
        if port is None:
            return UnixDomainSocketConnection(path=host, **options)
        if self._tls is None:
            return Connection(host=host, port=port, **options)
        connection = SSLConnection(host=host, port=port, **options)
        connection.ssl_context = self._tls  # shared, since loading certificates would block the event loop
        return connection

    def _failure(self, error: exceptions.RedisError, otherwise: type[StoreUnavailable]) -> StoreUnavailable:
        if isinstance(error, exceptions.AuthenticationError):
            return Misconfigured(f"Redis at {self.address} refused the login. Check the user and password")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Misconfigured(
                f"the certificate of Redis at {self.address} was not accepted ({error}). "
                "Name its authority with ?ssl_ca_certs=/path/to/ca.pem"
            )
        if isinstance(error, exceptions.InvalidResponse):
            return Misconfigured(f"the server at {self.address} is not Redis. Check the host and port")
        if isinstance(error, exceptions.ResponseError) and not _is_outage(error):
            return Misconfigured(f"Redis at {self.address} refused the connection: {error}")
        return otherwise(f"Redis at {self.address} is not available: {error}")

    async def _drop_idle(self) -> None:
        while self._idle:
            await self._idle.pop()[0].disconnect(nowait=True)


def load_tls(options: Mapping[str, str]) -> RedisSSLContext:
    """Reads certificates from disk, so call it in a thread."""
    try:
        tls = RedisSSLContext(
            ca_certs=options.get("ssl_ca_certs"),
            certfile=options.get("ssl_certfile"),
            keyfile=options.get("ssl_keyfile"),
            cert_reqs=options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_"),
            check_hostname=options.get("ssl_check_hostname", "").lower() not in ("false", "no", "0"),
        )
        tls.get()
    except (OSError, ValueError, TypeError, exceptions.RedisError) as error:
        raise SettingsError(f"REDIS_URL: check {', '.join(options)}: {error}") from None
    return tls


def _is_outage(error: exceptions.ResponseError) -> bool:
    if isinstance(error, exceptions.MovedError):
        return False
    return isinstance(error, _OUTAGES) or str(error).startswith(_OUTAGE_TEXTS)
