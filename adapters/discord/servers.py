"""Who belongs to which server, and with which roles. Asked over REST, so that any shard knows."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence

import discord
from cachetools import LRUCache, TTLCache

from adapters.discord.client import Client
from bot.common.errors import Refused
from bot.platform import Subject

NO_SERVER = "dm"
SERVERS_ASKED = 25
_SERVERS_LISTED = 1000
_CACHE_SECONDS = 300
_MEMBER_SECONDS = 30
_ID = re.compile(r"(?:<@&|(?P<person><@!?))?(?P<id>[1-9][0-9]{14,18})>?")


def manages_server(permissions: discord.Permissions) -> bool:
    return permissions.manage_guild or permissions.administrator


class Servers:
    def __init__(self, shards: Sequence[Client], serves: Callable[[str], bool]) -> None:
        self._shards, self._client = shards, shards[0]
        self._serves = serves
        self._listing = asyncio.Lock()
        self._period = 0
        self._served: list[discord.Guild] | None = None
        self._homes: LRUCache[int, str] = LRUCache(10_000)
        self._members: TTLCache[tuple[str, str], discord.Member] = TTLCache(1000, _MEMBER_SECONDS)

    def note(self, person: discord.abc.User) -> None:
        """A message or an interaction carries its author's current roles, which saves asking."""
        if isinstance(person, discord.Member) and not person.guild.unavailable:
            self._members[str(person.guild.id), str(person.id)] = person

    def forget(self) -> None:
        self._served = None
        self._homes.clear()

    async def home_of(self, user_id: int) -> str:
        """The server whose settings this person's DM follows.

        Replicas must agree on it, so trouble raises rather than guesses, and caches expire by the clock.
        """
        if (period := int(time.time() // _CACHE_SECONDS)) != self._period:
            self._period = period
            self.forget()
        if home := self._homes.get(user_id):
            return home
        for server in await self._lowest_served():
            if await self._client.find(server.fetch_member(user_id)):
                return self._homes.setdefault(user_id, str(server.id))
        return self._homes.setdefault(user_id, NO_SERVER)

    async def member(self, server_id: str, user_id: str) -> discord.Member | None:
        member = self._members.get((server_id, user_id))
        if member is None and (server := await self._server(server_id)):
            member = await self._client.find(server.fetch_member(int(user_id)))
            if member:
                self.note(member)
        return member

    async def has_left(self, server_id: str, user_id: str) -> bool:
        server = await self._server(server_id)
        return server is not None and not await self._client.find(server.fetch_member(int(user_id)))

    async def identify(self, server_id: str, text: str) -> Subject | None:
        """A person by mention or id, or a role by mention, id or name."""
        written, server = _ID.fullmatch(text), await self._server(server_id)
        id, name = written["id"] if written else "", text.removeprefix("@").lower()
        roles = [
            Subject(str(role.id), role.name.removeprefix("@"), group=True)
            for role in (server.roles if server else ())
            if str(role.id) == id or role.name.removeprefix("@").lower() == name
        ]
        if len(roles) > 1:
            raise Refused("Several roles have that name. Mention the one you mean, or give its id.")
        if roles:
            return roles[0]
        if id and (member := await self.member(server_id, id)):
            return Subject(id, member.display_name)
        return Subject(id) if written and written["person"] else None  # one who has left may come back

    async def _server(self, server_id: str) -> discord.Guild | None:
        if server_id == NO_SERVER:
            return None
        return await self._client.find(self._client.fetch_guild(int(server_id), with_counts=False))

    async def _lowest_served(self) -> list[discord.Guild]:
        async with self._listing:
            if self._served is None:
                listed = await self._client.find(self._list())
                known = listed or [server for shard in self._shards for server in shard.guilds]
                served = (server for server in known if self._serves(str(server.id)))
                self._served = sorted(served, key=lambda server: server.id)[:SERVERS_ASKED]
            return self._served

    async def _list(self) -> list[discord.Guild]:
        return [s async for s in self._client.fetch_guilds(limit=_SERVERS_LISTED, with_counts=False)]
