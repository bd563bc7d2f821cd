"""Gets payloads to the bot, over Socket Mode or signed HTTP, until it acknowledges them."""

import asyncio
import contextlib
import hashlib
import hmac
import itertools
import json
import time
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.fakes.slack.state import SIGNING_SECRET

_MOST_CONNECTIONS = 10


def signed_headers(body, *, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"x-slack-request-timestamp": timestamp, "x-slack-signature": f"v0={digest}"}


class Connection:
    def __init__(self, socket):
        self.socket = socket
        self.deaf = False  # stays open, but answers no ping and carries nothing
        self.pings = 0
        self.unacknowledged = {}  # envelope id: (time sent, future that says whether it was acknowledged)


class Delivery:
    def __init__(self):
        self.connections = []  # those that get payloads
        self.opened = 0
        self.urls = []  # with any, payloads go over HTTP
        self.ack_seconds = 3.0
        self.ack_delays = []
        self._tickets = set()
        self._sockets = set()
        self._serial = itertools.count()
        self._turn = itertools.count()
        self._session = None
        self._closed = False

    def new_ticket(self):
        ticket = f"ticket-{next(self._serial)}"
        self._tickets.add(ticket)
        return ticket

    async def serve_socket(self, request):
        ticket = request.query.get("ticket")
        if ticket not in self._tickets or len(self.connections) >= _MOST_CONNECTIONS:
            raise web.HTTPForbidden
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(autoping=False, timeout=0.2)
        connection = Connection(socket)
        try:
            await socket.prepare(request)
            self._sockets.add(socket)
            await socket.send_json({"type": "hello", "num_connections": len(self.connections) + 1})
            self.connections.append(connection)
            self.opened += 1
            async for frame in socket:
                if not connection.deaf:
                    await self._read(connection, frame)
        except ConnectionError:
            pass
        finally:
            self._sockets.discard(socket)
            self._retire(connection)
            for _, outcome in connection.unacknowledged.values():
                _settle(outcome, False)
        return socket

    async def _read(self, connection, frame):
        if frame.type is aiohttp.WSMsgType.PING:
            connection.pings += 1
            await connection.socket.pong(frame.data)
        elif frame.type is aiohttp.WSMsgType.TEXT:
            sent, outcome = connection.unacknowledged.pop(json.loads(frame.data)["envelope_id"])
            self.ack_delays.append(time.monotonic() - sent)
            _settle(outcome, True)

    def _retire(self, connection):
        if connection in self.connections:
            self.connections.remove(connection)

    async def disconnect(self, reason):
        """Tells every bot that its socket is about to go. Acknowledgements on it still count."""
        for connection in list(self.connections):
            self._retire(connection)
            await connection.socket.send_json({"type": "disconnect", "reason": reason})

    async def drop(self):
        await asyncio.gather(*(socket.close() for socket in list(self._sockets)))

    def go_deaf(self):
        for connection in list(self.connections):
            connection.deaf = True
            self._retire(connection)

    async def deliver(self, kind, payload, attempt=0):
        while not await self.offer(kind, payload, attempt):
            if self._closed:
                raise AssertionError("Slack closed with a payload unacknowledged")
            attempt += 1
            await asyncio.sleep(0.1)

    async def offer(self, kind, payload, attempt=0):
        """One try. Says whether it was acknowledged in time."""
        if self.urls:
            return await self._post(kind, payload, attempt)
        if not self.connections:
            return False
        connection = self.connections[next(self._turn) % len(self.connections)]
        envelope = {
            "type": kind,
            "envelope_id": f"envelope-{next(self._serial)}",
            "payload": payload,
            "accepts_response_payload": kind != "events_api",
            "retry_attempt": attempt,
            "retry_reason": "timeout" if attempt else "",
        }
        loop = asyncio.get_running_loop()
        outcome = loop.create_future()
        connection.unacknowledged[envelope["envelope_id"]] = (time.monotonic(), outcome)
        deadline = loop.call_later(self.ack_seconds, _settle, outcome, False)
        try:
            await connection.socket.send_json(envelope)
            return await outcome
        except ConnectionError:
            return False
        finally:
            deadline.cancel()

    async def _post(self, kind, payload, attempt):
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"content-type": content_type, **signed_headers(body)}
        if attempt:
            headers |= {"x-slack-retry-num": str(min(attempt, 3)), "x-slack-retry-reason": "http_error"}
        self._session = self._session or aiohttp.ClientSession()
        url = self.urls[next(self._turn) % len(self.urls)]
        sent = time.monotonic()
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            async with asyncio.timeout(self.ack_seconds):
                async with self._session.post(url, data=body, headers=headers) as response:
                    if response.status == 200:
                        self.ack_delays.append(time.monotonic() - sent)
                        return True
        return False

    async def close(self):
        self._closed = True
        await self.drop()
        if self._session:
            await self._session.close()


def _settle(outcome, acknowledged):
    if not outcome.done():
        outcome.set_result(acknowledged)
