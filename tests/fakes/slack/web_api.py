"""The Web API's methods, the file host, and the faults that can be put in their way."""

import asyncio
import json
import mimetypes
import random
from collections import Counter, defaultdict, deque

from aiohttp import web

from tests.fakes.slack.rules import RateLimits, Refusal, Specs, check_content, require
from tests.fakes.slack.state import APP_TOKEN, BOT_ID, BOT_TOKEN, BOT_USER, SCOPES

_ACTIONS = {"post": "chat.postMessage", "edit": "chat.update", "read": "conversations.replies"}
_PASSING_FAULTS = ("rate_limit", "server_error", "drop_response")
_ERRORS = {
    ("chat.postMessage", "too_long"): "msg_blocks_too_long",
    ("chat.update", "too_long"): "msg_too_long",
    ("chat.postMessage", "closed"): "is_archived",
    ("chat.update", "closed"): "is_inactive",
}
_LOGIN_PAGE = "<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in</body></html>"


class WebApi:
    def __init__(self, slack, specs, rate_limits):
        self.scopes = set(SCOPES)
        self.revoked = False
        self.page_size = 200  # Slack may return fewer than asked for, and gives a throttled app 15
        self.retry_after = 0.3
        self.sharing_seconds = 0  # from the end of an upload until history lists its file
        self.calls = Counter()
        self.rate_limited = Counter()
        self._slack = slack
        self._state = slack.state
        self._specs = Specs(specs)
        self._rates = RateLimits() if rate_limits else None
        self._faults = defaultdict(deque)
        self._random_share, self._random = 0, random.Random(0)
        self._uploads = {}  # file id: {"name", "length", "content"}
        self._methods = {
            "agents.sessions.setStatus": (self._set_status, "chat:write"),
            "apps.connections.open": (self._open_connection, None),
            "auth.test": (self._identify, None),
            "chat.delete": (self._delete, "chat:write"),
            "chat.postEphemeral": (self._post_ephemeral, "chat:write"),
            "chat.postMessage": (self._post, "chat:write"),
            "chat.update": (self._update, "chat:write"),
            "conversations.history": (self._history, None),
            "conversations.info": (self._describe_channel, None),
            "conversations.members": (self._list_members, None),
            "conversations.replies": (self._replies, None),
            "files.completeUploadExternal": (self._complete_upload, "files:write"),
            "files.getUploadURLExternal": (self._begin_upload, "files:write"),
            "files.info": (self._describe_file, "files:read"),
            "usergroups.list": (self._list_groups, "usergroups:read"),
            "users.conversations": (self._list_channels, None),
            "users.info": (self._describe_user, "users:read"),
        }

    def fail(self, action, fault, times, skip):
        self._faults[_ACTIONS.get(action, action)].extend([None] * skip + [fault] * times)

    def fail_at_random(self, share, seed):
        self._random_share, self._random = share, random.Random(seed)

    def _next_fault(self, method):
        if self._faults[method]:
            return self._faults[method].popleft()
        if method in _ACTIONS.values() and self._random.random() < self._random_share:
            return self._random.choice(_PASSING_FAULTS)
        return None

    async def serve(self, request):
        method = request.match_info["method"]
        arguments = dict(request.query)
        if request.content_type == "application/json":
            arguments |= json.loads(await request.read() or "{}")
        else:
            arguments |= await request.post()
        self.calls[method] += 1
        fault = self._next_fault(method)
        channel = self._state.channels.get(arguments.get("channel") or arguments.get("channel_id"))
        if (
            wait := self.retry_after
            if fault == "rate_limit"
            else self._rates and self._rates.wait(method, channel)
        ):
            self.rate_limited[method] += 1
            body = {"ok": False, "error": "ratelimited"}
            return web.json_response(body, status=429, headers={"Retry-After": str(wait)})
        if fault == "server_error":
            return web.Response(status=503, text="<html>Service Unavailable</html>", content_type="text/html")
        if fault not in (None, "drop_response", "hang_after"):
            return web.json_response({"ok": False, "error": _ERRORS.get((method, fault), fault)})
        body = self._answer(method, arguments, request.headers.get("Authorization", ""))
        if fault == "hang_after":
            await asyncio.Future()
        if fault == "drop_response" and request.transport:
            request.transport.abort()
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _answer(self, method, arguments, authorization):
        try:
            require(method in self._methods, "unknown_method", "a method that the stand-in lacks")
            handler, scope = self._methods[method]
            self._check_token(method, authorization.removeprefix("Bearer "))
            self._check_scope(scope)
            require(None not in arguments.values(), "invalid_arguments", "a null argument")
            self._specs.check(method, arguments)
            return {"ok": True, **handler(arguments)}
        except Refusal as refusal:
            if refusal.broken:
                self._slack.violations.append(f"{method}: {refusal.broken}")
            return {"ok": False, "error": refusal.error, **refusal.fields}
        except (KeyError, TypeError, ValueError) as error:
            self._slack.violations.append(f"{method}: malformed arguments, {error!r}")
            return {"ok": False, "error": "invalid_arguments"}

    def _check_token(self, method, token):
        if token not in (BOT_TOKEN, APP_TOKEN):
            raise Refusal("invalid_auth" if token else "not_authed")
        if (token == APP_TOKEN) != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        if self.revoked and token == BOT_TOKEN:
            raise Refusal("token_revoked")

    def _check_scope(self, scope):
        if scope and scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope)

    def _channel(self, channel_id):
        require(channel_id in self._state.channels, "channel_not_found", "an unknown channel")
        return self._state.channels[channel_id]

    def _thread(self, channel, arguments):
        thread = arguments.get("thread_ts")
        if thread is not None:
            if self._state.threads.get(thread) == {}:  # deleted, which the bot cannot have known
                raise Refusal("invalid_thread_ts")
            first = next(iter(self._state.threads.get(thread, {}).values()), None)
            require(first and first.channel is channel, "invalid_thread_ts", "thread_ts is no thread's root")
        return thread or ""

    def _own_message(self, arguments, error):
        posted = self._state.messages.get(arguments["ts"])
        if not posted or posted.channel is not self._channel(arguments["channel"]):
            raise Refusal("message_not_found")
        require(posted.seen and not posted.seen.private, error, "not a message that the bot can change")
        return posted

    def _identify(self, _):
        team = self._state.team("main")
        return {"team": "main", "team_id": team, "user": "threadhand", "user_id": BOT_USER, "bot_id": BOT_ID}

    def _open_connection(self, _):
        address = self._slack.url.replace("http", "ws", 1)
        return {"url": f"{address}/link?ticket={self._slack.delivery.new_ticket()}"}

    def _post(self, arguments):
        user = self._state.users.get(arguments["channel"])  # a person's id stands for their DM with the bot
        channel = (
            self._state.channel("dm", "main", user["name"]) if user else self._channel(arguments["channel"])
        )
        check_content(arguments)
        previews_off = arguments.get("unfurl_links") is False and arguments.get("unfurl_media") is False
        require(previews_off, "invalid_arguments", "link previews are on")
        posted = self._state.add_from_bot(channel, self._thread(channel, arguments), arguments)
        if user:
            self._slack.told(user["name"]).append(posted.seen)
        self._slack.changed(posted, posted.data)
        return {"channel": channel.id, "ts": posted.data["ts"], "message": posted.data}

    def _update(self, arguments):
        posted = self._own_message(arguments, "cant_update_message")
        check_content(arguments, text_limit=4000)
        previous = dict(posted.data)
        posted.show(arguments)
        change = {"subtype": "message_changed", "hidden": True, "previous_message": previous}
        self._slack.changed(posted, {**change, "message": posted.data})
        return {"channel": posted.channel.id, "ts": posted.data["ts"], "message": posted.data}

    def _delete(self, arguments):
        self._slack.remove(self._own_message(arguments, "cant_delete_message").data["ts"])
        return {}

    def _post_ephemeral(self, arguments):
        channel = self._channel(arguments["channel"])
        check_content(arguments)
        thread = self._thread(channel, arguments)
        shown = not thread or len(self._state.threads[thread]) > 1
        require(shown, "invalid_thread_ts", "an ephemeral message is not shown in a thread with no replies")
        posted = self._state.add_private(channel, thread, arguments)
        self._slack.private_replies.add(arguments["user"], posted)
        return {"message_ts": posted.data["ts"]}

    def _readable(self, arguments, action):
        """People paste links to anything, so an unknown channel breaks no rule here."""
        channel = self._state.channels.get(arguments["channel"])
        is_member = channel and BOT_USER in (channel.members or {BOT_USER})
        if not channel or not (is_member or channel.kind == "channel"):
            raise Refusal("channel_not_found")
        self._check_scope(channel.scope(action))
        if action == "history" and not is_member:
            raise Refusal("not_in_channel")
        return channel

    def _describe_channel(self, arguments):
        channel = self._readable(arguments, "read")
        kinds = {"is_private": channel.kind != "channel", "is_mpim": channel.kind == "mpim"}
        shared = {"context_team_id": channel.team, "is_ext_shared": channel.is_ext_shared}
        return {"channel": {"id": channel.id, "name": channel.name, **kinds, **shared}}

    def _list_members(self, arguments):
        members = sorted(self._readable(arguments, "read").members or self._state.users)
        return self._page("members", members, arguments)

    def _list_channels(self, arguments):
        """A person's channels. Of the private ones, only those that the bot is in too."""
        require(int(arguments.get("limit", 100)) < 1000, "invalid_limit", "a limit over 999")
        types = arguments.get("types", "public_channel").split(",")
        kinds = [{"public_channel": "channel", "private_channel": "group"}[name] for name in types]
        for kind in kinds:
            self._check_scope(f"{kind}s:read")
        channels = [
            {"id": channel.id, "name": channel.name}
            for channel in self._state.channels.values()
            if channel.kind in kinds
            and channel.team == arguments["team_id"]
            and arguments["user"] in (channel.members or self._state.users)
            and (channel.kind == "channel" or BOT_USER in (channel.members or {BOT_USER}))
        ]
        return self._page("channels", channels, arguments)

    def _page(self, name, items, arguments):
        start = int(arguments.get("cursor") or 0)
        end = start + min(int(arguments.get("limit", 100)), self.page_size)
        cursor = str(end) if end < len(items) else ""
        return {name: items[start:end], "response_metadata": {"next_cursor": cursor}}

    def _history(self, arguments):
        """Newest first, and without the replies in threads."""
        channel = self._readable(arguments, "history")
        oldest = float(arguments.get("oldest") or 0)
        latest = float(arguments.get("cursor") or arguments.get("latest") or "inf")
        found = [
            self._state.listed(posted)
            for ts, posted in sorted(self._state.messages.items(), reverse=True)
            if posted.channel is channel and posted.thread == ts and oldest < float(ts) < latest
        ]
        page = found[: min(int(arguments.get("limit", 100)), self.page_size)]
        if arguments.get("include_all_metadata") not in ("1", "true"):
            page = [{key: value for key, value in m.items() if key != "metadata"} for m in page]
        more = len(page) < len(found)
        cursor = page[-1]["ts"] if more else ""
        return {"messages": page, "has_more": more, "response_metadata": {"next_cursor": cursor}}

    def _replies(self, arguments):
        channel, named = self._readable(arguments, "history"), self._state.messages.get(arguments["ts"])
        if named and named.channel is not channel:
            raise Refusal("thread_not_found")
        if named and named.thread != arguments["ts"]:
            return {"messages": [named.data], "has_more": False}
        if not self._state.threads.get(arguments["ts"]):
            raise Refusal("thread_not_found")
        root, *replies = (posted.data for posted in self._state.threads[arguments["ts"]].values())
        oldest = float(arguments.get("cursor") or arguments.get("oldest") or 0)
        latest = float(arguments.get("latest") or "inf")
        ends = (oldest, latest) if arguments.get("inclusive") in ("1", "true") else ()
        replies = [reply for reply in replies if oldest < (ts := float(reply["ts"])) < latest or ts in ends]
        page = replies[: min(int(arguments.get("limit", 1000)), self.page_size)]
        messages = [root, *page]
        if arguments.get("include_all_metadata") not in ("1", "true"):
            messages = [{key: value for key, value in m.items() if key != "metadata"} for m in messages]
        more = len(page) < len(replies)
        cursor = page[-1]["ts"] if more else ""
        return {"messages": messages, "has_more": more, "response_metadata": {"next_cursor": cursor}}

    def _set_status(self, arguments):
        thread = self._thread(self._channel(arguments["channel_id"]), arguments)
        require(thread, "thread_ts_required", "a status without a thread")
        known = arguments["status"] in ("processing", "active", "suspended", "closed")
        require(known, "invalid_status", "an unknown status")
        self._state.statuses[thread] = arguments["status"]
        return {}

    def _list_groups(self, arguments):
        left_out = () if arguments.get("include_users") in ("1", "true") else ("users",)
        groups = self._state.groups.values()
        return {"usergroups": [{k: v for k, v in group.items() if k not in left_out} for group in groups]}

    def _describe_user(self, arguments):
        if arguments["user"] not in self._state.users:
            raise Refusal("user_not_found")
        # One token serves every workspace here, as in an organisation-wide install.
        member = {
            "team_id": self._state.team("main"),
            "enterprise_user": {"teams": list(self._state.teams.values())},
        }
        return {"user": member | self._state.users[arguments["user"]]}

    def _describe_file(self, arguments):
        if arguments["file"] not in self._state.files:
            raise Refusal("file_not_found")
        return {"file": self._state.files[arguments["file"]][0]}

    def _begin_upload(self, arguments):
        require(int(arguments["length"]) > 0, "missing_argument", "an empty file")
        file_id = self._state.new_id("F")
        self._uploads[file_id] = {"name": arguments["filename"], "length": int(arguments["length"])}
        self._uploads[file_id]["alt"] = arguments.get("alt_txt", "")
        return {"file_id": file_id, "upload_url": f"{self._slack.url}/upload/{file_id}"}

    async def serve_upload(self, request):
        upload = self._uploads[request.match_info["id"]]
        upload["content"] = await request.read()
        return web.Response(text=f"OK - {len(upload['content'])}")

    def _complete_upload(self, arguments):
        channel = self._channel(arguments["channel_id"])
        thread = self._thread(channel, arguments)
        files = arguments["files"]
        [file] = json.loads(files) if isinstance(files, str) else files
        upload = self._uploads.pop(file["id"])
        require(len(upload["content"]) == upload["length"], "file_not_found", "not the announced length")
        posted = self._state.add_from_bot(channel, thread, {"text": ""})
        shared = {"files": [self._state.add_file(upload["name"], upload["content"], self._slack.url)]}
        if self.sharing_seconds:
            asyncio.get_running_loop().call_later(self.sharing_seconds, posted.data.update, shared)
        else:
            posted.data.update(shared)
        posted.seen.files[upload["name"]] = upload["content"]
        posted.seen.alt_texts.append(upload["alt"])
        self._slack.private_replies.add_file(posted)
        self._slack.changed(posted, {"subtype": "file_share", **posted.data})
        return shared

    async def serve_download(self, request):
        self.calls["download"] += 1
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
            return web.Response(text=_LOGIN_PAGE, content_type="text/html")
        if request.match_info["id"] not in self._state.files:
            raise web.HTTPNotFound
        description, content = self._state.files[request.match_info["id"]]
        content_type = mimetypes.guess_type(description["name"])[0] or "application/octet-stream"
        if description.get("filetype") == "quip":  # a canvas
            content_type = "text/html"
        return web.Response(
            body=content, content_type=content_type, headers={"Content-Disposition": "attachment"}
        )
