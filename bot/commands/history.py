"""`history` and `undo`."""

from bot.commands.context import CommandContext
from bot.commands.table import WORKSPACE, Arguments, command
from bot.errors import Refused
from bot.reply.markdown import escape_markdown
from bot.store.channel_settings import Change

_SHOWN = 25


class Place(Arguments):
    workspace: bool = WORKSPACE


@command("history", admin=True)
async def history(context: CommandContext, arguments: Place) -> str:
    """Show who changed what, newest first"""
    changes = await context.store.settings.history(context.where)
    lines = [
        escape_markdown(
            f"{context.rules.moment(change.at)}: {change.by} {change.summary}"
            + (" (whole workspace)" if change.workspace else "")
        )
        for change in changes
        if change.workspace or not arguments.workspace
    ]
    return "\n".join(f"- {line}" for line in lines[:_SHOWN]) or "Nothing has been changed here."


@command("undo", admin=True)
async def undo(context: CommandContext, arguments: Place) -> str:
    """Take back the last change made here; again, the one before it"""

    async def plan() -> Change:
        last = await _last_change(context, arguments.workspace)
        own = context.own_settings(last.workspace)
        if any(own.get(key) != setting for key, setting in last.after.items()):
            raise Refused(
                "That was changed again from another channel since. `undo --workspace` takes that back."
            )
        verb = "undid" if last.before else "could not undo"
        return await context.entry(
            f"{verb}: {last.summary}", last.before, workspace=last.workspace, undoes=last.id
        )

    done = await context.commit(plan)
    what = escape_markdown(done.summary.partition(": ")[2])
    if not done.after:
        raise Refused(
            f"The last change ({what}) cannot be undone. Another `undo` takes back the one before it."
        )
    return f"Undone {context.place(done.workspace)}: {what}."


async def _last_change(context: CommandContext, workspace: bool) -> Change:
    changes = await context.store.settings.history(context.where)
    undone = {change.undoes for change in changes}
    for change in changes:
        in_reach = change.workspace if workspace else change.channel == context.where.channel
        if in_reach and not change.undoes and change.id not in undone:
            return change
    raise Refused("There is nothing to undo here.")
