"""The gateway connections, one for each shard.

discord.py speaks the protocol, but its reconnecting loop is not used. That loop can wait for a login only
with the socket already open, and gives up a session, with the messages it holds, after one failed resume.
"""

import asyncio
import contextlib
import logging
import random
import time
from typing import TYPE_CHECKING

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from adapters.discord.api import Api, ApiError
from adapters.discord.setup import BAD_TOKEN, SWITCH_ON_INTENT
from bot.common.errors import SettingsError, StoreUnavailable
from bot.config import Settings

if TYPE_CHECKING:
    from bot.core import Core

log = logging.getLogger(__name__)

# Discord resets the token after 1,000 logins in a day. The burst and a day's refill stay below that.
LOGIN_BURST = 200
LOGINS_A_DAY = 700
LOGINS_IN_RESERVE = 20
RESUME_TRIES = 8  # about a minute
_LOGIN_SPACING_SECONDS = 5
_CONNECT_SECONDS = 30
_CLOSE_SECONDS = 1
_LONGEST_BACKOFF_SECONDS = 30
_STEADY_SECONDS = 10
_HEARTBEAT_GRACE_SECONDS = 10
_KEEP_SESSION, _END_SESSION = 4000, 1000
_SESSION_OVER = (4007, 4009)
_FATAL_CLOSES = {
    4004: BAD_TOKEN,
    4010: "Discord refused the shard. Check THREADHAND_DISCORD_SHARD_IDS and THREADHAND_DISCORD_SHARD_COUNT.",
    4011: "The bot is in too many servers for its shards. Raise THREADHAND_DISCORD_SHARD_COUNT.",
    4012: "Discord no longer offers this version of its gateway. Upgrade Threadhand.",
    4013: "Discord no longer knows the intents asked for. Upgrade Threadhand.",
    4014: f"The application behind DISCORD_TOKEN may not read messages. {SWITCH_ON_INTENT}",
}


class Gateway:
    def __init__(self, api: Api, settings: Settings, core: "Core") -> None:
        self._api = api
        ids = sorted(set(settings.discord_shard_ids or range(settings.discord_shard_count or 1)))
        state = api.client._connection
        state.shard_ids = ids
        parse_ready = state.parsers["READY"]  # which insists on a field that the protocol makes optional
        state.parsers["READY"] = lambda data: parse_ready({"shard": [ids[0], state.shard_count], **data})
        self._shards = [_Shard(id, api.client, URL(settings.discord_gateway_url), core) for id in ids]

    @property
    def ready(self) -> bool:
        return all(shard.ready for shard in self._shards)

    async def listen(self) -> None:
        at_once = await self._wait_for_allowance()
        try:
            async with asyncio.TaskGroup() as group:
                for place, shard in enumerate(self._shards):
                    group.create_task(shard.run(after=place // at_once * _LOGIN_SPACING_SECONDS))
        except* SettingsError as errors:
            raise errors.exceptions[0] from None

    async def _wait_for_allowance(self) -> int:
        """Discord's own count also knows the logins that Redis has lost. Returns how many may go at once."""
        try:
            allowance = (await self._api.get("/gateway/bot"))["session_start_limit"]
        except ApiError as error:
            log.warning("Could not ask Discord how many logins are left: %s", error)
            return 1
        if allowance["remaining"] <= LOGINS_IN_RESERVE:
            seconds = allowance["reset_after"] / 1000
            log.error("Discord's logins for today are nearly used up; waiting %.0f s for more", seconds)
            await asyncio.sleep(seconds)
        return int(allowance["max_concurrency"])


class _Shard:
    def __init__(self, id: int, client: discord.Client, address: URL, core: "Core") -> None:
        self._id = id
        self._client = client
        self._address = address
        self._core = core
        self._resumable: DiscordWebSocket | None = None  # the last socket of a session that is still alive
        self._failed_tries = 0
        self._trusted_until = 0.0

    @property
    def ready(self) -> bool:
        return time.monotonic() < self._trusted_until

    async def run(self, after: float) -> None:
        await asyncio.sleep(after)
        backoff = 0.0
        while True:
            if self._failed_tries >= RESUME_TRIES:  # the session or its host is gone, and will not say so
                self._resumable = None
            if not self._resumable:
                self._failed_tries = 0
                await self._wait_for_login()
            self._failed_tries += 1
            began = time.monotonic()
            try:
                await self._connect_and_read()
            except ReconnectWebSocket as request:
                log.info("Discord shard %d is reconnecting", self._id)
                if not request.resume:
                    self._resumable = None
            except discord.ConnectionClosed as closed:
                if closed.code in _FATAL_CLOSES:
                    raise SettingsError(_FATAL_CLOSES[closed.code]) from None
            except Exception as error:
                # The network, or an event that discord.py cannot parse. A resume goes on from after it.
                log.warning("Discord shard %d lost its connection (%s)", self._id, type(error).__name__)
            if time.monotonic() - began > _STEADY_SECONDS:
                backoff = 0.0
            await asyncio.sleep(backoff * random.uniform(0.5, 1))
            backoff = min(2 * backoff or 0.5, _LONGEST_BACKOFF_SECONDS)

    async def _wait_for_login(self) -> None:
        while True:
            try:
                wait = await self._core.throttle(
                    "discord-login", per_second=LOGINS_A_DAY / 86_400, burst=LOGIN_BURST
                )
            except StoreUnavailable:
                await asyncio.sleep(1)
                continue
            if not wait:
                return
            log.warning("The bot has logged in to Discord too often; waiting %.0f s", wait)
            await asyncio.sleep(wait)

    async def _connect_and_read(self) -> None:
        last = self._resumable
        async with asyncio.timeout(_CONNECT_SECONDS):
            socket = await DiscordWebSocket.from_client(
                self._client,
                initial=True,  # otherwise discord.py sleeps 5 s before it logs in
                shard_id=self._id,
                resume=last is not None,
                gateway=last.gateway if last else self._address,
                session=last.session_id if last else None,
                sequence=last.sequence if last else None,
            )
        close_code = _KEEP_SESSION
        try:
            await self._read(socket, "RESUMED" if last else "READY")
        except asyncio.CancelledError:
            close_code = _END_SESSION
            raise
        finally:
            self._trusted_until = 0.0
            alive = socket.session_id and socket.socket.close_code not in _SESSION_OVER
            self._resumable = socket if alive else None
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_SECONDS):
                    await socket.close(close_code)

    async def _read(self, socket: DiscordWebSocket, welcome: str) -> None:
        """A healthy gateway answers each heartbeat, so silence for longer than their interval is a fault."""
        assert socket._keep_alive and socket._keep_alive.interval
        interval = socket._keep_alive.interval
        grace = min(interval, _HEARTBEAT_GRACE_SECONDS)
        welcomed = socket.wait_for(welcome, lambda _: True)
        while True:
            async with asyncio.timeout(interval + 2 * grace):
                await socket.poll_event()
            if welcomed.done():
                self._failed_tries = 0
                self._trusted_until = time.monotonic() + interval + grace
