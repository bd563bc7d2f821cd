"""What a Discord message says and carries, as Markdown and files. Questions and context are read alike."""

import re
from collections.abc import Iterable, Iterator, Mapping

import discord

from bot.commands.parse import is_command
from bot.messages import FileRef

_TOKEN = re.compile(r"<(?:@[!&]?|#)(?P<id>\d+)>(?P<after>[:,]? ?)|<a?(?P<emoji>:\w+:)\d+>")


def read(message: discord.Message, addressee: int | None = None) -> tuple[str, tuple[FileRef, ...]]:
    """Mentions of the addressee are left out. In a command to it, those of others keep their ids."""
    words, names = _words(message), _names(message, addressee)
    text = _readable(words, names)
    if addressee and is_command(text):
        text = _readable(words, {id: name for id, name in names.items() if not name.startswith("@")})
    lines = [text, *_poll(message.poll)]
    files = list(_files(message))
    for forwarded in message.message_snapshots:
        lines += (f"> {line}" for line in _readable(_words(forwarded), {}).splitlines())
        files += _files(forwarded)
    return "\n".join(lines).strip(), tuple({file.id: file for file in files}.values())


def with_channel_names(option: str, server: discord.Guild | None) -> str:
    """A slash command's option, with its channels as they read in a message."""

    def name_of(mention: re.Match[str]) -> str:
        channel = server.get_channel_or_thread(int(mention[1])) if server else None
        return f"#{channel.name}" if channel else mention[0]

    return re.sub(r"<#(\d+)>", name_of, option)


def file_ref(file: discord.Attachment) -> FileRef:
    return FileRef(id=str(file.id), name=file.filename, size=file.size, url=file.url)


def is_role_of(bot_id: int | None, role: discord.Role) -> bool:
    return role.tags is not None and role.tags.is_bot_managed() and role.tags.bot_id == bot_id


def _words(message: discord.Message | discord.MessageSnapshot) -> str:
    parts = [
        message.content,
        *(part for embed in message.embeds for part in _embed_text(embed)),
        *map(_component_text, _nested(message.components)),
        *(f"[sticker: {sticker.name}]" for sticker in message.stickers),
    ]
    return "\n".join(filter(None, parts))


def _embed_text(embed: discord.Embed) -> list[str | None]:
    if embed.type not in ("rich", None):  # a link's preview, which nobody here wrote
        return []
    title = f"[{embed.title}]({embed.url})" if embed.title and embed.url else embed.title
    fields = (f"{field.name}: {field.value}" for field in embed.fields)
    return [embed.author.name, title, embed.description, *fields, embed.footer.text]


def _nested(components: Iterable[object]) -> Iterator[object]:
    """Each component, and what it holds."""
    for component in components:
        yield component
        match component:
            case discord.SectionComponent():
                yield from _nested([*component.children, component.accessory])
            case discord.Container() | discord.ActionRow():
                yield from _nested(component.children)
            case discord.MediaGalleryComponent():
                yield from component.items


def _component_text(component: object) -> str | None:
    match component:
        case discord.TextDisplay():
            return component.content
        case discord.Button() if component.url:
            return f"[{component.label or 'link'}]({component.url})"
        case discord.ThumbnailComponent() | discord.MediaGalleryItem():
            return component.description
    return None


def _poll(poll: discord.Poll | None) -> Iterator[str]:
    if poll:
        yield f"Poll: {poll.question}"
        yield from (f"- {answer.text} (votes: {answer.vote_count})" for answer in poll.answers)


def _files(message: discord.Message | discord.MessageSnapshot) -> Iterator[FileRef]:
    for part in _nested(message.components):
        if isinstance(part, discord.FileComponent | discord.MediaGalleryItem) and part.media.attachment_id:
            name = part.media.url.partition("?")[0].rpartition("/")[2]
            yield FileRef(id=str(part.media.attachment_id), name=name, url=part.media.url)
    yield from map(file_ref, message.attachments)


def _names(message: discord.Message, addressee: int | None) -> dict[str, str]:
    """What each mention reads as."""
    names = {str(channel.id): f"#{channel.name}" for channel in message.channel_mentions}
    names |= {str(r.id): "" if is_role_of(addressee, r) else f"@{r.name}" for r in message.role_mentions}
    names |= {str(user.id): f"@{user.display_name}" for user in message.mentions}
    return names | {str(addressee): ""}


def _readable(text: str, names: Mapping[str, str]) -> str:
    def name_of(token: re.Match[str]) -> str:
        if (name := names.get(token["id"])) is None:
            return token["emoji"] or token[0]
        return name and name + token["after"]

    return _TOKEN.sub(name_of, text).strip()
