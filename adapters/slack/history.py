"""The messages of a time span in a Slack channel, or the thread behind a link."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from adapters.slack.api import Api, Json, SlackError
from adapters.slack.people import People
from adapters.slack.readers import ELSEWHERE, Readers
from adapters.slack.setup import LINK_SCOPES
from bot.common.errors import Refused
from bot.history import EARLIER, NO_SUCH_MESSAGE, NOT_A_LINK, REPLIES, History, Post
from bot.messages import Conversation, Incoming, Remark

_LINK = re.compile(
    r"(?:/archives/|^<?#?)(?P<channel>[CDG][A-Z0-9]{6,20})\b(?:/p(?P<seconds>\d{9,10})(?P<fraction>\d{6}))?"
    r"(?:\S*?[?&;]thread_ts=(?P<thread>\d{9,10}\.\d{6}))?"
)
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
_PAGE = 200
_OLDER_PARENTS = 1000
_UNDER_OLDER = "any new replies under older messages"
_REASONS = {
    "channel_not_found": ELSEWHERE,
    "not_in_channel": "I am not in that channel. Someone there can `/invite` me.",
    "thread_not_found": NO_SUCH_MESSAGE,
    "missing_scope": (
        f"To read another channel, the Slack app needs the scopes {', '.join(LINK_SCOPES)}. "
        "The operator can add them under OAuth & Permissions, and reinstall the app."
    ),
}


@dataclass(frozen=True)
class HistoryReader:
    api: Api
    people: People
    bot_user: str
    remark: Callable[[Json], Awaitable[Remark]]
    link: Callable[[Conversation, str], str]
    history: History

    async def read(self, asked: Incoming, link: str) -> None:
        history, readers = self.history, Readers(self.api, self.people, asked, self.history)
        try:
            found = _LINK.search(link)
            if link.startswith("#") and not found:
                found = _LINK.search(await readers.channel_named(link[1:]))
            if link and not found:
                raise Refused(NOT_A_LINK)
            # All who can see an answer can read the channel that it is in.
            if found and found["channel"] != asked.conversation.channel:
                await readers.require_access_to(found["channel"])
                history.where = history.where.model_copy(
                    update={"channel": found["channel"], "thread": "", "direct": False}
                )
            if found and found["seconds"]:
                history.linked = f"{found['seconds']}.{found['fraction']}"
                await self._linked_thread(found["thread"] or history.linked)
            else:
                await self._span()
        except SlackError as error:
            if error.code not in _REASONS:
                raise
            raise Refused(_REASONS[error.code]) from None

    async def _linked_thread(self, thread: str) -> None:
        """A link to a reply need not name its thread. Slack then gives that reply alone, which does."""
        root = thread
        with self.history.reading("later replies"):
            async for page in self._pages("conversations.replies", ts=thread):
                root = (page[0].get("thread_ts") or thread) if page else thread
                await self._add(page)
            if root != thread:
                async for page in self._pages("conversations.replies", ts=root):
                    await self._add(page)

    async def _span(self) -> None:
        history = self.history
        parents: list[Json] = []
        since, until = f"{max(history.since, 0):.6f}", f"{history.until:.6f}"
        with history.reading(EARLIER):
            async for page in self._pages("conversations.history", oldest=since, latest=until):
                parents += filter(self._has_new_replies, page)
                await self._add(page)

        # Slack lists no replies by time, so the messages before the span are asked for their latest.
        with history.reading(_UNDER_OLDER):
            seen = 0
            async for page in self._pages("conversations.history", latest=since):
                if seen >= _OLDER_PARENTS:
                    history.gaps[f"any new replies in threads over {_OLDER_PARENTS:,} messages back"] = ""
                    break
                parents += filter(self._has_new_replies, page)
                seen += len(page)

        latest_replies = {parent["ts"]: float(parent["latest_reply"]) for parent in parents}
        threads = sorted(latest_replies, key=latest_replies.__getitem__, reverse=True)
        with history.reading(REPLIES):
            for thread in history.newest_threads(threads):
                async for page in self._pages("conversations.replies", ts=thread, oldest=since, latest=until):
                    await self._add(page)

    def _has_new_replies(self, message: Json) -> bool:
        return float(message.get("latest_reply") or "-inf") >= self.history.since

    async def _add(self, page: list[Json]) -> None:
        spoken = [m for m in page if m.get("subtype") in _SPOKEN and m.get("user") != self.bot_user]
        for message, remark in zip(spoken, await asyncio.gather(*map(self.remark, spoken)), strict=True):
            if remark.text or remark.files:
                thread = message.get("thread_ts") or remark.id
                where = self.history.where.model_copy(update={"thread": thread})
                self.history.add(Post(remark, thread, self.link(where, remark.id)))

    async def _pages(self, method: str, **window: str) -> AsyncIterator[list[Json]]:
        """A throttled app gets 15 messages a page, whatever it asks for."""
        arguments = {"channel": self.history.where.channel, "limit": _PAGE, "inclusive": True, **window}
        async for page in self.api.pages(method, arguments, fetch=self.history.fetch):
            yield page["messages"]
