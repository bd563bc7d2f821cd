"""The messages of a time span in a Discord channel, or the thread behind a link."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

import discord

from adapters.discord import translate
from adapters.discord.client import Client
from adapters.discord.readers import READ, Channel, roles_keep_out, singled_out
from bot.common.errors import Refused
from bot.history import (
    ASKER_MAY_NOT,
    EARLIER,
    MOST_THREADS,
    NO_SUCH_MESSAGE,
    NOT_A_LINK,
    OTHERS_MAY_NOT,
    REPLIES,
    SOMEONES_DM,
    History,
    Post,
)
from bot.messages import Incoming

Result = TypeVar("Result")

_LINK = re.compile(
    r"(?:/channels/(?P<server>\d{15,19}|@me)/|^<?#?)(?P<channel>\d{15,19})\b(?:/(?P<message>\d{15,19})\b)?"
)
_PAGE = 100
_MOST_LOOKUPS = 50
_ELSEWHERE = "I can't see that conversation. It is in another server, deleted, or closed to me."
_NO_HISTORY = "I lack the permission Read Message History there. An admin can grant it."
_SOME_MAY_NOT = "Not everyone who can see this channel may read its history. Ask in a DM, with a link to it."
_TOO_MANY = "Too many people have permissions of their own for me to check. Ask in a DM, with a link."


@dataclass(frozen=True)
class HistoryReader:
    """Permissions are fetched anew for each reading, since any shard's replica may be the one to answer."""

    client: Client
    asked: Incoming
    history: History

    async def read(self, link: str) -> None:
        here, found = self.asked.conversation, _LINK.search(link)
        name = link[1:] if link.startswith("#") and not found else ""
        if link and not (found or name):
            raise Refused(NOT_A_LINK)
        self.history.linked = (found["message"] if found else "") or ""
        target = found["channel"] if found else here.channel
        if here.direct and target == here.channel and not name:
            await self._read(self.client.get_partial_messageable(int(target)))
            return
        if found and found["server"] not in (None, here.governing_workspace):
            raise Refused(SOMEONES_DM if found["server"] == "@me" else _ELSEWHERE)
        if not here.governing_workspace.isdigit():
            raise Refused(_ELSEWHERE)

        server_id = int(here.governing_workspace)
        server = await self._need(partial(self.client.fetch_guild, server_id, with_counts=False))
        asker = await self._find(partial(server.fetch_member, int(self.asked.author.id)))
        source = await (self._channel_named(name, asker) if name else self._channel(server, target))
        channel = (
            await self._channel(server, source.parent_id) if isinstance(source, discord.Thread) else source
        )
        assert not isinstance(channel, discord.Thread)
        await self._require_access(asker, channel, source)
        if link:
            self.history.where = translate.in_server(server.id, source, None)
        await self._read(source)
        if here.private and not link:
            with self.history.reading(REPLIES):
                await self._add_span(self.client.get_partial_messageable(int(here.thread)), here.thread)

    async def _channel_named(self, name: str, asker: discord.Member | None) -> Channel:
        """Only those that the asker can see count, so a guess reveals no private one."""
        if asker is None:
            raise Refused(_ELSEWHERE)
        named = [
            channel
            for channel in await self._need(asker.guild.fetch_channels)
            if isinstance(channel, discord.TextChannel | discord.ForumChannel)
            and channel.name == name.lower()
            and channel.permissions_for(asker).view_channel
        ]
        if len(named) > 1:
            raise Refused("Several channels have that name. Paste a link to the one that you mean.")
        if not named:
            raise Refused(NOT_A_LINK)
        return named[0]

    async def _require_access(
        self, asker: discord.Member | None, channel: Channel, source: Channel | discord.Thread
    ) -> None:
        where, server = self.asked.conversation, channel.guild
        if asker is None or not channel.permissions_for(asker) >= READ:
            raise Refused(ASKER_MAY_NOT)
        # A private thread's members are no part of its permissions.
        if isinstance(source, discord.Thread) and source.is_private() and str(source.id) != where.thread:
            manages = channel.permissions_for(asker).manage_threads
            if not manages and await self._find(partial(source.fetch_member, asker.id)) is None:
                raise Refused(ASKER_MAY_NOT)
            if not where.direct:
                raise Refused(OTHERS_MAY_NOT)
        # Without the permission, Discord would answer with an empty list.
        if (
            not channel.permissions_for(await self._need(partial(server.fetch_member, self.client.bot_id)))
            >= READ
        ):
            raise Refused(_NO_HISTORY)
        if not where.direct:
            await self._require_all_may_read(channel)

    async def _require_all_may_read(self, source: Channel) -> None:
        server, here_id = source.guild, int(self.asked.conversation.channel)
        here = source if source.id == here_id else await self._channel(server, here_id)
        assert not isinstance(here, discord.Thread)
        refusal = Refused(_SOME_MAY_NOT if here is source else OTHERS_MAY_NOT)
        if roles_keep_out(source, here) or getattr(source, "nsfw", False) > getattr(here, "nsfw", False):
            raise refusal
        people = singled_out(source, here)
        if len(people) > _MOST_LOOKUPS:
            raise Refused(_TOO_MANY)
        for id in people:
            member = await self._find(partial(server.fetch_member, id))
            if (
                member
                and here.permissions_for(member).view_channel
                and not source.permissions_for(member) >= READ
            ):
                raise refusal

    async def _read(self, source: Channel | discord.Thread | discord.PartialMessageable) -> None:
        history = self.history
        if history.linked:
            await self._read_linked(source)
            return
        if isinstance(source, discord.Thread):
            history.linked = str(source.id)
            await self._add_thread(source, since=0)
            return
        if isinstance(source, discord.abc.Messageable):  # a forum has only its posts
            with history.reading(EARLIER):
                await self._add_span(source)
        if isinstance(source, discord.TextChannel | discord.ForumChannel):
            with history.reading(REPLIES):
                for thread in history.newest_threads(await self._public_threads(source)):
                    await self._add_thread(thread, history.since)

    async def _read_linked(self, source: Channel | discord.Thread | discord.PartialMessageable) -> None:
        id = int(self.history.linked)
        message = await self._find(partial(self.client.get_partial_messageable(source.id).fetch_message, id))
        if message is None:
            raise Refused(NO_SUCH_MESSAGE)
        thread: object = source
        if isinstance(source, discord.TextChannel):  # a thread that was opened on the message has its id
            thread = await self._find(partial(source.guild.fetch_channel, id))
        self._add(message, str(thread.id) if isinstance(thread, discord.Thread) else "")
        if isinstance(thread, discord.Thread):
            with self.history.reading("earlier replies"):
                await self._add_thread(thread, since=0)

    async def _public_threads(
        self, channel: discord.TextChannel | discord.ForumChannel
    ) -> list[discord.Thread]:
        """Those with messages in the span, by their latest."""
        since = self.history.since

        async def archived() -> list[discord.Thread]:
            threads = []
            async for thread in channel.archived_threads(limit=2 * MOST_THREADS):  # the latest to close first
                if thread.archive_timestamp.timestamp() < since:
                    break
                threads.append(thread)
            return threads

        threads = [*await self._need(channel.guild.active_threads), *await self._need(archived)]
        ours = (thread for thread in threads if thread.parent_id == channel.id and not thread.is_private())
        in_span = (t for t in ours if _time_of(_latest(t)) >= since and _time_of(t.id) <= self.history.until)
        return sorted(in_span, key=_latest, reverse=True)

    async def _add_thread(self, thread: discord.Thread, since: float) -> None:
        id, posts = str(thread.id), self.history.posts
        await self._add_span(thread, id, since)
        if id not in posts and not thread.is_private() and any(post.thread == id for post in posts.values()):
            for home in (thread.parent_id, thread.id):  # a forum post opens with a message of its own
                place = self.client.get_partial_messageable(home)
                if starter := await self._find(partial(place.fetch_message, thread.id)):
                    self._add(starter, id, thread.name)
                    break

    async def _add_span(
        self, place: discord.abc.Messageable, thread: str = "", since: float | None = None
    ) -> None:
        since = self.history.since if since is None else since
        before: datetime | discord.Message = datetime.fromtimestamp(self.history.until + 0.001, UTC)
        while True:
            page = await self._need(partial(_page, place, before))
            for message in page:
                if message.created_at.timestamp() < since:
                    return
                self._add(message, thread, getattr(place, "name", ""))
            if len(page) < _PAGE:
                return
            before = page[-1]

    def _add(self, message: discord.Message, thread: str, name: str = "") -> None:
        """`name` is the thread's. Only a forum post's is shown, as others may quote an erased message."""
        title = name if message.id == message.channel.id else ""
        if remark := translate.remark(message, self.client.bot_id, title):
            where = self.history.where
            # A thread's first message may stand for the one in the channel that it was opened on.
            home = message.channel.id if remark.id == str(message.id) else where.channel
            server = "@me" if where.direct else where.workspace
            url = f"https://discord.com/channels/{server}/{home}/{remark.id}"
            self.history.add(Post(remark, thread or remark.id, url))

    async def _channel(self, server: discord.Guild, id: int | str) -> Channel | discord.Thread:
        try:
            return await self._need(partial(server.fetch_channel, int(id)))
        except (discord.InvalidData, KeyError):  # it belongs to another server, or to none
            raise Refused(_ELSEWHERE) from None

    async def _find(self, request: Callable[[], Awaitable[Result]]) -> Result | None:
        return await self.history.fetch(lambda: self.client.find(request()))

    async def _need(self, request: Callable[[], Awaitable[Result]]) -> Result:
        if (found := await self._find(request)) is None:
            raise Refused(_ELSEWHERE)
        return found


async def _page(place: discord.abc.Messageable, before: datetime | discord.Message) -> list[discord.Message]:
    return [message async for message in place.history(limit=_PAGE, before=before)]


def _latest(thread: discord.Thread) -> int:
    return thread.last_message_id or thread.id


def _time_of(id: int) -> float:
    return discord.utils.snowflake_time(id).timestamp()
