"""discord.py's client, with a deadline on each call and one kind of error."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from enum import IntEnum
from typing import TypeVar

import aiohttp
import discord

from adapters.discord import internals
from adapters.discord.settings import DiscordSettings
from adapters.discord.setup import BAD_TOKEN, bot_token
from bot.common.errors import SettingsError
from bot.platform import SurfaceError, SurfaceFault, is_passing

Result = TypeVar("Result")

CALL_SECONDS = 15
LONG_CALL_SECONDS = 60  # an upload, or several pages of history
SILENCE_SECONDS = 60  # Discord answers a heartbeat about every 41 s


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    TOO_MANY_EDITS = 30046
    ALREADY_ACKNOWLEDGED = 40060
    MISSING_ACCESS = 50001
    MISSING_PERMISSIONS = 50013
    INVALID_BODY = 50035
    THREAD_ARCHIVED = 50083
    REPLY_NEEDS_HISTORY = 160002
    THREAD_EXISTS = 160004


class ApiError(SurfaceError):
    def __init__(self, fault: SurfaceFault, detail: str, code: int = 0, wait: float | None = None) -> None:
        super().__init__(fault, detail, retry_after=wait)
        self.code = code


class Client(discord.Client):
    def __init__(self, settings: DiscordSettings, shard_id: int = 0) -> None:
        internals.set_addresses(settings)
        # discord.py logs whole messages at debug level, and interaction tokens when rate limited.
        logging.getLogger("discord").setLevel(logging.WARNING)
        logging.getLogger("discord.http").setLevel(logging.ERROR)
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            shard_id=shard_id,
            shard_count=settings.discord_shard_count or 1,
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            max_ratelimit_timeout=30,  # the least that discord.py allows
            heartbeat_timeout=SILENCE_SECONDS,
            guild_ready_timeout=0,
        )
        self._token = bot_token(settings)

    @property
    def bot_id(self) -> int:
        assert self.user, "not logged in"
        return self.user.id

    async def log_in(self) -> None:
        """Raises SettingsError for what trying again cannot mend, and ApiError for what it may."""
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise SettingsError(BAD_TOKEN)
        try:
            await self.call(self.login(self._token))
        except (ApiError, discord.LoginFailure, KeyError, TypeError) as error:
            await internals.reset_http(self)
            if isinstance(error, discord.LoginFailure):
                raise SettingsError(BAD_TOKEN) from None
            if is_passing(error):
                raise
            raise SettingsError(
                "THREADHAND_DISCORD_API_URL does not answer as Discord's API does. Give an address that "
                "ends in /api/v10, or unset it; if it is unset, check what stands between here and Discord."
            ) from error

    async def call(self, request: Awaitable[Result], seconds: float = CALL_SECONDS) -> Result:
        """Awaits one of discord.py's requests. Raises ApiError."""
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await request
                except asyncio.CancelledError:
                    internals.lift_global_rate_limit(self)
                    raise
        except discord.RateLimited as error:
            raise ApiError("retry", "rate limited", wait=error.retry_after) from None
        except discord.HTTPException as error:
            detail = f"Discord answered {error.status}, code {error.code}: {error.text[:200]}"
            # Discord bars an address that keeps drawing these two, so they are not retried in haste.
            wait = 10 if error.status in (401, 429) else None
            raise ApiError(_fault(error), detail, error.code, wait) from None
        except (aiohttp.ClientError, OSError, json.JSONDecodeError, RuntimeError) as error:
            # RuntimeError is from a closed client. Only the kind is named, as an address may hold a token.
            raise ApiError("retry", f"Discord did not answer ({type(error).__name__})") from None

    async def find(self, request: Awaitable[Result], seconds: float = CALL_SECONDS) -> Result | None:
        """As `call`, but None for what does not exist or the bot may not see."""
        try:
            return await self.call(request, seconds)
        except ApiError as error:
            if is_passing(error):
                raise
            return None


def _fault(error: discord.HTTPException) -> SurfaceFault:
    # After a 401 the answer waits for a process that has a good token.
    if error.status >= 500 or error.status in (401, 408, 429):
        return "retry"
    if error.code in (Code.UNKNOWN_MESSAGE, Code.TOO_MANY_EDITS):
        return "gone"
    if error.status == 413 or (error.code == Code.INVALID_BODY and "In content:" in error.text):
        return "too_long"
    return "closed"
