"""Servers, channels, people and messages, and the payloads in which Discord describes them."""

import base64
import bisect
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import quote

from tests.fakes.platform import BotMessage

EPOCH_MS = 1_420_070_400_000
LONG_AGO = "2024-01-01T00:00:00+00:00"
BOT_ID = "900000000000000001"
TOKEN = base64.b64encode(BOT_ID.encode()).decode().rstrip("=") + ".stand-in.not-a-real-token"
USER_IDS = {
    "threadhand": BOT_ID,
    "alice": "800000000000000001",
    "bob": "800000000000000002",
    "carol": "800000000000000003",
    "ada": "800000000000000004",
    "otherbot": "800000000000000005",
    "owner": "800000000000000006",
}
USER_NAMES = {id: name for name, id in USER_IDS.items()}

TEXT, DM, VOICE, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 11, 12, 15
EPHEMERAL = 64
MANAGE_SERVER = 1 << 5
PERMISSIONS = {
    "view": 1 << 10,
    "send": 1 << 11,
    "embed_links": 1 << 14,
    "attach_files": 1 << 15,
    "read_history": 1 << 16,
    "create_threads": 1 << 35,
    "send_in_threads": 1 << 38,
}


def user(id):
    name = USER_NAMES[id]
    return {
        "id": id,
        "username": name,
        "global_name": None,
        "discriminator": "0",
        "avatar": None,
        "bot": name in ("threadhand", "otherbot"),
    }


@dataclass
class Channel:
    id: str
    type: int
    name: str = ""
    guild: "Guild | None" = None
    parent: "Channel | None" = None
    owner_id: str = ""  # who opened the thread, or whose DM it is
    archived: bool = False
    locked: bool = False
    overwrites: list[dict] = field(default_factory=list)
    members: set[str] = field(default_factory=set)  # of a private thread, besides its owner
    archived_at: str = LONG_AGO
    messages: dict[str, dict] = field(default_factory=dict)
    order: list[int] = field(default_factory=list)  # ids, ascending, deleted ones included

    def payload(self):
        if self.type == DM:
            return {"id": self.id, "type": DM, "recipients": [user(self.owner_id)]}
        common = {"id": self.id, "type": self.type, "name": self.name, "guild_id": self.guild.id}
        if not self.parent:
            return common | {
                "position": 0,
                "permission_overwrites": self.overwrites,
                "bitrate": 64000,
                "user_limit": 0,
            }
        return common | {
            "parent_id": self.parent.id,
            "owner_id": self.owner_id,
            "message_count": len(self.messages),
            "last_message_id": str(self.order[-1]) if self.order else None,
            "member_count": 1,
            "thread_metadata": {
                "archived": self.archived,
                "locked": self.locked,
                "auto_archive_duration": 1440,
                "archive_timestamp": self.archived_at,
            },
        }


@dataclass
class Guild:
    id: str
    name: str
    bot_permissions: int = sum(PERMISSIONS.values())
    members: set[str] = field(default_factory=lambda: set(USER_NAMES))
    channels: dict[str, Channel] = field(default_factory=dict)  # by name
    threads: list[Channel] = field(default_factory=list)
    roles: list[tuple[dict, list[str]]] = field(default_factory=list)  # further ones, with their holders

    @property
    def bot_role(self):
        return str(int(self.id) + 1)

    @property
    def admin_role(self):
        return str(int(self.id) + 2)

    def member(self, id):
        roles = {BOT_ID: [self.bot_role], USER_IDS["ada"]: [self.admin_role]}.get(id, [])
        roles += [role["id"] for role, holders in self.roles if id in holders]
        return {"user": user(id), "roles": roles, "joined_at": LONG_AGO, "flags": 0}

    def payload(self):
        roles = [
            {"id": self.id, "name": "@everyone", "permissions": str(self.bot_permissions)},
            {"id": self.admin_role, "name": "admins", "permissions": str(MANAGE_SERVER)},
            {
                "id": self.bot_role,
                "name": "Threadhand",
                "permissions": str(self.bot_permissions),
                "managed": True,
                "tags": {"bot_id": BOT_ID},
            },
            *(role for role, _ in self.roles),
        ]
        return {"id": self.id, "name": self.name, "owner_id": USER_IDS["owner"], "roles": roles}

    def arrival(self):
        """The body of GUILD_CREATE."""
        return self.payload() | {
            "member_count": len(self.members),
            "members": [self.member(BOT_ID)],
            "channels": [channel.payload() for channel in self.channels.values()],
            "threads": [thread.payload() for thread in self.threads if not thread.archived],
        }


