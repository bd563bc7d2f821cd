"""Which of Slack's events are questions, and where they were asked."""

import re

from adapters.slack import content
from adapters.slack.api import Json
from bot.messages import Conversation, Incoming, Person
from bot.search.asking import asks

PLATFORM = "slack"
MADE_PRIVATE = "channel_convert_to_private"  # a message's subtype
USER_MENTION = re.compile(r"<@([UW][A-Z0-9]+)>")

_HUMAN_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
_SYSTEM_USERS = ("USLACKBOT", "USLACK")
_ADDRESSES_SOMEONE = re.compile(r"<(?:@|!(?:here|channel|everyone|subteam)\b)")


def conversation(workspace: str, channel: str, thread: str = "") -> Conversation:
    # Only a DM between two has an id that starts with D. One among several is treated as a channel.
    return Conversation(
        platform=PLATFORM, workspace=workspace, channel=channel, thread=thread, direct=channel.startswith("D")
    )


def is_from_person(message: Json) -> bool:
    """False for bots, Slack itself, and notices such as someone joining."""
    return (
        message.get("subtype") in _HUMAN_SUBTYPES
        and message.get("user") not in (None, *_SYSTEM_USERS)
        and not message.get("bot_id")
    )


def team_of_sender(message: Json, workspace: str, shared: bool | None) -> str | None:
    """None if the event does not tell. `shared` is whether other organisations are in the channel."""
    if shared is False:
        return workspace
    return message.get("user_team") or (None if shared else message.get("team"))


def edited_message(event: Json) -> Json | None:
    """The message as it now stands, if the event tells of an edit. A link preview or a reply is none."""
    if event.get("subtype") != "message_changed":
        return event if event.get("edited") else None
    message, previous = event["message"], event.get("previous_message")
    is_edit = message.get("text") != previous.get("text") if previous else message.get("edited")
    return {**message, "type": "message", "channel": event["channel"]} if is_edit else None


def read_message(event: Json, workspace: str, bot_user: str) -> tuple[Incoming, bool] | None:
    """The message and whether it addresses the bot, or None if it cannot be meant for the bot."""
    if not is_from_person(event):
        return None
    typed, is_mention = event.get("text") or "", event["type"] == "app_mention"
    where = conversation(workspace, event["channel"], event.get("thread_ts") or event["ts"])
    addressed = is_mention or where.direct or bool(re.search(rf"<@{bot_user}[|>]", typed))
    is_new = where.thread == event["ts"]
    passes = addressed or event.get("edited")  # any edit may change a question that is remembered
    if not passes and (USER_MENTION.match(typed) if is_new else _ADDRESSES_SOMEONE.search(typed)):
        return None
    text, files = content.read(event, bot_user)
    if is_new and not (passes or asks(text)):
        return None
    incoming = Incoming(
        id=event["ts"],
        conversation=where,
        author=Person(id=event["user"]),
        text=text,
        files=files,
        partial=is_mention and not event.get("files"),  # only the `message` event is sure to have them
    )
    return incoming, addressed
