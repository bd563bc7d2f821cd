"""The names of keys. A hash tag in braces keeps whatever one script touches on one node of a cluster."""

import zlib
from urllib.parse import quote

from bot.messages import Conversation, Incoming

PARTITIONS = 16
FORMAT = "th:format"
CHANGES = "th:changes"


def part(name: str) -> str:
    """A name made safe to join with colons, spaces and bars."""
    return name if name.isascii() and name.isalnum() else quote(name, safe="")


def channel(where: Conversation) -> str:
    return f"{part(where.workspace)}:{part(where.channel)}"


def conversation(where: Conversation) -> str:
    return f"{channel(where)}:{part(where.thread)}"


def queue(incoming: Incoming) -> str:
    """Each account has its own queue in a thread, and each schedule has one."""
    where, run = incoming.conversation, incoming.scheduled
    thread = f"{channel(where)}:schedule-{run.schedule_id}" if run else conversation(where)
    return f"{thread}:{part(incoming.account)}" if incoming.account else thread


def _partition_prefix(platform: str, number: int) -> str:
    return f"th:{{p{number}}}:{platform}:"


def partitions(platform: str) -> list[str]:
    return [_partition_prefix(platform, number) for number in range(PARTITIONS)]


def partition(where: Conversation) -> str:
    """The prefix of a channel's inbox and memory."""
    return _partition_prefix(where.platform, zlib.crc32(channel(where).encode()) % PARTITIONS)


def room(where: Conversation) -> str:
    """The prefix of one audience's memory: a channel, a DM, or a private thread."""
    return f"{partition(where)}room:{channel(where)}:{part(where.thread) if where.private else ''}:"


def item_id(incoming: Incoming, began_ms: int) -> str:
    """Of a turn's exchange or steps. The ids of its notes and files start with it."""
    return f"{began_ms:013d}-{incoming.ref}"


def item(where: Conversation, id: str) -> str:
    return f"{room(where)}item:{id}"


def workspace(where: Conversation) -> str:
    """The prefix of a workspace's settings, budgets and usage."""
    return f"th:{{{where.platform}:{part(where.governing_workspace)}}}:"


def blob(where: Conversation, name: str) -> str:
    return f"{workspace(where)}blob:{name}"


def delivery(call_id: str) -> str:
    return f"th:delivered:{part(call_id)}"


def notice(incoming: Incoming) -> str:
    where = incoming.conversation
    return f"{partition(where)}told:{channel(where)}:{part(incoming.author.id)}"


def throttle(name: str) -> str:
    return f"th:throttle:{part(name)}"
