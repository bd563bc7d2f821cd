import base64
import json

from tests.fakes.platform import eventually
from tests.harness import ROOT

EXAMPLES = ROOT / "examples"
WITH_EXAMPLES = {"config": EXAMPLES / "threadhand.toml", "tools_dir": EXAMPLES / "tools"}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
VIEW_AND_READ = str(1 << 10 | 1 << 16)


async def ask(chat, text, **where):
    """Asks in a new thread, or in `thread`, and returns the last page of the answer."""
    thread = where.get("thread")
    earlier = sum("Steps" in reply.buttons for reply in chat.replies(thread)) if thread else 0
    sent = await chat.say(text, **where)
    return await chat.answer(thread or sent, earlier + 1)


async def reply_with(chat, thread, *, text="", footer="", button=None):
    """Waits for a message in the thread that holds the text, the footer and the button."""

    def found():
        replies = [m for m in chat.replies(thread) if text in m.text and footer in m.footer]
        return [m for m in replies if button is None or button in m.buttons]

    return (await eventually(found, what=f"a reply with {text or footer or button!r}"))[-1]


async def typed(chat, command, user="ada", **where):
    """Gives a command as a mention, and returns its private reply."""
    before = len(chat.told(user))
    await chat.say(command, user=user, **where)
    return (await eventually(lambda: chat.told(user)[before:], what=f"the reply to {command}"))[-1]


async def command_in(chat, thread, command, **how):
    """The reply is private on Slack, and in the thread on Discord."""
    if chat.name == "slack":
        return await typed(chat, command, user="bob", thread=thread, **how)
    before = len(chat.replies(thread))
    await chat.say(command, user="bob", thread=thread, **how)
    return (await eventually(lambda: chat.replies(thread)[before:]))[0]


async def idle(redis):
    """Waits until every accepted message is finished."""
    await eventually(lambda: not redis.command("KEYS", "*:queue:*"), what="an empty inbox")


def everything_in(redis):
    """Every key and value, as one text."""
    readers = {
        "string": ("GET",),
        "hash": ("HGETALL",),
        "list": ("LRANGE", 0, -1),
        "set": ("SMEMBERS",),
        "zset": ("ZRANGE", 0, -1),
        "stream": ("XRANGE", "-", "+"),
    }
    found = []
    for key in redis.command("KEYS", "*"):
        kind = redis.command("TYPE", key)
        if reader := readers.get(kind.decode() if isinstance(kind, bytes) else kind):
            found.append((key, redis.command(reader[0], key, *reader[1:])))
    return repr(found)


def bookings(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


async def make_private(chat, sent):
    if chat.name == "slack":
        object.__setattr__(chat.state.channels[sent.channel_id], "kind", "group")
        event = {"type": "message", "subtype": "channel_convert_to_private", "channel_type": "group"}
        await chat.emit(event | {"channel": sent.channel_id, "ts": chat.state.new_ts()})
    else:
        channel = chat.world.channels[sent.channel_id]
        overwrites = [{"id": channel.guild.id, "type": 0, "allow": "0", "deny": VIEW_AND_READ}]
        chat.world.publish(
            "CHANNEL_UPDATE", channel.payload() | {"permission_overwrites": overwrites}, channel.guild
        )


async def run_read_channel(chat, user="alice", channel="general", **arguments):
    typed = {"input": json.dumps(arguments)} if arguments else {}
    return (await chat.command("run", user=user, channel=channel, tool="read_channel", **typed)).text
