"""Where a reply goes and how it is found again, from ids alone.

Discord keeps no data of ours on a message, and forgets a nonce within minutes. So each of the bot's messages
is a reply to its question, except in a thread opened on that question, where Discord allows none. What is
no part of an answer is sent as a silent message. Together these tell which messages make up an answer.
"""

import logging
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime

import discord

from adapters.discord.api import Api, ApiError, Code, Json
from adapters.discord.recent import Recent
from adapters.discord.render import SILENT, thread_title
from bot.messages import Address, File, Incoming

log = logging.getLogger(__name__)

MESSAGES = "/channels/{channel_id}/messages"
MESSAGE = MESSAGES + "/{message}"
PAGE = 100
_PAGES_SEARCHED = 5
_CLOCK_SKEW_SECONDS = 300


def starts_thread(message: Address) -> bool:
    return bool(message.reply_to) and message.reply_to == message.conversation.thread


def homes(message: Address) -> tuple[str, ...]:
    """Where the message may be. One that starts a thread is in the channel, or in the thread in a forum."""
    where = message.conversation
    return (where.channel, where.thread) if starts_thread(message) else (where.thread or where.channel,)


class Channels:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._places: Recent[str] = Recent(4096)  # where the answer to a thread's first message goes

    async def answer(self, to: Address, body: Json, files: Sequence[File] = ()) -> Json:
        """Sends in the thread, opening it if need be, and in the channel where threads are refused."""
        if not starts_thread(to):
            return await self._reply(homes(to)[0], to, body, files)
        channel, thread = homes(to)
        if (self._places.get(thread) or self._places.put(thread, await self._open_thread(to))) == thread:
            try:
                return await self.send(thread, body, files)
            except ApiError as error:
                if files or error.code not in (Code.MISSING_ACCESS, Code.MISSING_PERMISSIONS):
                    raise
        message = await self._reply(channel, to, body, files)
        self._places.put(thread, channel)
        return message

    async def aside(self, to: Address, body: Json, files: Sequence[File] = ()) -> None:
        """Replies where the message was said, with something that is no part of an answer."""
        body = body | {"flags": body["flags"] | SILENT}
        first, *others = homes(to)
        try:
            await self._reply(first, to, body, files)
        except ApiError as error:
            if error.passing or not others:
                raise
            await self._reply(others[0], to, body, files)

    async def send(self, channel_id: str, body: Json, files: Sequence[File] = ()) -> Json:
        message: Json = await self._api.call("POST", MESSAGES, body, files=files, channel_id=channel_id)
        return message

    async def change(self, method: str, channel_id: str, message_id: str, body: Json | None = None) -> None:
        """Edits or deletes. Only sending reopens an archived thread by itself."""
        try:
            await self._api.call(method, MESSAGE, body, channel_id=channel_id, message=message_id)
        except ApiError as error:
            if error.code != Code.THREAD_ARCHIVED:
                raise
            await self._api.call(
                "PATCH", "/channels/{channel_id}", {"archived": False}, channel_id=channel_id
            )
            await self._api.call(method, MESSAGE, body, channel_id=channel_id, message=message_id)

    async def fetch(self, message: Incoming) -> Json | None:
        for channel_id in homes(message.address):
            if found := await self._api.find(MESSAGE, channel_id=channel_id, message=message.id):
                return found
        return None

    async def history(self, channel_id: str, query: dict[str, str | int]) -> list[Json]:
        """Oldest first. Empty where the channel does not exist or may not be read."""
        try:
            messages = await self._api.get(MESSAGES, query, channel_id=channel_id)
        except ApiError as error:
            if error.passing:
                raise
            return []
        return sorted(messages, key=lambda message: int(message["id"]))

    async def answers(self, to: Address, since: float) -> AsyncIterator[Json]:
        """The messages sent in answer to `to` since that time."""
        start = discord.utils.time_snowflake(datetime.fromtimestamp(since - _CLOCK_SKEW_SECONDS, UTC))
        for channel_id in reversed(homes(to)):
            reference = None if channel_id == to.reply_to else to.reply_to
            after = max(start, int(to.reply_to))
            for _ in range(_PAGES_SEARCHED):
                page = await self.history(channel_id, {"limit": PAGE, "after": after})
                for message in page:
                    if self._is_answer(message, reference):
                        yield message
                if len(page) < PAGE:
                    break
                after = int(page[-1]["id"])

    def _is_answer(self, message: Json, reference: str | None) -> bool:
        return (
            message["author"]["id"] == self._api.bot_id
            and message["type"] in (discord.MessageType.default.value, discord.MessageType.reply.value)
            and not message.get("flags", 0) & SILENT
            and (message.get("message_reference") or {}).get("message_id") == reference
        )

    async def _open_thread(self, to: Address) -> str:
        channel, thread = homes(to)
        body = {"name": thread_title(to), "auto_archive_duration": 1440}
        try:
            await self._api.call("POST", MESSAGE + "/threads", body, channel_id=channel, message=to.reply_to)
        except ApiError as error:
            if error.passing:
                raise
            # A forum post is a thread already, and a person may have opened one where the bot may not.
            if error.code == Code.THREAD_EXISTS or await self._api.find(
                "/channels/{channel_id}", channel_id=thread
            ):
                return thread
            if error.code == Code.UNKNOWN_MESSAGE:
                raise ApiError("closed", "the question was deleted", code=error.code) from None
            log.info(
                "No thread could be opened for %s, so the reply goes in the channel: %s", to.reply_to, error
            )
            return channel
        return thread

    async def _reply(self, channel_id: str, to: Address, body: Json, files: Sequence[File]) -> Json:
        reference = {"message_id": to.reply_to, "channel_id": channel_id, "fail_if_not_exists": False}
        try:
            return await self.send(channel_id, body | {"message_reference": reference}, files)
        except ApiError as error:
            if error.code != Code.REPLY_NEEDS_HISTORY:
                raise
            return await self.send(channel_id, body, files)
