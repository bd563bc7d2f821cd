"""The gateway: one discord.py client for each shard, which reconnects and resumes by itself.

AutoShardedClient is not used, since it gives up a session, and the messages in it, after one failed resume.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from functools import partial

import discord

from adapters.discord import internals
from adapters.discord.client import ApiError, Client
from adapters.discord.settings import DiscordSettings
from adapters.discord.setup import BAD_TOKEN, SWITCH_ON_INTENT
from bot.common.errors import SettingsError, StoreUnavailable
from bot.common.retry import Retry
from bot.common.tasks import first_of
from bot.core import Core

log = logging.getLogger(__name__)

# Discord resets the token after 1,000 logins in a day. The burst and a day's refill stay below that.
LOGIN_BURST = 200
LOGINS_A_DAY = 700
LOGINS_IN_RESERVE = 20
RESUME_SECONDS = 60.0
_LOGIN_SPACING_SECONDS = 5
_CONNECTS = Retry(first=0.5, longest=30)
_FATAL_CLOSES = {
    4004: BAD_TOKEN,
    4010: "Discord refused the shard. Check THREADHAND_DISCORD_SHARD_IDS and THREADHAND_DISCORD_SHARD_COUNT.",
    4011: "The bot is in too many servers for its shards. Raise THREADHAND_DISCORD_SHARD_COUNT.",
    4012: "Discord no longer offers this version of its gateway. Upgrade Threadhand.",
    4013: "Discord no longer knows the intents asked for. Upgrade Threadhand.",
    4014: f"The application behind DISCORD_TOKEN may not read messages. {SWITCH_ON_INTENT}",
}


class Shard(Client):
    def __init__(self, settings: DiscordSettings, shard_id: int, core: Core) -> None:
        super().__init__(settings, shard_id)
        internals.shorten_reconnect_pauses()
        internals.skip_unreadable_events(self)
        self._core = core
        self._down_since: float | None = time.monotonic()
        self.session_began = 0.0

    @property
    def connected(self) -> bool:
        return self._down_since is None

    async def listen(self, delay: float) -> None:
        await asyncio.sleep(delay)
        while True:
            await _CONNECTS.call(self._run_session, lambda e: not isinstance(e, SettingsError), "Connecting")

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial:  # the first login has waited already, before its socket was opened
            await self._wait_for_login()

    async def on_connect(self) -> None:
        self._down_since, self.session_began = None, time.time()

    async def on_resumed(self) -> None:
        self._down_since = None

    async def on_disconnect(self) -> None:
        self._down_since = self._down_since or time.monotonic()

    async def _run_session(self) -> None:
        await self._wait_for_login()
        self._down_since = time.monotonic()
        try:
            await first_of(self.connect(), self._until_session_is_lost())
        except discord.PrivilegedIntentsRequired:
            raise SettingsError(_FATAL_CLOSES[4014]) from None
        except discord.ConnectionClosed as closed:
            raise SettingsError(_FATAL_CLOSES.get(closed.code, str(closed))) from None
        finally:
            self._down_since = time.monotonic()

    async def _until_session_is_lost(self) -> None:
        """discord.py would try to resume for ever, even when the session's host is gone."""
        while not self._down_since or time.monotonic() < self._down_since + RESUME_SECONDS:  # noqa: ASYNC110
            await asyncio.sleep(RESUME_SECONDS / 10)

    async def _wait_for_login(self) -> None:
        ask = partial(
            self._core.throttle, "discord-login", per_second=LOGINS_A_DAY / 86_400, burst=LOGIN_BURST
        )
        while wait := await Retry(first=1, longest=1).call(ask, lambda e: isinstance(e, StoreUnavailable)):
            log.warning("The bot has logged in to Discord too often; waiting %.0f s", wait)
            await asyncio.sleep(wait)


async def listen(shards: Sequence[Shard]) -> None:
    at_once = await _wait_for_allowance(shards[0])
    await first_of(*(shard.listen(n // at_once * _LOGIN_SPACING_SECONDS) for n, shard in enumerate(shards)))


async def _wait_for_allowance(client: Client) -> int:
    """Discord's own count also knows the logins that Redis has lost. Returns how many may go at once."""
    try:
        allowance = await client.call(internals.login_allowance(client))
    except (ApiError, discord.GatewayNotFound) as error:
        log.warning("Could not ask Discord how many logins are left: %s", error)
        return 1
    if allowance.remaining <= LOGINS_IN_RESERVE:
        seconds = allowance.reset_after / 1000
        log.error("Discord's logins for today are nearly used up; waiting %.0f s for more", seconds)
        await asyncio.sleep(seconds)
    return allowance.max_concurrency