class World:
    def __init__(self):
        self.url = ""
        self.publish = lambda event, data, guild: None  # the gateway takes this over
        self.guilds: dict[str, Guild] = {}
        self.channels: dict[str, Channel] = {}
        self.seen: dict[str, BotMessage] = {}  # the bot's messages, by id
        self.told: dict[str, list[BotMessage]] = {id: [] for id in USER_NAMES}
        self.answers_in_channel: dict[str, list[str]] = {}  # by the id of the message replied to
        self.files: dict[str, bytes] = {}
        self.link_generation = 0  # links signed in an earlier one have expired
        self._guilds_by_name: dict[str, Guild] = {}
        self._dms: dict[str, Channel] = {}
        self._last_id = 0

    def new_id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - EPOCH_MS) << 22)
        return str(self._last_id)

    def guild(self, name):
        if name not in self._guilds_by_name:
            # Consecutive servers fall on consecutive shards, starting with shard 0.
            guild = Guild(str((120_000_000_000 + len(self.guilds)) << 22), name)
            self.guilds[guild.id] = self._guilds_by_name[name] = guild
            self.publish("GUILD_CREATE", guild.arrival(), guild)
        return self._guilds_by_name[name]

    def channel(self, guild, name, type=TEXT):
        if name not in guild.channels:
            channel = Channel(self.new_id(), type, name, guild)
            self.channels[channel.id] = guild.channels[name] = channel
            self.publish("CHANNEL_CREATE", channel.payload(), guild)
        return guild.channels[name]

    def dm(self, user_id):
        if user_id not in self._dms:
            channel = Channel(self.new_id(), DM, owner_id=user_id)
            self.channels[channel.id] = self._dms[user_id] = channel
        return self._dms[user_id]

    def open_thread(self, parent, id, name, owner_id, type=PUBLIC_THREAD, announce=True):
        thread = self.channels[id] = Channel(id, type, name, parent.guild, parent, owner_id)
        parent.guild.threads.append(thread)
        if announce:
            self.publish("THREAD_CREATE", thread.payload() | {"newly_created": True}, parent.guild)
        if starter := parent.messages.get(id):
            self.add_message(thread, owner_id, type=21, **self.reference_to(starter))
        return thread

    def set_thread(self, thread, *, archived, locked=False):
        thread.archived, thread.locked = archived, locked
        thread.archived_at = datetime.now(UTC).isoformat()
        self.publish("THREAD_UPDATE", thread.payload(), thread.guild)

    def reference_to(self, message):
        return {
            "message_reference": {
                "type": 0,
                "message_id": message["id"],
                "channel_id": message["channel_id"],
            },
            "referenced_message": {k: v for k, v in message.items() if k != "referenced_message"},
        }

    def attach(self, channel, files):
        attachments = []
        for name, content in files.items():
            id = self.new_id()
            self.files[id] = content
            attachments.append(self.signed(channel.id, {"id": id, "filename": name, "size": len(content)}))
        return attachments

    def signed(self, channel_id, attachment):
        path = f"attachments/{channel_id}/{attachment['id']}/{quote(attachment['filename'], safe='')}"
        link = f"{self.url}/{path}?ex={int(time.time()) + 86_400:x}&hm={self.link_generation}"
        return attachment | {"url": link, "proxy_url": link}

    def new_message(self, channel, author_id, **fields):
        return {
            "id": self.new_id(),
            "channel_id": channel.id,
            "author": user(author_id),
            "type": 0,
            "content": "",
            "timestamp": datetime.now(UTC).isoformat(),
            "edited_timestamp": None,
            "tts": False,
            "pinned": False,
            "mention_everyone": False,
            "mentions": [],
            "mention_roles": [],
            "attachments": [],
            "embeds": [],
            "components": [],
            "flags": 0,
        } | fields

    def add_message(self, channel, author_id, deliveries=1, **fields):
        if channel.archived:
            self.set_thread(channel, archived=False)
        message = self.new_message(channel, author_id, **fields)
        channel.messages[message["id"]] = message
        bisect.insort(channel.order, int(message["id"]))
        for _ in range(deliveries):
            self.announce("MESSAGE_CREATE", channel, message)
        return message

    def announce(self, event, channel, message):
        if channel.guild:
            member = channel.guild.member(message["author"]["id"])
            del member["user"]
            message = message | {"guild_id": channel.guild.id, "member": member}
        self.publish(event, message, channel.guild)

    def remove_message(self, channel, id):
        del channel.messages[id]
        where = {"guild_id": channel.guild.id} if channel.guild else {}
        self.publish("MESSAGE_DELETE", {"id": id, "channel_id": channel.id} | where, channel.guild)

    def show(self, message):
        """Brings what people see of one of the bot's messages up to date."""
        seen = self.seen.setdefault(message["id"], BotMessage(message["id"], ""))
        text, _, last_line = message["content"].rpartition("\n")
        has_footer = last_line.startswith("-# ")
        seen.text, seen.footer = (text, last_line[3:]) if has_footer else (message["content"], "")
        buttons = [button for row in message["components"] for button in row["components"]]
        seen.buttons = {button["label"]: button["custom_id"] for button in buttons}
        seen.files = {file["filename"]: self.files[file["id"]] for file in message["attachments"]}
        seen.versions.append((time.monotonic(), message["content"]))
        return seen
