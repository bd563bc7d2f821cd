"""Discord's messages and channels, as the core's records."""

import re
from collections.abc import Mapping

import discord

from adapters.discord.servers import NO_SERVER
from bot.messages import Conversation, FileRef, Incoming, Person, Remark

PLATFORM = "discord"
SPOKEN = (discord.MessageType.default, discord.MessageType.reply)

_APP_REPLIES = (discord.MessageType.chat_input_command, discord.MessageType.context_menu_command)
_TOKEN = re.compile(r"<(?:@[!&]?|#)(?P<id>\d+)>(?P<after>[:,]? ?)|<a?(?P<emoji>:\w+:)\d+>")


def in_server(server_id: int, channel: discord.abc.Snowflake, starter_id: int | None) -> Conversation:
    """A thread that is opened on a message takes the message's id, so `starter_id` names it beforehand."""
    thread = channel if isinstance(channel, discord.Thread) else None
    return Conversation(
        platform=PLATFORM,
        workspace=str(server_id),
        channel=str(thread.parent_id if thread else channel.id),
        thread=str(thread.id if thread else starter_id or ""),
        private=thread is not None and thread.is_private(),
    )


def in_dm(workspace: str, channel_id: int) -> Conversation:
    return Conversation(
        platform=PLATFORM, workspace=NO_SERVER, channel=str(channel_id), direct=True, follows=workspace
    )


def person(user: discord.abc.User) -> Person:
    return Person(id=str(user.id), name=user.display_name)


def file_ref(file: discord.Attachment) -> FileRef:
    return FileRef(id=str(file.id), name=file.filename, size=file.size, url=file.url)


def is_addressed(message: discord.Message, bot_id: int) -> bool:
    return (
        isinstance(message.channel, discord.DMChannel)
        or any(user.id == bot_id for user in message.mentions)
        or any(_is_role_of(bot_id, role) for role in message.role_mentions)
        or ((quoted := replied_to(message)) is not None and quoted.author.id == bot_id)
    )


def is_for_others(message: discord.Message) -> bool:
    quoted = replied_to(message)
    return bool(
        message.mentions
        or message.raw_role_mentions
        or message.mention_everyone
        or (quoted and quoted.author.id != message.author.id)
    )


def replied_to(message: discord.Message) -> discord.Message | None:
    quoted = message.reference and message.reference.resolved
    return quoted if isinstance(quoted, discord.Message) else None


def incoming(message: discord.Message, conversation: Conversation, bot_id: int) -> Incoming:
    text, files = _read(message, bot_id)
    return Incoming(
        id=str(message.id), conversation=conversation, author=person(message.author), text=text, files=files
    )


def remark(message: discord.Message, bot_id: int) -> Remark | None:
    """A message as context for a question, unless it is the bot's own or the system's."""
    if message.type is discord.MessageType.thread_starter_message:
        message = replied_to(message) or message
    if message.type not in (*SPOKEN, *_APP_REPLIES) or message.author.id == bot_id:
        return None
    text, files = _read(message)
    if not (text := "\n".join([text, *(f"[attached: {file.name}]" for file in files)]).strip()):
        return None
    at = message.created_at.timestamp()
    return Remark(id=str(message.id), author=person(message.author), text=text, at=at)


def _read(message: discord.Message, addressee: int | None = None) -> tuple[str, tuple[FileRef, ...]]:
    """What a message says and carries. Mentions of the addressee are left out."""
    parts = [message.content, *(part for embed in message.embeds for part in _embed_text(embed))]
    lines = [_readable("\n".join(filter(None, parts)), _names(message, addressee)).strip()]
    attachments = list(message.attachments)
    for forwarded in message.message_snapshots:
        lines += (f"> {line}" for line in _readable(forwarded.content, {}).splitlines())
        attachments += forwarded.attachments
    return "\n".join(lines).strip(), tuple(map(file_ref, attachments))


def _embed_text(embed: discord.Embed) -> list[str | None]:
    if embed.type not in ("rich", None):  # a link's preview, which nobody here wrote
        return []
    fields = (f"{field.name}: {field.value}" for field in embed.fields)
    return [embed.author.name, embed.title, embed.description, *fields, embed.footer.text]


def _is_role_of(bot_id: int | None, role: discord.Role) -> bool:
    return role.tags is not None and role.tags.is_bot_managed() and role.tags.bot_id == bot_id


def _names(message: discord.Message, addressee: int | None) -> dict[str, str]:
    """What each mention reads as."""
    names = {str(channel.id): f"#{channel.name}" for channel in message.channel_mentions}
    names |= {str(r.id): "" if _is_role_of(addressee, r) else f"@{r.name}" for r in message.role_mentions}
    names |= {str(user.id): f"@{user.display_name}" for user in message.mentions}
    return names | {str(addressee): ""}


def _readable(text: str, names: Mapping[str, str]) -> str:
    def read(token: re.Match[str]) -> str:
        if (name := names.get(token["id"])) is None:
            return token["emoji"] or token[0]
        return name and name + token["after"]

    return _TOKEN.sub(read, text)
