"""What people do in Slack, and what they see."""

import asyncio
import html
import logging
import re
import time
from pathlib import Path

from aiohttp import web

from tests.fakes.platform import FakePlatform, Sent, eventually
from tests.fakes.slack.delivery import Delivery
from tests.fakes.slack.private_replies import PrivateReplies
from tests.fakes.slack.state import APP_TOKEN, BOT_TOKEN, BOT_USER, PEOPLE, SIGNING_SECRET, State
from tests.fakes.slack.web_api import WebApi

_NAME = re.compile(rf"(?<!\w)@({'|'.join(PEOPLE)})\b")
_FLAGS_WITH_VALUES = ("ref", "dates", "decimal")
_URL = re.compile(r"https?://[^\s\"|]*[^\s\"|.,?!)]")


class FakeSlack(FakePlatform):
    """Beyond FakePlatform: `api` has the scopes and call counts, `delivery` the sockets, `state` the rest.

    `fail` also takes "read" or any method's name as the action, and any of Slack's errors as the fault.
    """

    name = "slack"

    def __init__(self, specs: Path | None = None, rate_limits=False):
        self.violations = []
        self.state = State()
        self.delivery = Delivery()
        self.private_replies = PrivateReplies(self.state, self.violations)
        self.api = WebApi(self, specs, rate_limits)
        self.ack_delays = self.delivery.ack_delays  # seconds, one for each acknowledged envelope
        self._echoes = set()
        self._watchers = {}  # root ts: an event set at the thread's next change

    async def __aenter__(self):
        app = web.Application(client_max_size=64 * 1024 * 1024, middlewares=[self._note_crashes])
        app.add_routes(
            [
                web.route("*", "/api/{method}", self.api.serve),
                web.get("/files/{id}", self.api.serve_download),
                web.post("/upload/{id}", self.api.serve_upload),
                web.post("/respond/{id}", self.private_replies.serve_response_url),
                web.get("/link", self.delivery.serve_socket),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, kind, error, traceback):
        for echo in self._echoes:
            echo.cancel()
        await self.delivery.close()
        await self._runner.cleanup()
        if self.violations and not isinstance(error, asyncio.CancelledError):
            raise AssertionError(f"the bot broke Slack's rules: {self.violations[:10]}")

    @web.middleware
    async def _note_crashes(self, request, handler):
        try:
            return await handler(request)
        except web.HTTPException:
            raise
        except (ConnectionError, web.RequestPayloadError):
            return web.Response(status=400)  # the bot died in the middle of its request
        except Exception as error:
            logging.getLogger(__name__).exception("could not serve %s", request.path)
            self.violations.append(f"{request.path}: {error!r}")
            return web.Response(status=500)

    def env(self, *, http=False):
        """With `http`, the bot waits for signed events: name its address with `deliver_to`."""
        way_in = {"SLACK_SIGNING_SECRET": SIGNING_SECRET} if http else {"SLACK_APP_TOKEN": APP_TOKEN}
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "THREADHAND_SLACK_API_URL": f"{self.url}/api/", **way_in}

    def deliver_to(self, *urls):
        self.delivery.urls = list(urls)

    async def connected(self, replicas=1):
        await eventually(lambda: len(self.delivery.connections) >= replicas, 60, f"{replicas} Slack sockets")

    def user_id(self, user):
        return self.state.user(user)["id"]

    def group(self, name, *members):
        id = self.state.new_id("S")
        self.state.groups[id] = {"id": id, "handle": name, "users": list(map(self.user_id, members))}
        return id, f"<!subteam^{id}|@{name}>"

    def write(
        self,
        text,
        *,
        mention=True,
        user="alice",
        channel="general",
        workspace="main",
        thread=None,
        files=None,
        **fields,
    ):
        """Stores a message without telling the bot. Returns it, and the events that would tell."""
        where = (
            self.state.channels[thread.channel_id] if thread else self.state.channel(channel, workspace, user)
        )
        mention = mention and where.kind != "im"
        text = self._encode(text)
        data = {"user": self.user_id(user), "text": f"<@{BOT_USER}> {text}".rstrip() if mention else text}
        if user == "otherbot":
            data |= {"bot_id": "BOTHERBOT", "bot_profile": {"name": "otherbot"}}
        if files:
            data["files"] = [self.state.add_file(name, content, self.url) for name, content in files.items()]
        posted = self.state.add(where, thread.thread_id if thread else "", data | fields)
        event = {**posted.data, "channel": where.id, "event_ts": posted.data["ts"]}
        events = [{**({"subtype": "file_share"} if files else {}), **event, "channel_type": where.kind}]
        if mention:
            events.append(_as_mention(event))
            if int(event["ts"][-1]) % 2:  # they come in either order
                events.reverse()
        return Sent(event["ts"], where.team, where.id, posted.thread), events

    def wrote(self, text, *, hours_ago=0, user="bob", **where):
        ts = f"{float(self.state.new_ts()) - hours_ago * 3600:.6f}"
        return self.write(text, mention=False, user=user, ts=ts, **where)[0]

    def link(self, sent):
        reply = f"?thread_ts={sent.thread_id}&cid={sent.channel_id}" if sent.thread_id != sent.id else ""
        return f"https://slack.com/archives/{sent.channel_id}/p{sent.id.replace('.', '')}{reply}"

    def make_private(self, channel, *members):
        place = self.state.channel(channel, "main", "")
        place.kind, place.members = "group", {BOT_USER, *map(self.user_id, members)}

    async def say(self, text, *, deliveries=1, **how):
        sent, events = self.write(text, **how)
        payloads = [self.callback(event, sent.workspace_id) for event in events]
        await asyncio.gather(
            *(
                self.delivery.deliver("events_api", p, attempt)
                for attempt in range(deliveries)
                for p in payloads
            )
        )
        return sent

    async def edit(self, sent, text, *, mention=True):
        posted = self.state.messages[sent.id]
        where, previous = posted.channel, dict(posted.data)
        mention = mention and where.kind != "im"
        now = self.state.new_ts()
        posted.data["text"] = f"<@{BOT_USER}> " * mention + self._encode(text)
        posted.data["edited"] = {"user": previous["user"], "ts": now}
        change = {"type": "message", "subtype": "message_changed", "ts": now, "channel": where.id}
        await self.emit(change | {"message": posted.data, "previous_message": previous}, where.team)
        if mention:
            await self.emit(_as_mention(posted.data | {"channel": where.id}), where.team)

    def _encode(self, text):
        text = _URL.sub(r"<\g<0>>", html.escape(text, quote=False))
        text = re.sub(r"&lt;(!subteam\^\w+\|@\w+)&gt;", r"<\1>", text)
        return _NAME.sub(lambda name: f"<@{self.user_id(name[1])}>", text)

    def callback(self, event, team="TMAIN"):
        """The payload that carries an event."""
        return {
            "type": "event_callback",
            "team_id": team,
            "event_id": self.state.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": team, "user_id": BOT_USER, "is_bot": True}],
            "event": event,
        }

    async def emit(self, event, team="TMAIN", attempt=0):
        await self.delivery.deliver("events_api", self.callback(event, team), attempt)

    async def press_native_stop(self, thread, *, user="alice"):
        event = {
            "type": "agent_session_stopped",
            "channel": thread.channel_id,
            "thread_ts": thread.thread_id,
            "user": self.user_id(user),
            "event_ts": self.state.new_ts(),
            "streaming_message_ts": [],
        }
        await self.emit(event, thread.workspace_id)

    def changed(self, posted, event):
        """Wakes whoever waits on the thread. Slack also tells an app of its own posts and edits."""
        if watcher := self._watchers.pop(posted.thread, None):
            watcher.set()
        where = posted.channel
        event = {"type": "message", "ts": self.state.new_ts(), **event}
        payload = self.callback({**event, "channel": where.id, "channel_type": where.kind}, where.team)
        echo = asyncio.create_task(self.delivery.offer("events_api", payload))
        self._echoes.add(echo)
        echo.add_done_callback(self._echoes.discard)

    def remove(self, ts):
        self.changed(self.state.remove(ts), {"subtype": "message_deleted", "hidden": True, "deleted_ts": ts})

    async def delete(self, message):
        self.remove(message.id)

    def replies(self, thread):
        return [posted.seen for posted in self.state.threads[thread.thread_id].values() if posted.seen]

    async def answer(self, thread, nth=1, timeout=20):
        # Woken by changes: a thousand polling waiters would starve the server.
        try:
            async with asyncio.timeout(timeout):
                while len(finished := [m for m in self.replies(thread) if "Steps" in m.buttons]) < nth:
                    await self._watchers.setdefault(thread.thread_id, asyncio.Event()).wait()
        except TimeoutError:
            raise AssertionError(f"gave up waiting for answer {nth}; saw {self.replies(thread)}") from None
        return finished[nth - 1]

    def posts(self, sent):
        here = (posted for posted in self.state.messages.values() if posted.channel.id == sent.channel_id)
        return [posted.seen for posted in here if posted.seen and posted.thread == posted.data["ts"]]

    def told(self, user):
        return self.private_replies.by_user[self.user_id(user)]

    async def command(
        self, name, /, *, user="ada", channel="general", workspace="main", files=None, **arguments
    ):
        """Arguments are typed in the order given. With files, the command is a mention, as it must be."""
        text = _typed(name, arguments)
        where = self.state.channel(channel, workspace, user)
        with self.private_replies.expect(self.user_id(user), where) as interaction:
            if files:
                await self.say(f"/{text}", user=user, channel=channel, workspace=workspace, files=files)
            else:
                payload = {
                    "command": "/threadhand",
                    "text": self._encode(text),
                    "team_id": where.team,
                    "channel_id": where.id,
                    "user_id": interaction.user,
                    "user_name": user,
                    **self._way_back(interaction),
                }
                await self.delivery.deliver("slash_commands", payload)
            return await self.private_replies.joined(interaction)

    async def press(self, message, label, *, user="alice"):
        posted = self.state.messages[message.id]
        where = posted.channel
        action = {
            **posted.button_ids[label],
            "value": message.buttons[label],
            "action_ts": self.state.new_ts(),
        }
        container = {"type": "message", "message_ts": message.id, "channel_id": where.id}
        with self.private_replies.expect(self.user_id(user), where, posted) as interaction:
            payload = {
                "type": "block_actions",
                "team": {"id": where.team},
                "channel": {"id": where.id},
                "user": {"id": interaction.user, "username": user, "team_id": where.team},
                "container": {**container, "is_ephemeral": message.private},
                "actions": [action],
                **({} if message.private else {"message": posted.data}),
                **self._way_back(interaction),
            }
            await self.delivery.deliver("interactive", payload)
            return await self.private_replies.joined(interaction)

    def _way_back(self, interaction):
        return {"trigger_id": interaction.id, "response_url": f"{self.url}/respond/{interaction.id}"}

    def fail(self, action, fault, *, times=1, skip=0):
        self.api.fail(action, fault, times, skip)

    def fail_at_random(self, share, seed):
        self.api.fail_at_random(share, seed)


def _as_mention(event):
    """Slack does not promise that this event has the message's files."""
    return {key: value for key, value in event.items() if key != "files"} | {"type": "app_mention"}


def _typed(name, arguments):
    flags, values = [], []
    for key, value in arguments.items():
        if value is True:
            flags.append("--workspace" if key == "everywhere" else f"--{key}")
        elif key in _FLAGS_WITH_VALUES:
            flags.append(f"--{key} {value}")
        elif value is not False:
            values.append(str(value))
    quoted = [f'"{value}"' if " " in value else value for value in values[:-1]]
    return " ".join([name, *flags, *quoted, *values[-1:]])
