"""Discord's messages and channels, as the core's records."""

import re
from collections.abc import Mapping
from typing import Any

import discord

from adapters.discord.api import Json
from adapters.discord.servers import NO_SERVER
from bot.messages import Conversation, FileRef, Incoming, Person, Remark

PLATFORM = "discord"
SPOKEN = (discord.MessageType.default, discord.MessageType.reply)

_PRIVATE_THREAD = 12
_THREADS = (10, 11, _PRIVATE_THREAD)
_THREAD_STARTER = discord.MessageType.thread_starter_message.value
_WITH_CONTENT = (0, 19, 20, 23)  # plain, reply, and other apps' answers to commands
_TOKEN = re.compile(r"<(?:@[!&]?|#)(?P<id>\d+)>(?P<after>[:,]? ?)|<a?(?P<emoji>:\w+:)\d+>")


def in_server(server_id: int, channel: Json, starter_id: int | None) -> Conversation:
    """A thread that is opened on a message takes the message's id, so `starter_id` names it beforehand."""
    is_thread = channel["type"] in _THREADS
    return Conversation(
        platform=PLATFORM,
        workspace=str(server_id),
        channel=str(channel["parent_id" if is_thread else "id"]),
        thread=str(channel["id"] if is_thread else starter_id or ""),
        private=channel["type"] == _PRIVATE_THREAD,
    )


def described(channel: Any) -> Json:
    """One of discord.py's many kinds of channel, in the API's terms."""
    return {"id": channel.id, "type": channel.type.value, "parent_id": getattr(channel, "parent_id", None)}


def in_dm(workspace: str, channel_id: int) -> Conversation:
    return Conversation(
        platform=PLATFORM, workspace=NO_SERVER, channel=str(channel_id), direct=True, follows=workspace
    )


def person(user: discord.abc.User) -> Person:
    return Person(id=str(user.id), name=user.display_name)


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
    text = _readable(message.content, _names(message, bot_id)).strip()
    attachments = list(message.attachments)
    for forwarded in message.message_snapshots:
        quotation = "\n".join(f"> {line}" for line in _readable(forwarded.content, {}).splitlines())
        text = f"{text}\n{quotation}".strip()
        attachments += forwarded.attachments
    return Incoming(
        id=str(message.id),
        conversation=conversation,
        author=person(message.author),
        text=text,
        files=tuple(FileRef(id=str(a.id), name=a.filename, size=a.size, url=a.url) for a in attachments),
    )


def remark(message: Json, bot_id: str) -> Remark | None:
    """What a message in a thread's history says, unless it is the bot's own or the system's."""
    if message["type"] == _THREAD_STARTER and message.get("referenced_message"):
        message = message["referenced_message"]
    if message["type"] not in _WITH_CONTENT or message["author"]["id"] == bot_id:
        return None
    names = {user["id"]: f"@{_display_name(user)}" for user in message["mentions"]}
    parts = [
        message["content"],
        *(part for embed in message["embeds"] for part in _embed_text(embed)),
        *(f"[attached: {file['filename']}]" for file in message["attachments"]),
    ]
    if not (text := _readable("\n".join(filter(None, parts)), names).strip()):
        return None
    return Remark(
        id=message["id"],
        author=Person(id=message["author"]["id"], name=_display_name(message["author"])),
        text=text,
        at=discord.utils.snowflake_time(int(message["id"])).timestamp(),
    )


def quoted_remark(message: discord.Message, bot_id: str) -> Remark | None:
    """What the message replied to says."""
    if not (quoted := replied_to(message)):
        return None
    author, *mentions = (
        {"id": str(u.id), "username": u.display_name} for u in (quoted.author, *quoted.mentions)
    )
    payload = {
        "id": str(quoted.id),
        "type": quoted.type.value,
        "author": author,
        "content": quoted.content,
        "mentions": mentions,
        "embeds": [embed.to_dict() for embed in quoted.embeds],
        "attachments": [{"filename": file.filename} for file in quoted.attachments],
    }
    return remark(payload, bot_id)


def _embed_text(embed: Json) -> list[str]:
    if embed.get("type", "rich") != "rich":  # a link's preview, which nobody here wrote
        return []
    return [
        embed.get("author", {}).get("name", ""),
        embed.get("title", ""),
        embed.get("description", ""),
        *(f"{field['name']}: {field['value']}" for field in embed.get("fields", ())),
        embed.get("footer", {}).get("text", ""),
    ]


def _display_name(user: Json) -> str:
    return str(user.get("global_name") or user["username"])


def _is_role_of(bot_id: int, role: discord.Role) -> bool:
    return role.tags is not None and role.tags.bot_id == bot_id


def _names(message: discord.Message, bot_id: int) -> dict[str, str]:
    """What each mention reads as. The bot's own read as nothing."""
    return {
        **{str(channel.id): f"#{channel.name}" for channel in message.channel_mentions},
        **{
            str(role.id): "" if _is_role_of(bot_id, role) else f"@{role.name}"
            for role in message.role_mentions
        },
        **{str(user.id): f"@{user.display_name}" for user in message.mentions},
        str(bot_id): "",
    }


def _readable(text: str, names: Mapping[str, str]) -> str:
    def read(token: re.Match[str]) -> str:
        if (name := names.get(token["id"])) is None:
            return token["emoji"] or token[0]
        return name and name + token["after"]

    return _TOKEN.sub(read, text)
