"""The core's view of Slack. A reply is posted once and then edited, since an edit is safe to repeat."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import suppress
from typing import Any

from adapters.slack import blocks, content, files, private
from adapters.slack.api import Api, Json, SlackError
from adapters.slack.groups import Groups
from adapters.slack.history import HistoryReader
from adapters.slack.incoming import PLATFORM
from adapters.slack.people import People
from adapters.slack.readers import is_public
from adapters.slack.status import Status
from bot.common.limits import THREAD_MESSAGES_READ
from bot.history import History
from bot.messages import Address, Conversation, File, FileRef, Incoming, Person, Remark
from bot.platform import CommandReply, Page, Style, Subject

logger = logging.getLogger(__name__)

_DRAFT_SECONDS = 1.2
_MESSAGES_PER_READ = 500
_MOST_READS = 10
# How far ahead of Slack's our clock may be. A file has no key, so a wide margin could match an earlier copy.
_PAGE_SKEW_SECONDS = 300
_FILE_SKEW_SECONDS = 5
_DM_LOOK_BACK_SECONDS = 86_400


class SlackSurface:
    platform = PLATFORM

    def __init__(
        self, api: Api, status: Status, people: People, identity: Json, edits_per_minute: int
    ) -> None:
        self.style = Style(
            limit=blocks.PAGE_BYTES,
            measure=blocks.measure,
            prepare=blocks.defuse,
            footer=blocks.footer,
            draft_interval=_DRAFT_SECONDS,
            drafts_per_minute=edits_per_minute,
        )
        self._api = api
        self._status = status
        self._people = people
        self._groups = Groups(api)
        self._bot_user: str = identity["user_id"]
        self._site: str = identity.get("url") or "https://slack.com/"

    async def post(self, to: Address, page: Page, key: str) -> str:
        return str((await self._post(to.conversation, page, key))["ts"])

    async def _post(self, where: Conversation, page: Page, key: str) -> Json:
        return await blocks.send_page(
            self._api,
            "chat.postMessage",
            page,
            where.thread,
            key,
            channel=where.channel,
            thread_ts=where.thread or None,
            metadata=_metadata(key),
            unfurl_links=False,
            unfurl_media=False,
        )

    async def edit(self, to: Address, message_id: str, page: Page, key: str) -> None:
        where = to.conversation
        # Slack keeps the metadata. Unlike a post, an edit parses its text unless told not to.
        await blocks.send_page(
            self._api, "chat.update", page, where.thread, channel=where.channel, ts=message_id, parse="none"
        )

    async def delete(self, to: Address, message_id: str) -> None:
        try:
            await self._api.send("chat.delete", channel=to.conversation.channel, ts=message_id)
        except SlackError as error:
            if error.fault != "gone":
                raise

    async def find(self, to: Address, key: str, since: float, known: Collection[str]) -> str | None:
        for message in await self._own_messages(to, since - _PAGE_SKEW_SECONDS):
            payload = (message.get("metadata") or {}).get("event_payload") or {}
            marks = [payload.get("key"), *(block.get("block_id") for block in message.get("blocks") or ())]
            if key in marks and message["ts"] not in known:
                return str(message["ts"])
        return None

    async def upload(self, to: Address, file: File, key: str, since: float | None) -> None:
        if since is None or not await self._has_arrived(to, file, since):
            await files.upload(self._api, to.conversation, file)

    async def _has_arrived(self, to: Address, file: File, since: float) -> bool:
        since -= _FILE_SKEW_SECONDS
        for message in await self._own_messages(to, since):
            for shared in message.get("files") or ():
                if float(message["ts"]) >= since and await files.is_copy(self._api, shared, file):
                    return True
        return False

    async def show_working(self, to: Address, working: bool) -> None:
        await self._status.show(to.conversation, working)

    async def complete(self, incoming: Incoming) -> Incoming:
        text, shared = incoming.text, incoming.files
        if incoming.partial:
            only = {"oldest": incoming.id, "latest": incoming.id, "inclusive": True}
            async for message in self._messages(incoming.conversation, **only):
                if message["ts"] == incoming.id:
                    text, shared = content.read(message, self._bot_user)
        return incoming.model_copy(update={"text": text, "files": await self._named(shared)})

    async def _named(self, shared: Iterable[FileRef]) -> tuple[FileRef, ...]:
        return tuple([await files.with_name(self._api, file) for file in shared])

    async def resolve_names(self, incoming: Incoming) -> Incoming:
        author = Person(id=incoming.author.id, name=await self._people.name(incoming.author.id))
        text = await self._people.name_mentions(incoming.text)
        return incoming.model_copy(update={"author": author, "text": text})

    async def read_thread(self, incoming: Incoming) -> list[Remark]:
        where = incoming.conversation
        if where.thread == incoming.id:
            return []
        root: list[Json] = []
        latest: deque[Json] = deque(maxlen=THREAD_MESSAGES_READ - 1)
        async for message in self._messages(where, latest=incoming.id):
            if message.get("user") == self._bot_user or message.get("subtype") == "tombstone":
                continue
            if message["ts"] == where.thread:
                root = [message]  # it can head every page
            else:
                latest.append(message)
        remarks = await asyncio.gather(*map(self._remark, (*root, *latest)))
        return [remark for remark in remarks if remark.text or remark.files]

    async def read_history(self, asked: Incoming, link: str, history: History) -> None:
        reader = HistoryReader(self._api, self._people, self._bot_user, self._remark, self.link, history)
        await reader.read(asked, link)

    async def _remark(self, message: Json) -> Remark:
        user = message.get("user") or ""
        name = message.get("username") or (message.get("bot_profile") or {}).get("name") or ""
        if user and not name:
            name = await self._people.name(user)
        text, shared = content.read(message)
        return Remark(
            id=message["ts"],
            author=Person(id=user or message.get("bot_id") or "unknown", name=name),
            text=await self._people.name_mentions(text),
            at=float(message["ts"]),
            files=await self._named(shared),
            edited="edited" in message,
        )

    async def download(self, incoming: Incoming, file: FileRef, max_bytes: int) -> bytes:
        return await files.download(self._api, file, max_bytes)

    async def is_admin(self, conversation: Conversation, person: Person) -> bool:
        return await self._people.is_admin(conversation.workspace, person.id)

    async def is_outsider(self, conversation: Conversation, person: Person) -> bool:
        return await self._people.is_outsider(conversation.workspace, person.id)

    async def has_left(self, conversation: Conversation, person: Person) -> bool:
        return await self._people.has_left(person.id)

    async def groups_of(self, conversation: Conversation, person: Person) -> Collection[str]:
        return await self._groups.of(conversation.workspace, person.id)

    async def identify(self, conversation: Conversation, text: str) -> Subject | None:
        return await self._people.identify(text) or await self._groups.identify(conversation.workspace, text)

    async def is_public(self, conversation: Conversation) -> bool:
        return False  # asking needs a further scope; see visibility.py

    async def channel_name(self, conversation: Conversation) -> str:
        with suppress(SlackError):  # the scope is optional
            channel = (await self._api.query("conversations.info", channel=conversation.channel))["channel"]
            if is_public(channel) and channel.get("name"):
                return f"#{channel['name']}"
        return f"<#{conversation.channel}>"  # Slack shows the name to those who may know it

    def link(self, conversation: Conversation, message_id: str) -> str:
        channel, thread = conversation.channel, conversation.thread
        in_thread = f"?thread_ts={thread}&cid={channel}" if thread not in ("", message_id) else ""
        return f"{self._site}archives/{channel}/p{message_id.replace('.', '')}{in_thread}"

    async def timezone_of(self, conversation: Conversation, person: Person) -> str:
        return await self._people.timezone(person.id)

    async def has_top_level(self, conversation: Conversation) -> bool:
        return True

    def thread_under(self, conversation: Conversation, message_id: str) -> str:
        return message_id

    async def tell(self, to: Incoming, reply: CommandReply) -> None:
        if to.scheduled:  # its owner may be away, and would then never see an ephemeral message
            await self._tell_by_dm(to, reply)
            return
        where = to.conversation
        caller = private.Caller(to.author.id, where, starts_thread=where.thread == to.id)
        await private.answer(self._api, self, caller, reply)

    async def _tell_by_dm(self, to: Incoming, reply: CommandReply) -> None:
        """Only a post reveals the DM's id with no further scope, so an earlier try is looked for after."""
        key, dm = f"tell-{to.ref}", to.conversation.model_copy(update={"channel": to.author.id, "thread": ""})
        posted = await self._post(dm, Page(blocks.defuse(reply.text)), key)
        address = Address(conversation=dm.model_copy(update={"channel": posted["channel"]}))
        with suppress(SlackError):  # trying again would only add a copy
            if await self.find(address, key, float(posted["ts"]) - _DM_LOOK_BACK_SECONDS, [posted["ts"]]):
                await self.delete(address, posted["ts"])

    async def _own_messages(self, to: Address, since: float) -> list[Json]:
        # A question's id is its time by Slack's own clock.
        oldest = to.reply_to or f"{since:.6f}"
        messages = self._messages(to.conversation, oldest=oldest, include_all_metadata=True)
        return [message async for message in messages if message.get("user") == self._bot_user]

    async def _messages(self, where: Conversation, **window: Any) -> AsyncIterator[Json]:
        """Of a thread, oldest first, or else of the channel. None if the bot may not read there."""
        method = "conversations.replies" if where.thread else "conversations.history"
        window |= {"channel": where.channel, "ts": where.thread or None, "limit": _MESSAGES_PER_READ}
        try:
            async for page in self._api.pages(method, window, most=_MOST_READS):
                for message in page["messages"]:
                    yield message
        except SlackError as error:
            if error.fault == "retry":
                raise
            logger.warning("Could not read a Slack conversation: %s", error)


def _metadata(key: str) -> Json:
    return {"event_type": "threadhand_page", "event_payload": {"key": key}}
