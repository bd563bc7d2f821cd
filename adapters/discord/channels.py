"""Where a message goes and how it is found again, from ids alone.

Discord keeps no data of ours on a message, and forgets a nonce within minutes. So an answer is a reply to its
question, except in a thread opened on that question, where Discord allows none. What is no part of an answer
is sent as a silent message. A page that answers nobody ends in an invisible mark of its key.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import discord
from cachetools import LRUCache

from adapters.discord import render, translate
from adapters.discord.client import CALL_SECONDS, LONG_CALL_SECONDS, ApiError, Client, Code
from bot.messages import Address, File, Person
from bot.platform import Button, is_passing

log = logging.getLogger(__name__)

_MESSAGES_SEARCHED = 1000
_CLOCK_SKEW_SECONDS = 300


@dataclass(frozen=True)
class Outgoing:
    nonce: str
    content: str = ""
    buttons: Sequence[Button] = ()
    files: Sequence[File] = ()
    file_description: str | None = None
    silent: bool = False
    notify: Person | None = None
    opens_thread: bool = True


def starts_thread(to: Address) -> bool:
    """Whether the thread may have yet to be opened, on the message whose id it shares."""
    where = to.conversation
    return bool(where.thread) and not where.private and to.reply_to in ("", where.thread)


def homes(to: Address) -> tuple[str, ...]:
    """Where the message may be. One that starts a thread is in the channel, or in the thread in a forum."""
    where = to.conversation
    return (where.channel, where.thread) if starts_thread(to) else (where.thread or where.channel,)


async def post_title(client: Client, message: discord.Message) -> str:
    """Empty unless the message opens a forum post, which then has its id."""
    if message.id != message.channel.id:
        return ""
    post = client.get_channel(message.id) or await client.find(client.fetch_channel(message.id))
    return post.name if isinstance(post, discord.Thread) else ""


class Channels:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._places: LRUCache[str, str] = LRUCache(4096)  # by thread: itself, or its channel if refused

    def get(self, channel_id: str) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(int(channel_id))

    async def describe(self, channel_id: str) -> object:
        client, id = self._client, int(channel_id)
        return client.get_channel(id) or await client.call(client.fetch_channel(id))

    async def answer(self, to: Address, message: Outgoing) -> discord.Message:
        """Sends in the thread, opening it if need be, and in the channel where threads are refused."""
        if not starts_thread(to):
            return await self.send(homes(to)[0], message, to.reply_to)
        channel, thread = homes(to)
        place = self._places[thread] = self._places.get(thread) or await self._place(to, message)
        if place == thread:
            try:
                return await self.send(thread, message)
            except ApiError as error:
                if message.files or error.code not in (Code.MISSING_ACCESS, Code.MISSING_PERMISSIONS):
                    raise
        sent = await self.send(channel, message, to.reply_to)
        self._places[thread] = channel
        return sent

    async def reply_in_place(self, to: Address, message: Outgoing) -> None:
        """Replies where the message was said, and opens no thread."""
        first, *others = homes(to)
        try:
            await self.send(first, message, to.reply_to)
        except ApiError as error:
            if is_passing(error) or not others:
                raise
            await self.send(others[0], message, to.reply_to)

    async def send(self, channel_id: str, message: Outgoing, reply_to: str = "") -> discord.Message:
        channel, reference = self.get(channel_id), None
        if reply_to:
            reference = channel.get_partial_message(int(reply_to)).to_reference(fail_if_not_exists=False)
        notified = [discord.Object(message.notify.id)] if message.notify else False
        request = channel.send(
            message.content,
            view=render.view(message.buttons),
            files=render.uploads(message.files, message.file_description) or discord.utils.MISSING,
            nonce=message.nonce,
            reference=reference,  # type: ignore[arg-type]  # the overloads omit its default
            suppress_embeds=True,
            silent=message.silent,
            allowed_mentions=discord.AllowedMentions(users=notified),
        )
        try:
            return await self._client.call(request, LONG_CALL_SECONDS if message.files else CALL_SECONDS)
        except ApiError as error:
            if not reply_to or error.code != Code.REPLY_NEEDS_HISTORY:
                raise
            return await self.send(channel_id, message)

    async def change(
        self, message_id: str, how: Callable[[discord.PartialMessage], Awaitable[object]]
    ) -> None:
        """Edits or deletes. Only sending reopens an archived thread by itself."""
        channel, id = message_id.split("/")
        message = self.get(channel).get_partial_message(int(id))
        try:
            await self._client.call(how(message))
        except ApiError as error:
            if error.code != Code.THREAD_ARCHIVED:
                raise
            thread = await self._client.call(self._client.fetch_channel(int(channel)))
            assert isinstance(thread, discord.Thread)
            await self._client.call(thread.edit(archived=False))
            await self._client.call(how(message))

    async def fetch(self, channel_ids: Sequence[str], message_id: str) -> discord.Message | None:
        for channel_id in channel_ids:
            if found := await self._client.find(self.get(channel_id).fetch_message(int(message_id))):
                return found
        return None

    async def read(self, history: AsyncIterator[discord.Message]) -> list[discord.Message]:
        """Oldest first. Empty where the channel does not exist or may not be read."""

        async def collect() -> list[discord.Message]:
            return sorted([message async for message in history], key=lambda message: message.id)

        return await self._client.find(collect(), LONG_CALL_SECONDS) or []

    async def answers(self, to: Address, since: float) -> list[discord.Message]:
        """What the bot has sent since that time in answer to the message that `to` names, or to none."""
        start = discord.utils.time_snowflake(datetime.fromtimestamp(since - _CLOCK_SKEW_SECONDS, UTC))
        after, found = discord.Object(max(start, int(to.reply_to or 0))), []
        for channel_id in reversed(homes(to)):
            question = int(to.reply_to) if to.reply_to not in ("", channel_id) else None
            messages = await self.read(self.get(channel_id).history(limit=_MESSAGES_SEARCHED, after=after))
            found += [message for message in messages if self._is_answer(message, question)]
        return found

    def _is_answer(self, message: discord.Message, question: int | None) -> bool:
        return (
            message.author.id == self._client.bot_id
            and message.type in translate.SPOKEN
            and not message.flags.silent
            and (message.reference.message_id if message.reference else None) == question
        )

    async def _place(self, to: Address, message: Outgoing) -> str:
        """Opens the thread if need be. Returns its id, or the channel's if there is to be no thread."""
        client, (channel_id, thread_id) = self._client, homes(to)
        channel = await self.describe(channel_id)
        if isinstance(channel, discord.ForumChannel) or client.get_channel(int(thread_id)):
            return thread_id
        if not (isinstance(channel, discord.TextChannel) and message.opens_thread):
            return channel_id
        starter = channel.get_partial_message(int(thread_id))
        try:
            await client.call(starter.create_thread(name=render.thread_title(to), auto_archive_duration=1440))
        except ApiError as error:
            if is_passing(error) and (error.retry_after or 0) <= CALL_SECONDS:
                raise
            # A person may have opened one where the bot may not.
            if (
                error.code == Code.THREAD_EXISTS
                or await client.find(client.fetch_channel(starter.id)) is not None
            ):
                return thread_id
            if error.code == Code.UNKNOWN_MESSAGE:
                raise ApiError("closed", "the question was deleted", error.code) from None
            log.info(
                "No thread could be opened for %s, so the reply goes in the channel: %s", thread_id, error
            )
            return channel_id
        return thread_id
