"""Slack's Web API over one connection pool, with its errors sorted into the core's faults."""

import asyncio
import itertools
import logging
import operator
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.slack.settings import SlackSettings
from bot.common.errors import SettingsError
from bot.common.retry import Retry
from bot.platform import SurfaceError, SurfaceFault

Json = dict[str, Any]
Fetch = Callable[[Callable[[], Awaitable[Json]]], Awaitable[Json]]

CALL_SECONDS = 15
REPLY_BYTES = 16 * 1024 * 1024
NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError)
RECONNECT = Retry(longest=30)
_BAD_TOKEN = {"account_inactive", "invalid_auth", "not_authed", "token_expired", "token_revoked"}
_FAULTS: dict[str, SurfaceFault] = {
    # A reply waits in the inbox until the operator has mended the token.
    **dict.fromkeys(_BAD_TOKEN, "retry"),
    "external_channel_migrating": "retry",
    "fatal_error": "retry",
    "file_update_failed": "retry",
    "internal_error": "retry",
    "org_login_required": "retry",
    "rate_limited": "retry",
    "ratelimited": "retry",
    "request_timeout": "retry",
    "service_unavailable": "retry",
    "team_added_to_org": "retry",
    "update_failed": "retry",
    "msg_blocks_too_long": "too_long",
    "msg_too_long": "too_long",
    "block_mismatch": "gone",
    "cant_update_message": "gone",
    "edit_window_closed": "gone",
    "message_not_found": "gone",
}

# Below this level, Bolt and the SDK log whole payloads, and so what people wrote.
sdk_logger = logging.getLogger(f"{__package__}.sdk")
sdk_logger.setLevel(logging.ERROR)


class SlackError(SurfaceError):
    """`code` is Slack's name for the error, or a few words on why no answer came."""

    def __init__(self, fault: SurfaceFault, method: str, code: str, retry_after: float | None = None) -> None:
        super().__init__(fault, f"{method}: {code}", retry_after=retry_after, unsent=code == "ratelimited")
        self.code = code


def bad_bot_token(code: str) -> SettingsError:
    return SettingsError(
        f"Slack does not accept SLACK_BOT_TOKEN ({code}). Install the app in your workspace, and copy the "
        "Bot User OAuth Token (xoxb-...) from its OAuth & Permissions page."
    )


def bad_app_token(code: str) -> SettingsError:
    return SettingsError(
        f"Slack does not accept SLACK_APP_TOKEN ({code}). Switch Socket Mode on, and make an App-Level Token "
        "(xapp-...) with the scope connections:write on the app's Basic Information page."
    )


class ReplyTooLarge(aiohttp.ClientPayloadError):
    pass


class _LimitedResponse(aiohttp.ClientResponse):
    """The SDK reads a reply whole, and neither it nor aiohttp has a limit to set."""

    async def read(self) -> bytes:
        if self._body is None:  # where `json` and `text` look for it
            body = bytearray()
            async for chunk in self.content.iter_any():
                body += chunk
                if len(body) > REPLY_BYTES:
                    raise ReplyTooLarge
            self._body = bytes(body)
        return self._body


class Api:
    def __init__(self, settings: SlackSettings) -> None:
        token = settings.slack_bot_token and settings.slack_bot_token.get_secret_value()
        self.session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=CALL_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_LimitedResponse,
        )
        # The SDK would repeat a post whose response was lost. The core looks for it first.
        self.client = AsyncWebClient(
            token or "", settings.slack_api_url, session=self.session, retry_handlers=[], logger=sdk_logger
        )
        self._token_refusals: asyncio.Queue[str] = asyncio.Queue()

    async def send(self, method: str, **arguments: Any) -> Json:
        return await self._call(
            method, json={name: value for name, value in arguments.items() if value is not None}
        )

    async def query(self, method: str, **arguments: Any) -> Json:
        """For the methods that take no JSON."""
        return await self._call(method, params=arguments)

    async def pages(
        self, method: str, arguments: Json, *, most: int | None = None, fetch: Fetch = operator.call
    ) -> AsyncIterator[Json]:
        """Follows a query's cursor. Each request goes through `fetch`, which may retry it."""
        cursor = None
        for _ in itertools.islice(itertools.count(), most):
            page = await fetch(partial(self.query, method, cursor=cursor, **arguments))
            yield page
            if not (cursor := next_cursor(page)):
                return

    async def identify(self) -> tuple[Json, set[str]]:
        """Whose the bot token is, and its scopes."""
        response = await self._authenticate("auth.test", self.client.token or "", bad_bot_token)
        if not response.get("bot_id"):
            raise bad_bot_token("it is not a bot's token")
        return _body(response), set(response.headers.get("x-oauth-scopes", "").replace(",", " ").split())

    async def socket_url(self, app_token: str) -> str:
        return str((await self._authenticate("apps.connections.open", app_token, bad_app_token))["url"])

    async def until_token_refused(self) -> None:
        raise bad_bot_token(await self._token_refusals.get())

    async def aclose(self) -> None:
        await self.session.close()

    async def _authenticate(
        self, method: str, token: str, refused: Callable[[str], SettingsError]
    ) -> AsyncSlackResponse:
        if not token.isprintable():
            raise refused("it holds a line break or a hidden character")
        try:
            return await self._request(method, params={"token": token})
        except SlackError as error:
            if error.fault == "retry" and error.code not in _BAD_TOKEN:
                raise
            raise refused(error.code) from None

    async def _call(self, method: str, **request: Any) -> Json:
        try:
            return _body(await self._request(method, **request))
        except SlackError as error:
            if error.code in _BAD_TOKEN:
                self._token_refusals.put_nowait(error.code)
            raise

    async def _request(self, method: str, **request: Any) -> AsyncSlackResponse:
        if self.session.closed:  # the SDK would quietly open another
            raise SlackError("retry", method, "shutting down")
        try:
            return await self.client.api_call(method, **request)
        except SlackApiError as error:
            raise _refusal(method, error.response) from None
        except ReplyTooLarge:
            raise SlackError("retry", method, f"a reply of over {REPLY_BYTES // 2**20} MB") from None
        except NETWORK_ERRORS as error:
            raise SlackError("retry", method, type(error).__name__) from None


def next_cursor(page: Json) -> str | None:
    return (page.get("response_metadata") or {}).get("next_cursor")


def _body(response: AsyncSlackResponse) -> Json:
    assert isinstance(response.data, dict)  # the SDK has checked its "ok"
    return response.data


def _refusal(method: str, response: object) -> SlackError:
    if not isinstance(response, AsyncSlackResponse):
        return SlackError("retry", method, "an unreadable response")
    code = response.data.get("error") if isinstance(response.data, dict) else None
    status = response.status_code
    if not code or status == 429 or status >= 500:
        return SlackError("retry", method, code or f"HTTP {status}", _retry_after(response.headers))
    return SlackError(_FAULTS.get(code, "closed"), method, code)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        return float(headers["Retry-After"])
    except (KeyError, ValueError):
        return None
