"""Discord's messages and channels, as the core's records."""

import discord

from adapters.discord import content
from adapters.discord.servers import NO_SERVER
from bot.commands.parse import is_command
from bot.messages import Conversation, Incoming, Person, Remark

PLATFORM = "discord"
SPOKEN = (discord.MessageType.default, discord.MessageType.reply)

_APP_REPLIES = (discord.MessageType.chat_input_command, discord.MessageType.context_menu_command)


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


def is_addressed(message: discord.Message, bot_id: int) -> bool:
    return (
        isinstance(message.channel, discord.DMChannel)
        or any(user.id == bot_id for user in message.mentions)
        or any(content.is_role_of(bot_id, role) for role in message.role_mentions)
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


def incoming(message: discord.Message, conversation: Conversation, bot_id: int, title: str = "") -> Incoming:
    """`title` is that of the forum post that the message opens."""
    text, files = content.read(message, bot_id)
    return Incoming(
        id=str(message.id),
        conversation=conversation,
        author=person(message.author),
        text=text if is_command(text) else _titled(title, text),
        files=files,
    )


def remark(message: discord.Message, bot_id: int, title: str = "") -> Remark | None:
    """A message as context for a question, unless it is the bot's own or the system's."""
    if message.type is discord.MessageType.thread_starter_message:
        message = replied_to(message) or message
    if message.type not in (*SPOKEN, *_APP_REPLIES) or message.author.id == bot_id:
        return None
    text, files = content.read(message)
    if not (text or files or title):
        return None
    return Remark(
        id=str(message.id),
        author=person(message.author),
        text=_titled(title, text),
        at=message.created_at.timestamp(),
        files=files,
        edited=message.edited_at is not None,
    )


def _titled(title: str, text: str) -> str:
    return f"[post: {title}]\n{text}".strip() if title else text
