"""Who belongs to which server, and who manages it. Asked over REST, so that any shard knows."""

import asyncio
import time
from collections.abc import Callable

import discord

from adapters.discord.api import Api, ApiError, Json
from adapters.discord.recent import Recent

NO_SERVER = "dm"
SERVERS_ASKED = 25
_SERVERS_LISTED = 1000
_PAGE = 200
_CACHE_SECONDS = 300


def manages_server(permissions: discord.Permissions) -> bool:
    return permissions.manage_guild or permissions.administrator


class Servers:
    def __init__(self, api: Api, serves: Callable[[str], bool]) -> None:
        self._api = api
        self._serves = serves
        self._listing = asyncio.Lock()
        self._period = 0
        self._served: list[str] | None = None
        self._homes: Recent[str] = Recent(10_000)
        self._managers: Recent[bool] = Recent(1000)

    def note_author(self, message: discord.Message) -> None:
        """What a message says of its author's roles, for when Discord will not be asked."""
        if isinstance(author := message.author, discord.Member):
            self._managers.put(f"{author.guild.id}:{author.id}", manages_server(author.guild_permissions))

    def forget(self) -> None:
        self._served, self._homes = None, Recent(10_000)

    async def home_of(self, user_id: str) -> str:
        """The server whose settings this person's DM follows.

        Replicas must agree on it, so trouble raises rather than guesses, and caches expire by the clock.
        """
        if (period := int(time.time() // _CACHE_SECONDS)) != self._period:
            self._period = period
            self.forget()
        if home := self._homes.get(user_id):
            return home
        for server_id in await self._lowest_served():
            if await self._member(server_id, user_id):
                return self._homes.put(user_id, server_id)
        return self._homes.put(user_id, NO_SERVER)

    async def is_managed_by(self, server_id: str, user_id: str) -> bool:
        member = await self._member(server_id, user_id)
        server = member and await self._api.find("/guilds/{guild_id}", guild_id=server_id)
        if not member or not server:
            return bool(self._managers.get(f"{server_id}:{user_id}"))
        held = {server_id, *member["roles"]}  # the role @everyone has the server's id
        return server["owner_id"] == user_id or any(
            manages_server(discord.Permissions(int(role["permissions"])))
            for role in server["roles"]
            if role["id"] in held
        )

    async def _member(self, server_id: str, user_id: str) -> Json | None:
        return await self._api.find("/guilds/{guild_id}/members/{user}", guild_id=server_id, user=user_id)

    async def _lowest_served(self) -> list[str]:
        async with self._listing:
            if self._served is None:
                try:
                    self._served = await self._list_served()
                except ApiError as error:
                    if error.passing:
                        raise
                    heard_of = (str(id) for id in sorted(guild.id for guild in self._api.client.guilds))
                    return list(filter(self._serves, heard_of))[:SERVERS_ASKED]
            return self._served

    async def _list_served(self) -> list[str]:
        served: list[str] = []
        query: dict[str, str | int] = {"limit": _PAGE}
        for _ in range(_SERVERS_LISTED // _PAGE):
            page = sorted(
                (server["id"] for server in await self._api.get("/users/@me/guilds", query)), key=int
            )
            served += filter(self._serves, page)
            if len(page) < _PAGE or len(served) >= SERVERS_ASKED:
                break
            query["after"] = page[-1]
        return served[:SERVERS_ASKED]
