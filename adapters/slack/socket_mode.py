"""Socket Mode.

The SDK's client retries a bad token for ever, and on a refresh closes the old socket while events on
it still await their acknowledgement. This one stops on a bad token, and lets the two sockets overlap.
"""

import asyncio
import contextlib
import json
import logging
import time

import aiohttp
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from adapters.slack.api import CALL_SECONDS, NETWORK_ERRORS, RECONNECT, Api, Json, SlackError, bad_app_token
from adapters.slack.incoming import MADE_PRIVATE, is_from_person
from bot.common.tasks import BackgroundTasks
from bot.platform import is_passing

logger = logging.getLogger(__name__)

PING_SECONDS = 10.0  # after this much silence; a socket is dead if no pong comes in half as long again
_OVERLAP_SECONDS = 10
_STEADY_SECONDS = 5

Socket = aiohttp.ClientWebSocketResponse


class SocketMode:
    def __init__(self, api: Api, app_token: str, app: AsyncApp) -> None:
        self._api = api
        self._app_token = app_token
        self._app = app
        self._sockets: set[Socket] = set()
        self._tasks = BackgroundTasks()

    @property
    def connected(self) -> bool:
        return any(not socket.closed for socket in self._sockets)

    async def run(self) -> None:
        try:
            while True:
                await RECONNECT.call(self._serve, is_passing, "Connecting to Slack")
        finally:
            await self._tasks.finish(0)
            await asyncio.gather(*map(self._close, list(self._sockets)), return_exceptions=True)

    async def _connect(self) -> Socket:
        url = await self._api.socket_url(self._app_token)
        try:
            async with asyncio.timeout(CALL_SECONDS):
                socket: Socket = await self._api.session.ws_connect(
                    url,
                    heartbeat=PING_SECONDS,
                    proxy=self._api.client.proxy,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )
        except NETWORK_ERRORS as error:  # its text would show the address, which holds a ticket
            raise SlackError("retry", "socket", type(error).__name__) from None
        self._sockets.add(socket)
        logger.info("Connected to Slack")
        return socket

    async def _serve(self) -> None:
        """Returns when another socket is needed."""
        began, socket = time.monotonic(), await self._connect()
        reason = await self._read(socket)
        if reason == "link_disabled":
            raise bad_app_token("Socket Mode was switched off")
        if reason is None:
            logger.warning("Lost the connection to Slack")
            await self._close(socket)
        else:
            self._tasks.start(self._drain(socket))
        if time.monotonic() - began < _STEADY_SECONDS:
            raise SlackError("retry", "socket", "closed soon after it opened")

    async def _drain(self, socket: Socket) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_OVERLAP_SECONDS):
                while await self._read(socket) is not None:
                    pass
        await self._close(socket)

    async def _close(self, socket: Socket) -> None:
        self._sockets.discard(socket)
        await socket.close()

    async def _read(self, socket: Socket) -> str | None:
        """Reads until Slack gives a reason to reconnect, or until the socket is gone."""
        with contextlib.suppress(ConnectionError, aiohttp.ClientError):
            async for frame in socket:
                envelope = _parse(frame)
                if envelope.get("type") == "disconnect":
                    return str(envelope.get("reason"))
                if "envelope_id" not in envelope:
                    continue
                if _is_noise(envelope):
                    await _acknowledge(socket, envelope)
                else:
                    self._tasks.start(self._dispatch(socket, envelope))
        return None

    async def _dispatch(self, socket: Socket, envelope: Json) -> None:
        request = AsyncBoltRequest(mode="socket_mode", body=envelope.get("payload") or {})
        if (await self._app.async_dispatch(request)).status < 500:
            await _acknowledge(socket, envelope)


def _parse(frame: aiohttp.WSMessage) -> Json:
    if frame.type is aiohttp.WSMsgType.TEXT:
        with contextlib.suppress(ValueError):
            if isinstance(envelope := json.loads(frame.data), dict):
                return envelope
    return {}


def _is_noise(envelope: Json) -> bool:
    """Each of the bot's own posts and edits comes back as an event. Those need not go through Bolt."""
    event = (envelope.get("payload") or {}).get("event") or {}
    if event.get("subtype") == MADE_PRIVATE:
        return False
    return event.get("type") == "message" and not is_from_person(event.get("message") or event)


async def _acknowledge(socket: Socket, envelope: Json) -> None:
    with contextlib.suppress(ConnectionError):  # Slack will send it again
        await socket.send_json({"envelope_id": envelope["envelope_id"]})
