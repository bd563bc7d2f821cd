"""The REST routes for the bot's account, servers, channels and messages."""

import bisect
import itertools
import time
from collections import Counter

from aiohttp import web

from tests.fakes.discord import rules
from tests.fakes.discord.rules import Refusal, Violation
from tests.fakes.discord.world import (
    BOT_ID,
    DM,
    FORUM,
    LONG_AGO,
    PERMISSIONS,
    PUBLIC_THREAD,
    TEXT,
    USER_IDS,
    user,
)

_CONTENT_INTENT_FLAG = 1 << 19


class Rest:
    def __init__(self, world, gateway, http, violations):
        self.world = world
        self.gateway = gateway
        self.violations = violations
        self.nonce_seconds = 180
        self.closed_dms: set[str] = set()
        self.typing = Counter()  # by channel id
        self.interactions_endpoint_url = None
        self.public_bot = False
        self._calls = http.calls
        self._nonces = {}

        channel = "/channels/{channel_id}"
        message = channel + "/messages/{message_id}"
        for route in (
            ("GET", "/users/@me", "login", self.me),
            ("GET", "/oauth2/applications/@me", "login", self.application),
            ("GET", "/gateway/bot", "gateway", self.gateway_advice),
            ("GET", "/users/@me/guilds", "servers", self.list_guilds),
            ("GET", "/guilds/{guild_id}", "servers", self.get_guild),
            ("GET", "/guilds/{guild_id}/channels", "channels", self.list_channels),
            ("GET", "/guilds/{guild_id}/members/{user_id}", "member", self.get_member),
            ("GET", "/guilds/{guild_id}/threads/active", "threads", self.active_threads),
            ("GET", channel + "/threads/archived/public", "threads", self.archived_threads),
            ("GET", channel + "/thread-members/{user_id}", "member", self.get_thread_member),
            ("POST", "/users/@me/channels", "dm", self.open_dm),
            ("GET", channel, "read", self.get_channel),
            ("PATCH", channel, "unarchive", self.unarchive),
            ("POST", channel + "/typing", "typing", self.start_typing),
            ("GET", channel + "/messages", "read", self.history),
            ("POST", channel + "/messages", "post", self.post),
            ("GET", message, "read", self.get_message),
            ("PATCH", message, "edit", self.edit),
            ("DELETE", message, "delete", self.delete),
            ("POST", message + "/threads", "thread", self.start_thread),
        ):
            http.route(*route)
        http.app.router.add_get("/attachments/{channel_id}/{id}/{name}", self.download)

    def me(self, call):
        return user(BOT_ID)

    def application(self, call):
        return {
            "id": BOT_ID,
            "name": "Threadhand",
            "description": "",
            "icon": None,
            "bot_public": self.public_bot,
            "bot_require_code_grant": False,
            "owner": user(USER_IDS["owner"]),
            "verify_key": "0" * 64,
            "flags": _CONTENT_INTENT_FLAG if self.gateway.content_intent_enabled else 0,
            "interactions_endpoint_url": self.interactions_endpoint_url,
        }

    def gateway_advice(self, call):
        limit = {
            "total": 1000,
            "remaining": self.gateway.logins_left,
            "reset_after": 3_600_000,
            "max_concurrency": 16,
        }
        return {"url": self.gateway.url, "shards": self.gateway.least_shards, "session_start_limit": limit}

    def list_guilds(self, call):
        limit, after = int(call.query.get("limit", 200)), int(call.query.get("after", 0))
        rules.require(1 <= limit <= 200, "limit", "Must be between 1 and 200.")
        guilds = (g for g in self.world.guilds.values() if int(g.id) > after and BOT_ID in g.members)
        return [
            {"id": guild.id, "name": guild.name, "permissions": str(guild.bot_permissions)}
            for guild in itertools.islice(guilds, limit)
        ]

    def get_guild(self, call):
        return self._guild(call).payload()

    def list_channels(self, call):
        return [channel.payload() for channel in self._guild(call).channels.values()]

    def get_member(self, call):
        guild = self._guild(call)
        if call.path["user_id"] not in guild.members:
            raise Refusal(404, 10007, "Unknown Member")
        return guild.member(call.path["user_id"])

    def active_threads(self, call):
        return {"threads": [t.payload() for t in self._guild(call).threads if not t.archived], "members": []}

    def archived_threads(self, call):
        channel, limit = self._channel(call), int(call.query.get("limit", 50))
        rules.require(2 <= limit <= 100, "limit", "Must be between 2 and 100.")
        self._need(channel, "read_history")
        public = (t for t in channel.guild.threads if t.parent is channel and t.type == PUBLIC_THREAD)
        found = [t for t in public if t.archived and t.archived_at < call.query.get("before", "9")]
        found.sort(key=lambda thread: thread.archived_at, reverse=True)
        return {
            "threads": [t.payload() for t in found[:limit]],
            "members": [],
            "has_more": len(found) > limit,
        }

    def get_thread_member(self, call):
        thread, id = self._channel(call), call.path["user_id"]
        if id not in (thread.owner_id, *thread.members):
            raise Refusal(404, 10007, "Unknown Member")
        return {"id": thread.id, "user_id": id, "join_timestamp": LONG_AGO, "flags": 0}

    def open_dm(self, call):
        return self.world.dm(str(call.body["recipient_id"])).payload()

    def get_channel(self, call):
        return self._channel(call).payload()

    def unarchive(self, call):
        thread = self._channel(call)
        rules.require(thread.parent and call.body == {"archived": False}, "body", "Needs Manage Channels.")
        if thread.locked:
            raise Refusal(403, 50001, "Missing Access")
        self.world.set_thread(thread, archived=False)
        return thread.payload()

    def start_typing(self, call):
        self.typing[self._writable(call).id] += 1

    def history(self, call):
        channel = self._channel(call)
        limit = int(call.query.get("limit", 50))
        rules.require(1 <= limit <= 100, "limit", "Must be between 1 and 100.")
        rules.require(len(call.query.keys() - {"limit"}) <= 1, "query", "Only one of before and after.")
        if not self._may(channel, "read_history"):
            return []
        order = channel.order
        if "after" in call.query:
            places = range(bisect.bisect_right(order, int(call.query["after"])), len(order))
        else:
            places = reversed(range(bisect.bisect_left(order, int(call.query.get("before", 1 << 64)))))
        found = itertools.islice(filter(None, (channel.messages.get(str(order[p])) for p in places)), limit)
        return sorted(map(self._fresh, found), key=lambda message: -int(message["id"]))

    def get_message(self, call):
        channel = self._channel(call)
        self._need(channel, "read_history")
        return self._fresh(self._message(channel, call))

    def post(self, call):
        channel, body = self._writable(call), call.body
        rules.check_message(body, call.files)
        if call.files:
            self._need(channel, "attach_files")
        nonce = body.get("nonce")
        sent_at, first = self._nonces.get(nonce, (0, None))
        if first and body.get("enforce_nonce") and time.monotonic() - sent_at < self.nonce_seconds:
            return first | {"nonce": nonce}

        reply = self._reply_fields(channel, body.get("message_reference"))
        described = zip(self.world.attach(channel, call.files), body.get("attachments", ()), strict=True)
        message = self.world.add_message(
            channel,
            BOT_ID,
            content=(body.get("content") or "").strip(),
            components=body.get("components") or [],
            flags=body.get("flags", 0),
            attachments=[file | {"description": given.get("description")} for file, given in described],
            **reply,
        )
        if nonce:
            self._nonces[nonce] = (time.monotonic(), message)
        seen = self.world.show(message)
        seen.alt_texts = [file["description"] or "" for file in message["attachments"]]
        allowed = map(str, body["allowed_mentions"].get("users", ()))
        seen.notified = [id for id in allowed if f"<@{id}>" in message["content"]]
        question = reply.get("referenced_message")
        if channel.type == DM and (not question or question["content"].split("> ")[-1].startswith("/")):
            seen.private = True
            self.world.told[channel.owner_id].append(seen)
        elif question and channel.guild and not channel.parent:
            self.world.answers_in_channel.setdefault(question["id"], []).append(message["id"])
        return message | {"nonce": nonce}

    def edit(self, call):
        channel, message = self._own_message(call)
        rules.check_message(call.body, call.files)
        message.update({key: call.body[key] for key in ("content", "components") if key in call.body})
        message["content"] = message["content"].strip()
        self.world.show(message)
        self.world.announce("MESSAGE_UPDATE", channel, message)
        return message

    def delete(self, call):
        channel, message = self._own_message(call)
        self.world.remove_message(channel, message["id"])

    def start_thread(self, call):
        channel = self._channel(call)
        rules.check_length(call.body["name"], "name", 100)
        duration = call.body.get("auto_archive_duration", 1440)
        rules.require(duration in (60, 1440, 4320, 10080), "auto_archive_duration", "Not a choice.")
        if channel.type != TEXT:
            kind = Violation if channel.parent or channel.type == DM else Refusal
            raise kind(400, 50024, "Cannot execute action on this channel type")
        self._need(channel, "create_threads")
        message = self._message(channel, call)
        if message["id"] in self.world.channels:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        return self.world.open_thread(channel, message["id"], call.body["name"], BOT_ID).payload()

    async def download(self, request):
        self._calls["download"] += 1
        if "Authorization" in request.headers:
            self.violations.append("the token was sent to the file host")
        content = self.world.files.get(request.match_info["id"])
        if content is None or request.query.get("hm") != str(self.world.link_generation):
            return web.Response(status=404, text="This content is no longer available.")
        return web.Response(body=content)

    def _reply_fields(self, channel, reference):
        if not reference:
            return {}
        if not self._may(channel, "read_history"):
            raise Refusal(400, 160002, "Cannot reply without permission to read message history")
        rules.require(
            reference.get("channel_id", channel.id) == channel.id, "message_reference", "Elsewhere."
        )
        if question := channel.messages.get(str(reference["message_id"])):
            return {"type": 19} | self.world.reference_to(question)
        if reference.get("fail_if_not_exists", True):
            raise rules.form_error("message_reference", "Unknown message", "REPLIES_UNKNOWN_MESSAGE", Refusal)
        return {}

    def _fresh(self, message):
        links = [self.world.signed(message["channel_id"], file) for file in message["attachments"]]
        return message | {"attachments": links}

    def _guild(self, call):
        rules.require(call.path["guild_id"].isdigit(), "guild_id", "Not a snowflake.")
        if not (guild := self.world.guilds.get(call.path["guild_id"])):
            raise Refusal(404, 10004, "Unknown Guild")
        return guild

    def _channel(self, call):
        rules.require(call.path["channel_id"].isdigit(), "channel_id", "Not a snowflake.")
        if not (channel := self.world.channels.get(call.path["channel_id"])):
            raise Refusal(404, 10003, "Unknown Channel")
        if not self._may(channel, "view"):
            raise Refusal(403, 50001, "Missing Access")
        return channel

    def _writable(self, call):
        channel = self._channel(call)
        if channel.type == FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        if channel.type == DM and channel.owner_id in self.closed_dms:
            raise Refusal(403, 50007, "Cannot send messages to this user")
        if channel.locked:
            raise Refusal(403, 160005, "Thread is locked")
        self._need(channel, "send_in_threads" if channel.parent else "send")
        return channel

    def _message(self, channel, call):
        if not (message := channel.messages.get(call.path["message_id"])):
            raise Refusal(404, 10008, "Unknown Message")
        return message

    def _own_message(self, call):
        channel = self._channel(call)
        message = self._message(channel, call)
        if message["author"]["id"] != BOT_ID:
            raise Violation(403, 50005, "Cannot edit a message authored by another user")
        if channel.archived:
            raise Refusal(400, 50083, "Thread is archived")
        if channel.locked:
            raise Refusal(403, 160005, "Thread is locked")
        return channel, message

    def _may(self, channel, permission):
        return not channel.guild or channel.guild.bot_permissions & PERMISSIONS[permission]

    def _need(self, channel, permission):
        if not self._may(channel, permission):
            raise Refusal(403, 50013, "Missing Permissions")
