"""What Slack holds: people, channels, messages and files."""

import itertools
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tests.fakes.platform import BotMessage

BOT_TOKEN = "xoxb-stand-in-bot-token"
APP_TOKEN = "xapp-stand-in-app-token"
SIGNING_SECRET = "stand-in-signing-secret"
BOT_USER = "UTHREADHAND"
BOT_ID = "BTHREADHAND"
PEOPLE = ("alice", "bob", "carol", "ada", "otherbot")
SCOPES = (
    "app_mentions:read",
    "assistant:write",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "mpim:history",
    "mpim:read",
    "usergroups:read",
    "users:read",
)
_HISTORY_SCOPES = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


@dataclass(eq=False)
class Channel:
    id: str
    team: str
    kind: str
    name: str = ""
    members: set[str] | None = None  # None: everyone whom Slack knows
    is_ext_shared: bool = False

    def scope(self, action):
        return f"{_HISTORY_SCOPES[self.kind]}:{action}"


@dataclass
class Posted:
    """A message as the API returns it and, if it is the bot's, as a person sees it."""

    channel: Channel
    thread: str
    data: dict
    seen: BotMessage | None = None
    button_ids: dict[str, dict] = field(default_factory=dict)  # by label

    def show(self, content):
        texts, footers, buttons = [], [], {}
        for block in content.get("blocks") or ():
            if block["type"] == "markdown":
                texts.append(block["text"])
            elif block["type"] == "section":
                texts.append(block["text"]["text"])
            elif block["type"] == "context":
                footers += [element["text"] for element in block["elements"]]
            elif block["type"] == "actions":
                for button in block["elements"]:
                    label = button["text"]["text"]
                    buttons[label] = button["value"]
                    self.button_ids[label] = {"block_id": block.get("block_id", "x"), **button}
        self.data.update({key: content[key] for key in ("text", "blocks", "metadata") if key in content})
        self.seen.text = "\n".join(texts) if content.get("blocks") else content.get("text", "")
        self.seen.footer = " ".join(footers)
        self.seen.buttons = buttons
        whole = "\n".join(part for part in (self.seen.text, self.seen.footer) if part)
        self.seen.versions.append((time.monotonic(), whole))


class State:
    def __init__(self):
        self.users = {}  # by id
        self.groups = {}  # by id
        self.teams = {}  # name: id
        self.channels = {}  # by id
        self.messages = {}  # by ts, private ones too
        self.threads = defaultdict(dict)  # root ts: {ts: Posted}, in order
        self.files = {}  # id: (description, content)
        self.statuses = {}  # root ts: the agent session's status
        self._named_channels = {}
        self._serial = itertools.count(1)
        self._last_microsecond = 0
        for name in (*PEOPLE, "threadhand"):
            self.user(name)

    def new_id(self, prefix):
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self):
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"

    def user(self, name):
        user_id = "U" + "".join(filter(str.isalnum, name)).upper()
        if user_id not in self.users:
            self.users[user_id] = {
                "id": user_id,
                "name": name,
                "profile": {"display_name": name, "real_name": name.title()},
                "is_admin": name == "ada",
                "is_bot": name == "otherbot",
            }
        return self.users[user_id]

    def team(self, name):
        return self.teams.setdefault(name, "T" + name.upper())

    def channel(self, name, workspace, user):
        """The name "dm" is that person's DM with the bot, and "group-dm" one among several people."""
        key = (workspace, name, user if name == "dm" else "")
        if key not in self._named_channels:
            kind = {"dm": "im", "group-dm": "mpim"}.get(name, "channel")
            channel = Channel(self.new_id("D" if kind == "im" else "C"), self.team(workspace), kind, name)
            self._named_channels[key] = self.channels[channel.id] = channel
        return self._named_channels[key]

    def add(self, channel, thread, data):
        ts = data.get("ts") or self.new_ts()
        data = {"type": "message", "ts": ts, "team": channel.team, **data}
        if thread:
            data["thread_ts"] = thread
        posted = self.messages[ts] = self.threads[thread or ts][ts] = Posted(channel, thread or ts, data)
        return posted

    def listed(self, posted):
        """With what Slack says of a parent's replies."""
        ts = posted.data["ts"]
        replies = list(self.threads[ts])[1:] if ts == posted.thread else []
        thread = (
            {"thread_ts": ts, "reply_count": len(replies), "latest_reply": replies[-1]} if replies else {}
        )
        return posted.data | thread

    def add_from_bot(self, channel, thread, content):
        posted = self.add(channel, thread, {"user": BOT_USER, "bot_id": BOT_ID})
        notified = re.findall(r"<@(\w+)>", content.get("text", ""))
        posted.seen = BotMessage(posted.data["ts"], "", notified=notified)
        posted.show(content)
        return posted

    def add_private(self, channel, thread, content):
        ts = self.new_ts()
        posted = self.messages[ts] = Posted(channel, thread, {"ts": ts}, BotMessage(ts, "", private=True))
        posted.show(content)
        return posted

    def add_file(self, name, content, base_url):
        file_id = self.new_id("F")
        description = {
            "id": file_id,
            "title": name,
            "name": name,
            "size": len(content),
            "mode": "hosted",
            "url_private": f"{base_url}/files/{file_id}",
            "url_private_download": f"{base_url}/files/{file_id}",
        }
        self.files[file_id] = (description, content)
        return description

    def remove(self, ts):
        posted = self.messages.pop(ts)
        del self.threads[posted.thread][ts]
        return posted
