"""The core's Surface on Discord. A message's id here is "channel/message", since Discord needs both."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace

import discord
from cachetools import LRUCache

from adapters.discord import content, render, translate
from adapters.discord.channels import Channels, Outgoing, homes, post_title, starts_thread
from adapters.discord.client import ApiError, Client, Code
from adapters.discord.commands import ROOT
from adapters.discord.files import Downloads, check_size
from adapters.discord.history import HistoryReader
from adapters.discord.servers import Servers, manages_server
from bot.common.errors import Refused
from bot.common.limits import THREAD_MESSAGES_READ
from bot.history import History
from bot.messages import Address, Conversation, File, FileRef, Incoming, Person, Remark
from bot.platform import CommandReply, Page, Subject, SurfaceError, is_passing

_DMS_CLOSED = f"That reply is private, and I can't send you a direct message. Use `/{ROOT}` instead."


class DiscordSurface:
    platform = translate.PLATFORM
    style = render.STYLE

    def __init__(self, client: Client, servers: Servers, downloads: Downloads) -> None:
        self._client = client
        self._servers = servers
        self._downloads = downloads
        self._channels = Channels(client)
        # By thread: the message that its first message speaks of, which the thread itself does not show.
        self.quoted: LRUCache[str, Remark | None] = LRUCache(1000)

    async def post(self, to: Address, page: Page, key: str) -> str:
        text = _content(to, page, key)
        message = Outgoing(key, text, page.buttons, notify=page.notify, opens_thread=not page.refusal)
        sent = await self._channels.answer(to, message)
        rows = [row for row in sent.components if isinstance(row, discord.ActionRow)]
        commands = [render.button_command(button.custom_id or "") for row in rows for button in row.children]
        if sent.content.strip() != text.strip() or commands != [button.command for button in page.buttons]:
            # The nonce brought back an earlier try, which holds an earlier draft.
            await self.edit(to, _id_of(sent), page, key)
        return _id_of(sent)

    async def edit(self, to: Address, message_id: str, page: Page, key: str) -> None:
        text, view = _content(to, page, key), render.view(page.buttons)
        await self._channels.change(message_id, lambda message: message.edit(content=text, view=view))

    async def delete(self, to: Address, message_id: str) -> None:
        try:
            await self._channels.change(message_id, discord.PartialMessage.delete)
        except ApiError as error:
            if error.code not in (Code.UNKNOWN_MESSAGE, Code.UNKNOWN_CHANNEL):
                raise

    async def find(self, to: Address, key: str, since: float, known: Collection[str]) -> str | None:
        for message in reversed(await self._channels.answers(to, since)):
            mark = render.KEY_MARK.search(message.content)
            is_page = not message.attachments and (mark[0] if mark else "") == _mark(to, key)
            if is_page and _id_of(message) not in known:
                return _id_of(message)
        return None

    async def upload(self, to: Address, file: File, key: str, since: float | None) -> None:
        # Discord rewrites a file's name, but keeps its description.
        description = f"{file.description or file.name[:200]} ({key})"
        earlier = [] if since is None else await self._channels.answers(to, since)
        if not any(sent.description == description for message in earlier for sent in message.attachments):
            await self._channels.answer(to, Outgoing(key, files=[file], file_description=description))

    async def show_working(self, to: Address, working: bool) -> None:
        """Typing shows where the asker is looking, and ends by itself."""
        if working:
            with contextlib.suppress(ApiError):
                await self._client.call(self._channels.get(homes(to)[0 if to.reply_to else -1]).typing())

    async def complete(self, incoming: Incoming) -> Incoming:
        return incoming  # Discord's events are whole

    async def resolve_names(self, incoming: Incoming) -> Incoming:
        return incoming  # Discord sends the names with the message

    async def read_thread(self, incoming: Incoming) -> list[Remark]:
        where, messages = incoming.conversation, []
        if where.thread and not starts_thread(incoming.address):
            thread, before = self._channels.get(where.thread), discord.Object(incoming.id)
            messages = await self._channels.read(thread.history(limit=THREAD_MESSAGES_READ, before=before))
        if len(messages) == THREAD_MESSAGES_READ:
            messages[:1] = await self._root(where) or messages[:1]
        client = self._client
        remarks = [translate.remark(m, client.bot_id, await post_title(client, m)) for m in messages]
        return [remark for remark in (self.quoted.get(where.thread), *remarks) if remark]

    async def read_history(self, asked: Incoming, link: str, history: History) -> None:
        await HistoryReader(self._client, asked, history).read(link)

    async def download(self, incoming: Incoming, file: FileRef, max_bytes: int) -> bytes:
        check_size(file.size, max_bytes)
        found = await self._downloads.fetch(file.url, max_bytes)
        if found is None and (message := await self._channels.fetch(homes(incoming.address), incoming.id)):
            fresh = discord.utils.get(content.read(message)[1], id=file.id)
            found = await self._downloads.fetch(fresh.url, max_bytes) if fresh else None
        if found is None:
            raise Refused("Discord no longer has it")
        return found

    async def is_admin(self, conversation: Conversation, person: Person) -> bool:
        if conversation.direct:
            return False
        member = await self._servers.member(conversation.workspace, person.id)
        return member is not None and manages_server(member.guild_permissions)

    async def is_outsider(self, conversation: Conversation, person: Person) -> bool:
        return False  # no channel is shared between servers

    async def has_left(self, conversation: Conversation, person: Person) -> bool:
        return await self._servers.has_left(conversation.governing_workspace, person.id)

    async def groups_of(self, conversation: Conversation, person: Person) -> Collection[str]:
        member = await self._servers.member(conversation.governing_workspace, person.id)
        return [str(role.id) for role in member.roles] if member else ()

    async def identify(self, conversation: Conversation, text: str) -> Subject | None:
        return await self._servers.identify(conversation.governing_workspace, text)

    async def is_public(self, conversation: Conversation) -> bool:
        channel = self._client.get_channel(int(conversation.channel))
        if not isinstance(channel, discord.abc.GuildChannel):
            return False
        hidden = any(overwrite.view_channel is False for overwrite in channel.overwrites.values())
        everyone = channel.permissions_for(channel.guild.default_role)
        return everyone.view_channel and everyone.read_message_history and not hidden

    async def channel_name(self, conversation: Conversation) -> str:
        channel = self._client.get_channel(int(conversation.channel))
        return f"#{channel.name}" if isinstance(channel, discord.abc.GuildChannel) else conversation.channel

    def link(self, conversation: Conversation, message_id: str) -> str:
        in_forum = isinstance(self._client.get_channel(int(conversation.channel)), discord.ForumChannel)
        home = homes(Address(conversation=conversation, reply_to=message_id))[-1 if in_forum else 0]
        server = "@me" if conversation.direct else conversation.workspace
        return f"https://discord.com/channels/{server}/{home}/{message_id}"

    async def timezone_of(self, conversation: Conversation, person: Person) -> str:
        return ""  # Discord tells bots nobody's zone

    async def has_top_level(self, conversation: Conversation) -> bool:
        return not isinstance(await self._channels.describe(conversation.channel), discord.ForumChannel)

    def thread_under(self, conversation: Conversation, message_id: str) -> str:
        return "" if conversation.direct else message_id.partition("/")[2]

    async def tell(self, to: Incoming, reply: CommandReply) -> None:
        if reply.private and not to.conversation.direct:
            try:
                await self._tell_by_dm(to, reply)
                return
            except SurfaceError as error:
                if is_passing(error):
                    raise
                reply = CommandReply(reply.fallback or _DMS_CLOSED)
        for message in _messages(reply, f"tell-{to.ref}"):
            await self._channels.reply_in_place(to.address, replace(message, silent=True))

    async def _tell_by_dm(self, to: Incoming, reply: CommandReply) -> None:
        dm = await self._client.call(self._client.create_dm(discord.Object(to.author.id)))
        # A button acts on the channel where it is pressed, which here would be the DM.
        hint = f" Use `/{ROOT}` there to get buttons." if reply.buttons else ""
        origin = (
            f"-# For your {'schedule' if to.scheduled else 'message'} in <#{homes(to.address)[0]}>.{hint}"
        )
        for message in _messages(replace(reply, buttons=()), f"dm-{to.ref}", origin):
            await self._channels.send(str(dm.id), message)

    async def _root(self, where: Conversation) -> list[discord.Message]:
        if starter := await self._channels.fetch([where.channel], where.thread):
            return [starter]
        return await self._channels.read(self._channels.get(where.thread).history(limit=1, oldest_first=True))


def _messages(reply: CommandReply, key: str, footer: str = "") -> Iterator[Outgoing]:
    key += f"-p{reply.interim}" if reply.interim else ""  # Discord drops a message whose key it has seen
    for number, (page, files) in enumerate(render.reply_messages(reply, footer), 1):
        yield Outgoing(f"{key}-{number}", render.content(page), page.buttons, files)


def _mark(to: Address, key: str) -> str:
    return "" if to.reply_to else render.key_mark(key)


def _content(to: Address, page: Page, key: str) -> str:
    return render.content(page) + _mark(to, key)


def _id_of(message: discord.Message) -> str:
    return f"{message.channel.id}/{message.id}"
