"""Discord's REST API through discord.py's rate limiter, with a deadline and one kind of error."""

import asyncio
import io
import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import aiohttp
import discord
from discord.http import HTTPClient, Route

from adapters.discord.setup import BAD_TOKEN, bot_token
from bot.common.errors import SettingsError
from bot.config import Settings
from bot.messages import File
from bot.platform import SurfaceError, SurfaceFault

Json = dict[str, Any]

CALL_SECONDS = 15
UPLOAD_SECONDS = 60
UPLOAD_BYTES = 10 * 1024 * 1024
_SWEEP_SECONDS = 30
_LONGEST_RATE_LIMIT_WAIT = 30.0  # the least that discord.py allows


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    TOO_MANY_EDITS = 30046
    TOO_LARGE = 40005
    ALREADY_ACKNOWLEDGED = 40060
    MISSING_ACCESS = 50001
    MISSING_PERMISSIONS = 50013
    INVALID_BODY = 50035
    THREAD_ARCHIVED = 50083
    REPLY_NEEDS_HISTORY = 160002
    THREAD_EXISTS = 160004


class ApiError(SurfaceError):
    def __init__(
        self,
        fault: SurfaceFault,
        detail: str,
        *,
        status: int = 0,
        code: int = 0,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(fault, detail, retry_after=retry_after)
        self.status = status
        self.code = code

    @property
    def passing(self) -> bool:
        return self.fault == "retry"


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # discord.py keeps its address in a class attribute, so a process can speak to only one.
        Route.BASE = settings.discord_api_url.rstrip("/")
        _quieten_library()
        self.client = discord.AutoShardedClient(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True),
            shard_count=settings.discord_shard_count or 1,
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            max_ratelimit_timeout=_LONGEST_RATE_LIMIT_WAIT,
            guild_ready_timeout=0,
        )
        _sweep_rate_limits_rarely(self.client.http)

    @property
    def bot_id(self) -> str:
        assert self.client.user, "not logged in"
        return str(self.client.user.id)

    async def log_in(self) -> None:
        """Raises SettingsError for what trying again cannot mend, and ApiError for what it may."""
        token = bot_token(self._settings)
        if not (token and token.isascii() and token.isprintable()):
            raise SettingsError(BAD_TOKEN)
        try:
            with _as_api_error():
                async with asyncio.timeout(CALL_SECONDS):
                    await self.client.login(token)
        except (ApiError, discord.LoginFailure, KeyError, TypeError) as error:
            await self.close()
            if isinstance(error, discord.LoginFailure):
                raise SettingsError(BAD_TOKEN) from None
            if isinstance(error, ApiError) and error.passing:
                raise
            raise SettingsError(
                "THREADHAND_DISCORD_API_URL does not answer as Discord's API does. Give an address that "
                "ends in /api/v10, or unset it; if it is unset, check what stands between here and Discord."
            ) from error

    async def close(self) -> None:
        await self.client.http.close()
        self.client.http.connector = discord.utils.MISSING  # closed now; another login makes a new one

    async def call(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | None = None,
        *,
        query: Mapping[str, str | int] | None = None,
        files: Sequence[File] = (),
        **ids: str,
    ) -> Any:
        """`path` is a template that `ids` fill in. Rate limits are kept by template."""
        options: Json = {"params": query}
        if files:
            assert isinstance(body, dict)
            options |= _with_files(body, files)
        elif body is not None:
            options["json"] = body
        route, http = Route(method, path, metadata=None, **ids), self.client.http
        with _as_api_error():
            async with asyncio.timeout(UPLOAD_SECONDS if files else CALL_SECONDS):
                try:
                    return await http.request(route, **options)
                except asyncio.CancelledError:
                    # Cancelled while waiting out a global rate limit, discord.py would never lift it.
                    http._global_over.set()
                    raise

    async def get(self, path: str, query: Mapping[str, str | int] | None = None, **ids: str) -> Any:
        return await self.call("GET", path, None, query=query, files=(), **ids)

    async def find(self, path: str, **ids: str) -> Json | None:
        """The object at `path`, or None if it does not exist or the bot may not see it."""
        try:
            found: Json = await self.get(path, None, **ids)
        except ApiError as error:
            if error.passing:
                raise
            return None
        return found


def _with_files(body: Json, files: Sequence[File]) -> Json:
    if sum(len(file.content) for file in files) > UPLOAD_BYTES:
        raise ApiError("too_long", "Discord takes files of up to 10 MiB", code=Code.TOO_LARGE)
    uploads = [discord.File(io.BytesIO(file.content), file.name) for file in files]
    body = body | {"attachments": [{"id": str(n), "filename": file.name} for n, file in enumerate(files)]}
    parts = [{"name": f"files[{n}]", "value": up.fp, "filename": up.filename} for n, up in enumerate(uploads)]
    return {"files": uploads, "form": [{"name": "payload_json", "value": json.dumps(body)}, *parts]}


@contextmanager
def _as_api_error() -> Iterator[None]:
    try:
        yield
    except discord.RateLimited as error:
        raise ApiError("retry", "rate limited", status=429, retry_after=error.retry_after) from None
    except discord.HTTPException as error:
        detail = f"Discord answered {error.status}, code {error.code}: {error.text[:200]}"
        # Discord bars an address that keeps drawing these two, so they are not retried in haste.
        wait = 10 if error.status in (401, 429) else None
        raise ApiError(
            _fault(error), detail, status=error.status, code=error.code, retry_after=wait
        ) from None
    except (aiohttp.ClientError, OSError, json.JSONDecodeError) as error:
        # Only the kind is named: the address of an interaction holds its token.
        raise ApiError("retry", f"Discord did not answer ({type(error).__name__})") from None


def _fault(error: discord.HTTPException) -> SurfaceFault:
    # After a 401 the answer waits for a process that has a good token.
    if error.status >= 500 or error.status in (401, 408, 429):
        return "retry"
    if error.code in (Code.UNKNOWN_MESSAGE, Code.TOO_MANY_EDITS):
        return "gone"
    if error.status == 413 or (error.code == Code.INVALID_BODY and "In content:" in error.text):
        return "too_long"
    return "closed"


def _sweep_rate_limits_rarely(http: HTTPClient) -> None:
    """discord.py walks all its rate limits whenever it adds one, and every new thread adds several."""
    sweep, due = http._try_clear_expired_ratelimits, 0.0

    def sweep_if_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SWEEP_SECONDS
            sweep()

    http._try_clear_expired_ratelimits = sweep_if_due  # type: ignore[method-assign]


def _quieten_library() -> None:
    """discord.py logs whole messages at debug level, and interaction tokens when rate limited."""
    logging.getLogger("discord").setLevel(logging.WARNING)
    logging.getLogger("discord.http").setLevel(logging.ERROR)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
