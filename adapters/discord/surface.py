"""The core's Surface on Discord. A message's id here is "channel/message", since Discord needs both."""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from adapters.discord import translate
from adapters.discord.api import Api, ApiError, Code, Json
from adapters.discord.channels import MESSAGE, Channels, homes, starts_thread
from adapters.discord.commands import ROOT
from adapters.discord.files import Downloads, check_size
from adapters.discord.recent import Recent
from adapters.discord.render import STYLE, message_body, reply_pages
from adapters.discord.servers import Servers
from bot.common.errors import Refused
from bot.common.limits import THREAD_MESSAGES_READ
from bot.messages import Address, Conversation, File, FileRef, Incoming, Person, Remark
from bot.platform import CommandReply, Page

_DMS_CLOSED = f"That reply is private, and I can't send you a direct message. Use `/{ROOT}` instead."


class DiscordSurface:
    platform = translate.PLATFORM
    style = STYLE

    def __init__(self, api: Api, servers: Servers, downloads: Downloads) -> None:
        self._api = api
        self._servers = servers
        self._downloads = downloads
        self._channels = Channels(api)
        self._quoted: Recent[Remark] = Recent(1000)

    def note_quotation(self, thread: str, quoted: Remark) -> None:
        """The message that a thread's first message replied to, which the thread itself does not show."""
        self._quoted.put(thread, quoted)

    async def post(self, to: Address, page: Page, key: str) -> str:
        body = message_body(page)
        message = await self._channels.answer(to, _once(body, key))
        if _looks(message) != _looks(body):
            # The nonce brought back an earlier try, which holds an earlier draft.
            await self.edit(to, _id_of(message), page, key)
        return _id_of(message)

    async def edit(self, to: Address, message_id: str, page: Page, key: str) -> None:
        channel, message = message_id.split("/")
        await self._channels.change("PATCH", channel, message, message_body(page))

    async def delete(self, to: Address, message_id: str) -> None:
        channel, message = message_id.split("/")
        try:
            await self._channels.change("DELETE", channel, message)
        except ApiError as error:
            if error.code not in (Code.UNKNOWN_MESSAGE, Code.UNKNOWN_CHANNEL):
                raise

    async def find(self, to: Address, key: str, since: float, known: Collection[str]) -> str | None:
        pages = [_id_of(m) async for m in self._channels.answers(to, since) if not m["attachments"]]
        return next((page for page in reversed(pages) if page not in known), None)

    async def upload(self, to: Address, file: File, key: str, since: float | None) -> None:
        if since is not None:
            # Discord rewrites file names, so the size is the surer sign.
            size = len(file.content)
            sent = [a["size"] async for m in self._channels.answers(to, since) for a in m["attachments"]]
            if size in sent:
                return
        await self._channels.answer(to, _once(message_body(Page("")), key), [file])

    async def show_working(self, to: Address, working: bool) -> None:
        """Typing shows where the asker is looking, and ends by itself."""
        if working:
            with contextlib.suppress(ApiError):
                await self._api.call("POST", "/channels/{channel_id}/typing", channel_id=homes(to)[0])

    async def resolve_names(self, incoming: Incoming) -> Incoming:
        return incoming  # Discord sends the names with the message

    async def read_thread(self, incoming: Incoming) -> list[Remark]:
        where = incoming.conversation
        quoted = self._quoted.get(where.thread)
        if not where.thread or starts_thread(incoming.address):
            return [quoted] if quoted else []
        query: dict[str, str | int] = {"limit": THREAD_MESSAGES_READ, "before": incoming.id}
        messages = await self._channels.history(where.thread, query)
        if len(messages) == THREAD_MESSAGES_READ:
            messages[:1] = await self._root(where) or messages[:1]
        remarks = (quoted, *(translate.remark(message, self._api.bot_id) for message in messages))
        return [remark for remark in remarks if remark]

    async def download(self, incoming: Incoming, file: FileRef, max_bytes: int) -> bytes:
        check_size(file.size, max_bytes)
        content = await self._downloads.fetch(file.url, max_bytes)
        if content is None and (link := await self._fresh_link(incoming, file)):
            content = await self._downloads.fetch(link, max_bytes)
        if content is None:
            raise Refused("Discord no longer has it")
        return content

    async def is_admin(self, conversation: Conversation, person: Person) -> bool:
        return not conversation.direct and await self._servers.is_managed_by(
            conversation.workspace, person.id
        )

    async def tell(self, to: Incoming, reply: CommandReply) -> None:
        if reply.private and not to.conversation.direct:
            try:
                await self._tell_by_dm(to, reply)
            except ApiError as error:
                if error.passing:
                    raise
                await self.tell(to, CommandReply(_DMS_CLOSED, private=False))
        else:
            await _send_pages(partial(self._channels.aside, to.address), reply, f"tell-{to.ref}")

    async def _tell_by_dm(self, to: Incoming, reply: CommandReply) -> None:
        dm = await self._api.call("POST", "/users/@me/channels", {"recipient_id": to.author.id})
        # A button acts on the channel where it is pressed, which here would be the DM.
        hint = f" Use `/{ROOT}` there to get buttons." if reply.buttons else ""
        origin = f"-# For your command in <#{homes(to.address)[0]}>.{hint}"
        send = partial(self._channels.send, dm["id"])
        await _send_pages(send, replace(reply, buttons=()), f"dm-{to.ref}", origin)

    async def _root(self, where: Conversation) -> list[Json]:
        if starter := await self._api.find(MESSAGE, channel_id=where.channel, message=where.thread):
            return [starter]
        return await self._channels.history(where.thread, {"limit": 1, "after": int(where.thread) - 1})

    async def _fresh_link(self, incoming: Incoming, file: FileRef) -> str | None:
        message = await self._channels.fetch(incoming)
        links = (
            {attachment["id"]: attachment["url"] for attachment in message["attachments"]} if message else {}
        )
        return links.get(file.id)


async def _send_pages(
    send: Callable[[Json, Sequence[File]], Awaitable[object]],
    reply: CommandReply,
    key: str,
    footer: str = "",
) -> None:
    pages = reply_pages(reply, footer)
    for number, page in enumerate(pages, 1):
        await send(_once(message_body(page), f"{key}-{number}"), reply.files if number == len(pages) else ())


def _once(body: Json, nonce: str) -> Json:
    return body | {"nonce": nonce, "enforce_nonce": True}


def _id_of(message: Json) -> str:
    return f"{message['channel_id']}/{message['id']}"


def _looks(message: Json) -> tuple[str, list[str]]:
    buttons = [button["custom_id"] for row in message.get("components", ()) for button in row["components"]]
    return message["content"].strip(), buttons
