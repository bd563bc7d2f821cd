"""The gateway: any number of sessions, each of which gets every event of its shard."""

import asyncio
import contextlib
import json
import time
import uuid
from collections import deque

from aiohttp import WSMsgType, web

from tests.fakes.discord.world import BOT_ID, TOKEN, user

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, ACK = 0, 1, 2, 6, 7, 9, 10, 11
GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15
RESUMABLE_SECONDS = 60
RESUMABLE_EVENTS = 5000


class Connection:
    """Frames queue up, so that a frozen bot holds nobody else back."""

    def __init__(self, socket, transport):
        self.socket = socket
        self.transport = transport
        self.frames = asyncio.Queue()

    def send(self, op, data=None):
        self.frames.put_nowait(json.dumps({"op": op, "d": data, "s": None, "t": None}))

    async def write(self):
        with contextlib.suppress(ConnectionError):
            while True:
                await self.socket.send_str(await self.frames.get())


class Session:
    def __init__(self, shard, intents):
        self.id = uuid.uuid4().hex
        self.shard, self.shard_count = shard
        self.intents = intents
        self.sequence = 0
        self.sent = deque(maxlen=RESUMABLE_EVENTS)
        self.connection = None
        self.left_at = 0.0

    def holds(self, guild):
        return self.shard == ((int(guild.id) >> 22) % self.shard_count if guild else 0)

    def dispatch(self, event, encoded):
        self.sequence += 1
        frame = f'{{"op":{DISPATCH},"t":"{event}","s":{self.sequence},"d":{encoded}}}'
        self.sent.append((self.sequence, frame))
        if self.connection:
            self.connection.frames.put_nowait(frame)


class Gateway:
    def __init__(self, world, violations):
        self.world = world
        self.violations = violations
        self.sessions: dict[str, Session] = {}
        self.connections: set[Connection] = set()
        self.identifies = 0
        self.resumes = 0
        self.logins_left = 1000
        self.heartbeat_seconds = 41.25
        self.heartbeats = 0
        self.answers_heartbeats = True
        self.accepts_connections = True
        self.refused_connections = 0
        self.content_intent_enabled = True
        self.least_shards = 1
        world.publish = self.publish

    @property
    def url(self):
        return self.world.url.replace("http", "ws", 1) + "/gateway"

    @property
    def listening(self):
        return [session for session in self.sessions.values() if session.connection]

    def publish(self, event, data, guild):
        if event.startswith("MESSAGE_"):
            intent = GUILD_MESSAGES | MESSAGE_CONTENT if guild else DIRECT_MESSAGES
        else:
            intent = 0 if event == "INTERACTION_CREATE" else GUILDS
        encoded = json.dumps(data)
        for session in list(self.sessions.values()):
            if not session.connection and time.monotonic() - session.left_at > RESUMABLE_SECONDS:
                del self.sessions[session.id]
            elif session.holds(guild) and session.intents & intent == intent:
                session.dispatch(event, encoded)

    def cut(self):
        """The network fails: no close frame, and sessions stay resumable."""
        for connection in self.connections:
            connection.transport.abort()

    def ask_to_reconnect(self):
        for connection in self.connections:
            connection.send(RECONNECT)

    def invalidate(self):
        self.sessions.clear()
        for connection in self.connections:
            connection.send(INVALID_SESSION, False)

    async def close_with(self, code):
        if code in (4007, 4009):  # a bad sequence number, a session timed out
            self.sessions.clear()
        for connection in list(self.connections):
            await connection.socket.close(code=code)

    async def handle(self, request):
        if not self.accepts_connections:
            self.refused_connections += 1
            return web.Response(status=503)
        if (request.query.get("v"), request.query.get("encoding")) != ("10", "json"):
            self.violations.append(f"gateway opened with {request.query_string}")
        socket = web.WebSocketResponse(timeout=1)
        connection = Connection(socket, request.transport)
        writer = asyncio.create_task(connection.write())
        session = None
        try:
            await socket.prepare(request)
            self.connections.add(connection)
            connection.send(HELLO, {"heartbeat_interval": self.heartbeat_seconds * 1000})
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                session = await self._receive(connection, json.loads(frame.data)) or session
            if session and frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001):
                self.sessions.pop(session.id, None)
        except ConnectionError:
            pass
        finally:
            writer.cancel()
            self.connections.discard(connection)
            if session and session.connection is connection:
                session.connection, session.left_at = None, time.monotonic()
        return socket

    async def _receive(self, connection, frame):
        if frame["op"] == HEARTBEAT:
            self.heartbeats += 1
            if self.answers_heartbeats:
                connection.send(ACK)
        elif frame["op"] == IDENTIFY:
            self.identifies += 1
            self.logins_left -= 1
            if self.logins_left < 0:
                self.violations.append("the day's logins are used up, so Discord resets the token")
            if not (code := self._reason_to_close(frame["d"])):
                return self._identify(connection, frame["d"])
            await connection.socket.close(code=code)
        elif frame["op"] == RESUME:
            return self._resume(connection, frame["d"])
        else:
            self.violations.append(f"unexpected gateway opcode {frame['op']}")
        return None

    def _reason_to_close(self, identify):
        shard, count = identify.get("shard", (0, 1))
        reasons = {
            4004: identify["token"] != TOKEN,
            4010: not 0 <= shard < count,
            4011: count < self.least_shards,
            4014: identify["intents"] & MESSAGE_CONTENT and not self.content_intent_enabled,
        }
        return next((code for code, applies in reasons.items() if applies), None)

    def _identify(self, connection, identify):
        session = Session(identify.get("shard", (0, 1)), identify["intents"])
        session.connection = connection
        self.sessions[session.id] = session
        guilds = [guild for guild in self.world.guilds.values() if session.holds(guild)]
        ready = {
            "v": 10,
            "user": user(BOT_ID),
            "guilds": [{"id": guild.id, "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": self.url,
            "shard": [session.shard, session.shard_count],
            "application": {"id": BOT_ID, "flags": 0},
        }
        session.dispatch("READY", json.dumps(ready))
        for guild in guilds:
            session.dispatch("GUILD_CREATE", json.dumps(guild.arrival() | {"unavailable": False}))
        return session

    def _resume(self, connection, resume):
        session = self.sessions.get(resume["session_id"])
        if not session or resume["token"] != TOKEN or (resume["seq"] or 0) + 1 < session.sent[0][0]:
            connection.send(INVALID_SESSION, False)
            return None
        self.resumes += 1
        session.connection = connection
        for sequence, frame in session.sent:
            if sequence > (resume["seq"] or 0):
                connection.frames.put_nowait(frame)
        session.dispatch("RESUMED", "{}")
        return session
