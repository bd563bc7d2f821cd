"""Hands messages to the core in order. Discord never sends one again, so they are held through trouble."""

import asyncio
import contextlib
import logging
import re
import time
from functools import partial

import discord
from cachetools import TTLCache

from adapters.discord import translate
from adapters.discord.channels import post_title
from adapters.discord.gateway import Shard
from adapters.discord.servers import NO_SERVER, Servers
from adapters.discord.surface import DiscordSurface
from bot.common.errors import StoreUnavailable
from bot.common.retry import Retry
from bot.common.tasks import BackgroundTasks
from bot.core import Core
from bot.messages import Conversation, Person
from bot.platform import CommandReply, SurfaceError, is_passing
from bot.search.asking import asks

log = logging.getLogger(__name__)

HOLD_SECONDS = 120.0
HELD_MESSAGES = 1000
HEAD_START_SECONDS = 5.0
_RETRY_SECONDS = 0.25
_COMMENT_SECONDS = 60
_OPENS_WITH_PERSON = re.compile(r"<@!?\d")
_NOT_TAKEN = "I couldn't take this message because of a fault on my side. Please ask again in a few minutes."


class Intake:
    def __init__(self, servers: Servers, surface: DiscordSurface, core: Core, tasks: BackgroundTasks) -> None:
        self._servers = servers
        self._surface = surface
        self._core = core
        self._tasks = tasks
        self._latest: dict[int, asyncio.Task[None]] = {}  # by channel or thread
        # By channel and author. Discord sends a forward's comment as the next message.
        self._forwards: TTLCache[tuple[int, int], discord.Message] = TTLCache(1000, _COMMENT_SECONDS)
        self._waiting = 0
        self._store_is_down = False
        self._closing = asyncio.Event()

    def take(self, shard: Shard, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.type not in translate.SPOKEN:
            return
        about = self._spoken_of(message)
        if not (translate.is_addressed(message, shard.bot_id) or _may_be_follow_up(message)):
            if self._waiting >= HELD_MESSAGES // 2:  # the rest is for those who expect an answer
                return
            if not message.edited_at:  # any edit may change a question that is remembered
                if where := _thread_answered(message):
                    self._tasks.start(self._hear(where, translate.person(message.author)))
                if not _may_be_question(message):
                    return
        if self._store_is_down and self._waiting >= HELD_MESSAGES:
            self._tasks.start(self._give_up(message, shard.bot_id))
            return
        if about:
            self._surface.quoted[str(message.id)] = translate.remark(about, shard.bot_id)
        task = self._tasks.start(self._deliver(shard, message, after=self._latest.get(message.channel.id)))
        self._waiting += 1
        # A thread that is opened on this message will have its id, and so waits for it too.
        lanes = {message.channel.id, message.id}
        self._latest.update(dict.fromkeys(lanes, task))
        task.add_done_callback(partial(self._leave, lanes))

    def _spoken_of(self, message: discord.Message) -> discord.Message | None:
        """What it replies to or comments on, where a thread that is opened on it would not show that."""
        if isinstance(message.channel, discord.Thread | discord.DMChannel):
            return None
        author = message.channel.id, message.author.id
        forward = None if message.edited_at else self._forwards.pop(author, None)
        if message.message_snapshots:
            self._forwards[author] = message
        return translate.replied_to(message) or forward

    async def _hear(self, where: Conversation, speaker: Person) -> None:
        with contextlib.suppress(StoreUnavailable):
            await self._core.hear(where, speaker)

    def stop_holding(self) -> None:
        self._closing.set()

    def _leave(self, lanes: set[int], task: asyncio.Task[None]) -> None:
        self._waiting -= 1
        for lane in lanes:
            if self._latest.get(lane) is task:
                del self._latest[lane]

    async def _deliver(
        self, shard: Shard, message: discord.Message, after: asyncio.Task[None] | None
    ) -> None:
        deadline = time.monotonic() + HOLD_SECONDS
        if after:
            await asyncio.wait([after])
        await self._wait_for_other_replicas(message, shard.session_began)
        left = 0 if self._closing.is_set() else deadline - time.monotonic()
        # A message whose time ran out behind others still gets a try, unless Redis is known to be down.
        if left > 0 or not (after and self._store_is_down):
            holding = Retry(first=_RETRY_SECONDS, longest=_RETRY_SECONDS, seconds=left)
            with contextlib.suppress(StoreUnavailable, SurfaceError):
                await holding.call(partial(self._offer, shard, message), self._may_pass)
                return
        await self._give_up(message, shard.bot_id)

    def _may_pass(self, error: Exception) -> bool:
        return not self._closing.is_set() and (isinstance(error, StoreUnavailable) or is_passing(error))

    async def _wait_for_other_replicas(self, message: discord.Message, session_began: float) -> None:
        """A new session misses what was said just before it, which other replicas may yet have to hand in."""
        channel, age = message.channel, time.time() - session_began
        goes_on = isinstance(channel, discord.Thread | discord.DMChannel | discord.PartialMessageable)
        is_older = discord.utils.snowflake_time(channel.id).timestamp() < session_began
        if goes_on and is_older and 0 <= age < HEAD_START_SECONDS:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEAD_START_SECONDS - age):
                    await self._closing.wait()

    async def _offer(self, shard: Shard, message: discord.Message) -> None:
        self._servers.note(message.author)
        try:
            where, title = await self._conversation(shard, message), await post_title(shard, message)
            incoming = translate.incoming(message, where, shard.bot_id, title)
            addressed = translate.is_addressed(message, shard.bot_id)
            if message.edited_at:
                sent_at = message.created_at.timestamp()
                await self._core.receive_edit(incoming, addressed=addressed, sent_at=sent_at)
            else:
                await self._core.receive(incoming, addressed=addressed)
        except StoreUnavailable:
            if not self._store_is_down:
                log.warning("Redis is unavailable; holding Discord messages for %.0f s", HOLD_SECONDS)
            self._store_is_down = True
            raise
        except SurfaceError as error:
            log.warning("Could not learn where message %s belongs: %s", message.id, error)
            raise
        self._store_is_down = False

    async def _conversation(self, shard: Shard, message: discord.Message) -> Conversation:
        channel = message.channel
        if isinstance(channel, discord.DMChannel):
            return translate.in_dm(await self._servers.home_of(message.author.id), channel.id)
        if not isinstance(channel, discord.PartialMessageable):
            assert message.guild
            return translate.in_server(message.guild.id, channel, message.id)
        # The gateway has not described this channel, so it may be a thread, even a private one.
        assert channel.guild_id
        return translate.in_server(
            channel.guild_id, await shard.call(shard.fetch_channel(channel.id)), message.id
        )

    async def _give_up(self, message: discord.Message, bot_id: int) -> None:
        log.error("Discord message %s was not taken", message.id)
        is_served = not message.guild or self._core.serves(str(message.guild.id))
        if message.edited_at or not (is_served and translate.is_addressed(message, bot_id)):
            return
        # Built from the message alone, so that every replica gives the notice the same nonce.
        to = translate.incoming(message, translate.in_dm(NO_SERVER, message.channel.id), bot_id)
        try:
            await Retry(tries=3).call(
                lambda: self._surface.tell(to, CommandReply(_NOT_TAKEN, private=False)), is_passing
            )
        except SurfaceError as error:
            log.warning("The author of message %s could not be told: %s", message.id, error)


def _may_be_question(message: discord.Message) -> bool:
    """For a help channel."""
    if isinstance(message.channel, discord.Thread):
        return message.id == message.channel.id  # it opens a forum post
    is_for_someone = translate.replied_to(message) or _OPENS_WITH_PERSON.match(message.content)
    return not is_for_someone and asks(message.content)


def _thread_answered(message: discord.Message) -> Conversation | None:
    """The thread that it is in, or that of the channel's message to which it replies."""
    quoted = translate.replied_to(message)
    if message.guild and (quoted or isinstance(message.channel, discord.Thread)):
        return translate.in_server(message.guild.id, message.channel, quoted.id if quoted else None)
    return None


def _may_be_follow_up(message: discord.Message) -> bool:
    return (
        isinstance(message.channel, discord.Thread | discord.PartialMessageable)
        and bool(message.content or message.attachments or message.message_snapshots or message.poll)
        and not translate.is_for_others(message)
    )
