"""Connects the core to Discord."""

import logging
from functools import partial

import discord
from aiohttp import web

from adapters.discord import commands, gateway
from adapters.discord.client import ApiError
from adapters.discord.files import Downloads
from adapters.discord.intake import Intake
from adapters.discord.interactions import Interactions
from adapters.discord.servers import Servers
from adapters.discord.settings import DiscordSettings
from adapters.discord.surface import DiscordSurface
from bot.common.retry import Retry
from bot.common.tasks import BackgroundTasks
from bot.core import Core
from bot.messages import Conversation
from bot.platform import Account, is_passing

log = logging.getLogger(__name__)

_CLOSE_SECONDS = 3


class DiscordAdapter:
    def __init__(self, settings: DiscordSettings, core: Core) -> None:
        self.routes: list[web.RouteDef] = []
        self._core = core
        ids = sorted(set(settings.discord_shard_ids or range(settings.discord_shard_count or 1)))
        self._shards = [gateway.Shard(settings, id, core) for id in ids]
        self.client = self._shards[0]  # sends every reply, so that one rate limiter sees them all
        self._tasks = BackgroundTasks()
        self._servers = Servers(self._shards, core.serves)
        self._surface = DiscordSurface(self.client, self._servers, Downloads(settings))
        self._intake = Intake(self._servers, self._surface, core, self._tasks)
        for shard in self._shards:
            self._handle_events(shard)

    @property
    def ready(self) -> bool:
        return all(shard.connected for shard in self._shards)

    async def open(self) -> None:
        """Waits out passing trouble. Raises SettingsError for a bad token or address."""
        for shard in self._shards:
            await Retry(longest=30).call(shard.log_in, is_passing, "Logging in to Discord")
        trees = [Interactions(shard, self._servers, self._core, self._tasks) for shard in self._shards]
        try:
            await Retry(tries=4).call(partial(commands.register, self.client, trees[0]), is_passing)
        except ApiError as error:
            log.error("/%s could not be registered; typed commands still work: %s", commands.ROOT, error)
        self._core.attach(self._surface, Account(str(self.client.bot_id), self._reaches))

    async def _reaches(self, where: Conversation) -> bool:
        return await self.client.find(self.client.fetch_channel(int(where.channel))) is not None

    async def listen(self) -> None:
        """Runs until cancelled. Raises SettingsError when Discord refuses the connection for good."""
        await gateway.listen(self._shards)

    async def close(self) -> None:
        self._intake.stop_holding()
        await self._tasks.finish(_CLOSE_SECONDS)
        for shard in self._shards:
            self._tasks.start(shard.close())
        await self._tasks.finish(_CLOSE_SECONDS)

    def _handle_events(self, shard: gateway.Shard) -> None:
        """discord.py starts handlers in the order of the events, and none of these waits."""

        @shard.event
        async def on_message(message: discord.Message) -> None:
            self._intake.take(shard, message)

        @shard.event
        async def on_raw_message_edit(event: discord.RawMessageUpdateEvent) -> None:
            if event.message.edited_at:  # else it only gained a link preview or a thread
                self._intake.take(shard, event.message)

        @shard.event
        async def on_guild_join(guild: discord.Guild) -> None:
            self._servers.forget()

        @shard.event
        async def on_guild_remove(guild: discord.Guild) -> None:
            self._servers.forget()
