"""Hands messages to the core in order. Discord never sends one again, so they are held through trouble."""

import asyncio
import logging
import time
from functools import partial
from typing import TYPE_CHECKING

import discord

from adapters.discord import translate
from adapters.discord.api import Api, ApiError
from adapters.discord.channels import starts_thread
from adapters.discord.retry import persistently
from adapters.discord.servers import NO_SERVER, Servers
from adapters.discord.surface import DiscordSurface
from bot.common.errors import StoreUnavailable
from bot.messages import Conversation
from bot.platform import CommandReply, SurfaceError

if TYPE_CHECKING:
    from bot.core import Core

log = logging.getLogger(__name__)

HOLD_SECONDS = 120.0
HELD_MESSAGES = 1000
HEAD_START_SECONDS = 5.0
_RETRY_SECONDS = 0.25
_NOT_TAKEN = "I couldn't take this message because of a fault on my side. Please ask again in a few minutes."


class Intake:
    def __init__(self, api: Api, servers: Servers, surface: DiscordSurface, core: "Core") -> None:
        self._api = api
        self._servers = servers
        self._surface = surface
        self._core = core
        self._latest: dict[int, asyncio.Task[None]] = {}  # by channel or thread
        self._waiting = 0
        self._store_is_down = False
        self._holding = True
        self._session_began = 0.0

    def note_new_session(self) -> None:
        self._session_began = time.time()

    def take(self, message: discord.Message) -> asyncio.Task[None] | None:
        """Returns the task that delivers the message, unless it is none of the bot's business."""
        if message.author.bot or message.webhook_id or message.type not in translate.SPOKEN:
            return None
        addressed = translate.is_addressed(message, int(self._api.bot_id))
        if not (addressed or _may_be_follow_up(message)):
            return None
        if self._store_is_down and self._waiting >= HELD_MESSAGES:
            return asyncio.create_task(self._give_up(message, addressed))
        deadline = time.monotonic() + HOLD_SECONDS
        before = self._latest.get(message.channel.id)
        task = asyncio.create_task(self._deliver_after(before, message, addressed, deadline))
        self._waiting += 1
        # A thread that is opened on this message will have its id, and so waits for it too.
        lanes = {message.channel.id, message.id}
        self._latest.update(dict.fromkeys(lanes, task))
        task.add_done_callback(partial(self._leave, lanes))
        return task

    def stop_holding(self) -> None:
        self._holding = False

    def _leave(self, lanes: set[int], task: asyncio.Task[None]) -> None:
        self._waiting -= 1
        for lane in lanes:
            if self._latest.get(lane) is task:
                del self._latest[lane]

    async def _deliver_after(
        self, before: asyncio.Task[None] | None, message: discord.Message, addressed: bool, deadline: float
    ) -> None:
        if before:
            await asyncio.wait([before])
        await self._let_others_go_first(message)
        # A message whose time ran out behind others still gets a try, unless Redis is known to be down.
        failed = bool(before) and self._store_is_down
        while not failed or (self._holding and time.monotonic() < deadline):
            if await self._offer(message, addressed):
                return
            failed = True
            await asyncio.sleep(_RETRY_SECONDS)
        await self._give_up(message, addressed)

    async def _let_others_go_first(self, message: discord.Message) -> None:
        """A new session misses what was said just before it, which other replicas may yet have to hand in."""
        channel, began = message.channel, self._session_began
        goes_on = isinstance(channel, discord.Thread | discord.DMChannel | discord.PartialMessageable)
        if goes_on and discord.utils.snowflake_time(channel.id).timestamp() < began:
            while self._holding and began <= time.time() < began + HEAD_START_SECONDS:  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_SECONDS)

    async def _offer(self, message: discord.Message, addressed: bool) -> bool:
        """False if another try may work."""
        self._servers.note_author(message)
        try:
            conversation = await self._conversation(message)
            incoming = translate.incoming(message, conversation, int(self._api.bot_id))
            if starts_thread(incoming.address) and (
                quoted := translate.quoted_remark(message, self._api.bot_id)
            ):
                self._surface.note_quotation(incoming.id, quoted)
            await self._core.receive(incoming, addressed=addressed)
        except StoreUnavailable:
            if not self._store_is_down:
                log.warning("Redis is unavailable; holding Discord messages for %.0f s", HOLD_SECONDS)
            self._store_is_down = True
            return False
        except ApiError as error:
            log.warning("Could not learn where message %s belongs: %s", message.id, error)
            if not error.passing:
                await self._give_up(message, addressed)
            return not error.passing
        self._store_is_down = False
        return True

    async def _conversation(self, message: discord.Message) -> Conversation:
        channel = message.channel
        if isinstance(channel, discord.DMChannel):
            return translate.in_dm(await self._servers.home_of(str(message.author.id)), channel.id)
        if not isinstance(channel, discord.PartialMessageable):
            assert message.guild
            return translate.in_server(message.guild.id, translate.described(channel), message.id)
        # The gateway has not described this channel, so it may be a thread, even a private one.
        assert channel.guild_id
        data = await self._api.get("/channels/{channel_id}", channel_id=str(channel.id))
        return translate.in_server(channel.guild_id, data, message.id)

    async def _give_up(self, message: discord.Message, addressed: bool) -> None:
        log.error("Discord message %s was not taken", message.id)
        bot_id = int(self._api.bot_id)
        # Only Redis knows every thread that the bot is part of. Those that it opened are sure.
        in_own_thread = isinstance(message.channel, discord.Thread) and message.channel.owner_id == bot_id
        if not (addressed or in_own_thread) or (
            message.guild and not self._core.serves(str(message.guild.id))
        ):
            return
        # Built from the message alone, so that every replica gives the notice the same nonce.
        here = translate.in_dm(NO_SERVER, message.channel.id)
        to = translate.incoming(message, here, bot_id)
        try:
            await persistently(lambda: self._surface.tell(to, CommandReply(_NOT_TAKEN, private=False)), 3)
        except SurfaceError as error:
            log.warning("The author of message %s could not be told: %s", message.id, error)


def _may_be_follow_up(message: discord.Message) -> bool:
    return (
        isinstance(message.channel, discord.Thread | discord.PartialMessageable)
        and bool(message.content or message.attachments or message.message_snapshots)
        and not translate.is_for_others(message)
    )
