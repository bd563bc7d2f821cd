"""Slack's messages and markup, read into the core's records."""

import re
from collections.abc import Iterator
from typing import Any

from adapters.slack.api import Json
from bot.messages import Conversation, FileRef, Incoming, Person

PLATFORM = "slack"
USER_MENTION = re.compile(r"<@([UW][A-Z0-9]+)>")

_HUMAN_SUBTYPES = (None, "file_share", "thread_broadcast")
_SLACKBOT = "USLACKBOT"
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ADDRESSES_SOMEONE = re.compile(r"<(?:@|!(?:here|channel|everyone|subteam)\b)")
_TEXT_KEYS = ("pretext", "title", "text", "value", "fields", "elements", "blocks")


def conversation(workspace: str, channel: str, thread: str = "") -> Conversation:
    # Only a DM between two has an id that starts with D. One among several is treated as a channel.
    return Conversation(
        platform=PLATFORM, workspace=workspace, channel=channel, thread=thread, direct=channel.startswith("D")
    )


def is_from_person(event: Json) -> bool:
    """False for bots, edits, link previews, and notices such as someone joining."""
    return (
        event.get("subtype") in _HUMAN_SUBTYPES
        and event.get("user") not in (None, _SLACKBOT)
        and not event.get("bot_id")
        and not event.get("edited")
    )


def read_message(event: Json, workspace: str, bot_user: str) -> tuple[Incoming, bool] | None:
    """The message and whether it addresses the bot, or None if it cannot be meant for the bot."""
    if not is_from_person(event):
        return None
    text, mentioned = _without_mention(event.get("text") or "", bot_user)
    where = conversation(workspace, event["channel"], event.get("thread_ts") or event["ts"])
    addressed = mentioned or where.direct or event["type"] == "app_mention"
    if not addressed and (where.thread == event["ts"] or _ADDRESSES_SOMEONE.search(text)):
        return None
    incoming = Incoming(
        id=event["ts"],
        conversation=where,
        author=Person(id=event["user"]),
        text=decode(text).strip(),
        files=tuple(map(read_file, event.get("files") or ())),
    )
    return incoming, addressed


def _without_mention(text: str, bot_user: str) -> tuple[str, bool]:
    text, count = re.subn(rf"<@{bot_user}(?:\|[^<>]*)?>[:,]?[ \xa0]?", "", text)
    return text, count > 0


def read_file(file: Json) -> FileRef:
    """A file in another drive, or a Slack Connect stub, gets no address."""
    url = "" if file.get("is_external") else file.get("url_private_download") or file.get("url_private") or ""
    name = file.get("name") or file.get("title") or file["id"]
    return FileRef(id=file["id"], name=name, size=file.get("size") or 0, url=url)


def decode(text: str) -> str:
    """What the person typed. Mentions of people stay as <@ID>, since commands need the id."""
    if "<" in text:
        text = _TOKEN.sub(_decode_token, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _decode_token(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"#{label}" if label else target
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    if not label:
        return target
    linked_by_slack = target.startswith("tel:") or label in (target, target.partition(":")[2].lstrip("/"))
    return label if linked_by_slack else f"[{label}]({target})"


def whole_text(message: Json) -> str:
    """A message's text with what its blocks and attachments say, which is where alerts put theirs."""
    # A rich_text block only repeats the message's text.
    blocks = [block for block in message.get("blocks") or () if block.get("type") != "rich_text"]
    parts = [message.get("text") or "", *_texts(blocks)]
    for attachment in message.get("attachments") or ():
        parts += list(_texts(attachment)) or [attachment.get("fallback") or ""]
    lines = [decode(part).strip() for part in dict.fromkeys(parts)]
    lines += [f"[file: {read_file(file).name}]" for file in message.get("files") or ()]
    return "\n".join(filter(None, lines))


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _texts(child)
    elif isinstance(node, dict) and node.get("type") != "actions":
        if node.get("title") and node.get("value"):
            yield f"{node['title']}: {node['value']}"
        else:
            yield from _texts([node.get(key) for key in _TEXT_KEYS])
