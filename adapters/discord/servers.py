"""Who belongs to which server, and who manages it. Asked over REST, so that any shard knows."""

import asyncio
import time
from collections.abc import Callable, Sequence

import discord
from cachetools import LRUCache

from adapters.discord.client import Client

NO_SERVER = "dm"
SERVERS_ASKED = 25
_SERVERS_LISTED = 1000
_CACHE_SECONDS = 300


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
        self._managers: LRUCache[tuple[int, int], bool] = LRUCache(1000)

    def note_author(self, message: discord.Message) -> None:
        """What a message says of its author's roles, for when Discord will not be asked."""
        if isinstance(author := message.author, discord.Member):
            self._managers[author.guild.id, author.id] = manages_server(author.guild_permissions)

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

    async def is_managed_by(self, server_id: int, user_id: int) -> bool:
        server = await self._client.find(self._client.fetch_guild(server_id, with_counts=False))
        if server and (member := await self._client.find(server.fetch_member(user_id))):
            return manages_server(member.guild_permissions)
        return self._managers.get((server_id, user_id), False)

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
