"""What people do on Discord, and what they see."""

import asyncio
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from aiohttp import web

from tests.fakes.discord.gateway import Gateway
from tests.fakes.discord.http import PREFIX, Http
from tests.fakes.discord.interactions import AUTOCOMPLETE, BUTTON, COMMAND, Interactions
from tests.fakes.discord.rest import Rest
from tests.fakes.discord.world import (
    BOT_ID,
    DM,
    FORUM,
    PERMISSIONS,
    PRIVATE_THREAD,
    TOKEN,
    USER_IDS,
    USER_NAMES,
    World,
)
from tests.fakes.discord.world import user as user_payload
from tests.fakes.platform import FakePlatform, Sent, eventually

_NAME = re.compile(rf"(?<![\w<])@({'|'.join(USER_IDS)})\b")


def _with_mentions(text):
    return _NAME.sub(lambda name: f"<@{USER_IDS[name[1]]}>", text)


def _mentioned(text):
    return [user_payload(id) for id in dict.fromkeys(re.findall(r"<@!?(\d+)>", text)) if id in USER_NAMES]


class FakeDiscord(FakePlatform):
    """`specs` is the folder that holds discord-openapi.json, or that file."""

    name = "discord"

    def __init__(self, specs: Path | None = None, rate_limits=False):
        self.violations = []
        self.world = World()
        self.http = Http(self.violations, specs, rate_limits)
        self.gateway = Gateway(self.world, self.violations)
        self.rest = Rest(self.world, self.gateway, self.http, self.violations)
        self.interactions = Interactions(self.world, self.http)
        self.http.app.router.add_get("/gateway", self.gateway.handle)
        self.http.app.router.add_route("*", "/{path:.*}", self.http.unknown)
        self._runner = web.AppRunner(self.http.app, access_log=None, shutdown_timeout=0.2)
        self._homes = {}  # the channel of each message that a test has been shown
        self._channel("general", "main")

    async def __aenter__(self):
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.world.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, error_type, *_):
        self.http.closing.set()
        self.gateway.cut()
        await self._runner.cleanup()
        if self.violations:
            raise AssertionError("the bot broke Discord's rules:\n" + "\n".join(self.violations[:20]))

    def env(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "THREADHAND_DISCORD_API_URL": self.world.url + PREFIX,
            "THREADHAND_DISCORD_GATEWAY_URL": self.gateway.url,
        }

    async def connected(self, replicas=1):
        """Counts gateway sessions, of which a replica has one for each shard that it holds."""
        await eventually(lambda: len(self.gateway.listening) >= replicas, 60, f"{replicas} gateway sessions")

    def user_id(self, user):
        return USER_IDS[user]

    def group(self, name, *members):
        guild, role = self.world.guild("main"), {"id": self.world.new_id(), "name": name, "permissions": "0"}
        guild.roles.append((role, [USER_IDS[member] for member in members]))
        self.world.publish("GUILD_ROLE_CREATE", {"guild_id": guild.id, "role": role}, guild)
        return role["id"], f"<@&{role['id']}>"

    def workspace_id(self, workspace):
        return self.world.guild(workspace).id

    async def say(
        self,
        text,
        *,
        mention=True,
        user="alice",
        channel="general",
        workspace="main",
        thread=None,
        files=None,
        deliveries=1,
        reply_to=None,
        **fields,
    ):
        """`reply_to` is a message of the same channel or thread. `fields` go into the payload as they are."""
        author = USER_IDS[user]
        place = self._thread(thread, author) if thread else self._channel(channel, workspace, user)
        text = _with_mentions(text)
        if mention and place.type != DM:
            text = f"<@{BOT_ID}> {text}".strip()
        if reply_to:
            fields = {"type": 19} | self.world.reference_to(place.messages[reply_to.id]) | fields
        if place.type == FORUM:
            place = self.world.open_thread(place, self.world.new_id(), "A post", author)
            fields["id"] = place.id
        message = self.world.add_message(
            place,
            author,
            deliveries,
            content=text,
            mentions=_mentioned(text),
            mention_roles=re.findall(r"<@&(\d+)>", text),
            mention_everyone="@everyone" in text or "@here" in text,
            attachments=self.world.attach(place, files or {}),
            **fields,
        )
        self._homes[message["id"]] = place
        await asyncio.sleep(0)
        if thread:
            return replace(thread, id=message["id"])
        workspace_id = self.workspace_id(workspace)
        return Sent(message["id"], workspace_id, (place.parent or place).id, message["id"])

    def wrote(self, text, *, hours_ago=0, user="bob", channel="general", workspace="main", thread=None):
        author = USER_IDS[user]
        place = self._thread(thread, author) if thread else self._channel(channel, workspace, user)
        id = str(int(self.world.new_id()) - (round(hours_ago * 3_600_000) << 22))
        self.world.add_message(place, author, deliveries=0, id=id, content=text)
        self._homes[id] = place
        return replace(thread, id=id) if thread else Sent(id, self.workspace_id(workspace), place.id, id)

    def link(self, sent):
        home = self._homes[sent.id]
        return f"https://discord.com/channels/{home.guild.id if home.guild else '@me'}/{home.id}/{sent.id}"

    def make_private(self, channel, *members):
        self.overwrite(channel, self.workspace_id("main"), deny="view")
        for member in ("threadhand", *members):
            self.overwrite(channel, USER_IDS[member], allow="view")

    def overwrite(self, channel, id, *, allow=None, deny=None):
        """For the role or person with that id."""
        bits = {"allow": str(PERMISSIONS.get(allow, 0)), "deny": str(PERMISSIONS.get(deny, 0))}
        self._channel(channel, "main").overwrites.append({"id": id, "type": int(id in USER_NAMES), **bits})

    async def edit(self, sent, text, *, mention=True):
        place = self._homes[sent.id]
        message = place.messages[sent.id]
        mention = mention and place.type != DM
        message["content"] = f"<@{BOT_ID}> " * mention + _with_mentions(text)
        message["mentions"] = _mentioned(message["content"])
        message["edited_timestamp"] = datetime.now(UTC).isoformat()
        if (thread := self.world.channels.get(sent.id)) and thread is not place:
            next(iter(thread.messages.values())).update(self.world.reference_to(message))
        self.world.announce("MESSAGE_UPDATE", place, message)
        await asyncio.sleep(0)

    def replies(self, thread):
        """Replies in the channel to the thread's first message count too. In a DM, all that follows it."""
        channel = self.world.channels[thread.channel_id]
        if channel.type == DM:
            found = [(channel, id) for id in channel.messages if int(id) > int(thread.thread_id)]
        else:
            found = [(channel, id) for id in self.world.answers_in_channel.get(thread.thread_id, ())]
            if opened := self.world.channels.get(thread.thread_id):
                found += [(opened, id) for id in opened.messages]
        shown = {id: home for home, id in found if id in home.messages and id in self.world.seen}
        self._homes.update(shown)
        return [self.world.seen[id] for id in sorted(shown, key=int)]

    def posts(self, sent):
        channel = self.world.channels[sent.channel_id]
        messages, seen = channel.messages, self.world.seen
        self._homes.update(dict.fromkeys(messages, channel))
        return [seen[id] for id, data in messages.items() if id in seen and not data.get("message_reference")]

    def told(self, user):
        told = self.world.told[USER_IDS[user]]
        self._homes.update(dict.fromkeys((message.id for message in told), self.world.dm(USER_IDS[user])))
        return list(told)

    async def command(
        self,
        name,
        /,
        *,
        user="ada",
        channel="general",
        workspace="main",
        files=None,
        thread=None,
        **arguments,
    ):
        if "everywhere" in arguments:
            arguments["workspace"] = arguments.pop("everywhere")
        if "target" in arguments:
            arguments["user"] = arguments.pop("target")
        place = self._thread(thread, USER_IDS[user]) if thread else self._channel(channel, workspace, user)
        arguments = {k: _with_mentions(v) if isinstance(v, str) else v for k, v in arguments.items()}
        data = self.interactions.command_data(place, name, arguments, files)
        return await self._reply_to(self.interactions.begin(COMMAND, place, USER_IDS[user], data))

    async def autocomplete(self, name, focused, /, *, user="ada", channel="general", **arguments):
        place = self._channel(channel, "main", user)
        data = self.interactions.command_data(place, name, arguments, None, focused)
        interaction = self.interactions.begin(AUTOCOMPLETE, place, USER_IDS[user], data)
        await eventually(lambda: interaction.acknowledged, what=f"suggestions for {name}")
        return interaction.choices

    async def press(self, message, label, *, user="alice"):
        pressed = self.payload(message)
        data = {"component_type": 2, "custom_id": message.buttons[label]}
        place = self.world.channels[pressed["channel_id"]]
        return await self._reply_to(self.interactions.begin(BUTTON, place, USER_IDS[user], data, pressed))

    def fail(self, action, fault, *, times=1, skip=0):
        """Takes the other actions that the routes name too, such as "thread", "read" and "login"."""
        self.http.fail(action, fault, times, skip)

    def fail_at_random(self, share, seed):
        self.http.fail_at_random(share, seed)

    async def delete(self, message):
        """Takes a person's message too."""
        self.world.remove_message(self._homes[message.id], message.id)

    def payload(self, message):
        return self.interactions.messages.get(message.id) or self._homes[message.id].messages[message.id]

    def thread(self, sent):
        """The thread as Discord holds it, or None if nobody has opened it."""
        return self.world.channels.get(sent.thread_id)

    def private_thread(self, *, announce=True):
        """Without `announce`, no gateway event tells the bot that the thread exists."""
        parent, id = self._channel("general", "main"), self.world.new_id()
        self.world.open_thread(parent, id, "Private", USER_IDS["alice"], PRIVATE_THREAD, announce)
        return Sent(id, parent.guild.id, parent.id, id)

    def archive(self, sent, *, locked=False):
        self.world.set_thread(self.thread(sent), archived=True, locked=locked)

    def deny(self, permission, workspace="main"):
        self.world.guild(workspace).bot_permissions &= ~PERMISSIONS[permission]

    def leave(self, user, workspace="main"):
        self.world.guild(workspace).members.discard(USER_IDS[user])

    def close_dms(self, user):
        self.rest.closed_dms.add(USER_IDS[user])

    def expire_links(self):
        self.world.link_generation += 1

    def _channel(self, channel, workspace, user=None):
        guild = self.world.guild(workspace)
        return self.world.dm(USER_IDS[user]) if channel == "dm" else self.world.channel(guild, channel)

    def _thread(self, sent, opener_id):
        parent = self.world.channels[sent.channel_id]
        if parent.type == DM:
            return parent
        thread = self.thread(sent) or self.world.open_thread(parent, sent.thread_id, "A thread", opener_id)
        assert not thread.locked, "nobody can write in a locked thread"
        return thread

    async def _reply_to(self, interaction):
        pages = await eventually(lambda: interaction.pages, what="the reply to an interaction")
        # Nothing marks the last page, so wait for a pause. Buttons and files come last.
        count = 0
        while count < len(pages) and not (pages[-1].buttons or pages[-1].files):
            count = len(pages)
            await asyncio.sleep(0.5 if len(pages[-1].text) > 900 else 0.05)
        if len(pages) == 1:
            return pages[0]
        return replace(pages[-1], text="\n".join(page.text for page in pages))
