"""Connects the core to Discord."""

import asyncio
import logging
from typing import TYPE_CHECKING

import discord
from aiohttp import web

from adapters.discord import commands
from adapters.discord.api import Api, ApiError
from adapters.discord.files import Downloads
from adapters.discord.gateway import Gateway
from adapters.discord.intake import Intake
from adapters.discord.interactions import Interactions
from adapters.discord.retry import persistently
from adapters.discord.servers import Servers
from adapters.discord.surface import DiscordSurface
from bot.config import Settings

if TYPE_CHECKING:
    from bot.core import Core

log = logging.getLogger(__name__)

_CLOSE_SECONDS = 3


class DiscordAdapter:
    def __init__(self, settings: Settings, core: "Core") -> None:
        self.routes: list[web.RouteDef] = []
        self._core = core
        self._api = Api(settings)
        self._servers = Servers(self._api, core.serves)
        self._downloads = Downloads(settings)
        self._gateway = Gateway(self._api, settings, core)
        self._surface = DiscordSurface(self._api, self._servers, self._downloads)
        self._intake = Intake(self._api, self._servers, self._surface, core)
        self._interactions = Interactions(self._api, self._servers, core)
        self._tasks: set[asyncio.Task[None]] = set()
        for handler in (
            self.on_connect,
            self.on_message,
            self.on_interaction,
            self.on_guild_join,
            self.on_guild_remove,
        ):
            self.client.event(handler)

    @property
    def client(self) -> discord.Client:
        return self._api.client

    @property
    def ready(self) -> bool:
        return self._gateway.ready

    async def open(self) -> None:
        """Waits out passing trouble. Raises SettingsError for a bad token or address."""
        await persistently(self._api.log_in)
        try:
            await persistently(lambda: commands.register(self._api, self._core.commands), tries=4)
        except ApiError as error:
            log.error("/%s could not be registered; typed commands still work: %s", commands.ROOT, error)
        self._core.attach(self._surface)

    async def listen(self) -> None:
        """Runs until cancelled. Raises SettingsError when Discord refuses the connection for good."""
        await self._gateway.listen()

    async def close(self) -> None:
        self._intake.stop_holding()
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        await self._downloads.close()
        await self._api.close()

    # discord.py finds these by name. It starts them in the order of the events, and none of them waits.

    async def on_connect(self) -> None:
        self._intake.note_new_session()

    async def on_message(self, message: discord.Message) -> None:
        if task := self._intake.take(message):
            self._watch(task)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self._watch(asyncio.create_task(self._interactions.answer(interaction)))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        self._servers.forget()

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._servers.forget()

    def _watch(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A Discord event could not be handled", exc_info=error)
