"""`mute` and `unmute`: whether the bot answers a thread's messages that do not mention it."""

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.table import command
from bot.common.errors import Refused
from bot.platform import CommandReply


@command("mute")
async def mute(context: CommandContext) -> CommandReply:
    """In this thread, answer only when mentioned"""
    _require_thread(context, "mute")
    await context.store.inbox.set_muted(context.where, muted=True)
    text = "In this thread I now answer only when mentioned. To end that, mention me with `unmute`."
    return CommandReply(text, private=False)


@command("unmute")
async def unmute(context: CommandContext) -> CommandReply:
    """In this thread, answer follow-ups with no mention again"""
    _require_thread(context, "unmute")
    await context.store.inbox.set_muted(context.where, muted=False)
    text = "This thread is unmuted."
    if not context.rules.follow:
        origin = context.origin("config:follow", "")
        text += f" I still answer only when mentioned, since `follow` is off ({origin})."
    return CommandReply(text, private=False)


def _require_thread(context: CommandContext, name: str) -> None:
    if context.where.direct or context.where.platform == TERMINAL:
        raise Refused("Everything said here is said to me, so there is nothing to mute.")
    if not context.thread:
        raise Refused(
            f"`{name}` is for one thread: write `@Threadhand /{name}` in it. "
            "For a whole channel, an admin can use `config set follow`."
        )
