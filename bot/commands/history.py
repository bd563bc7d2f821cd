"""`history` and `undo`."""

from contextlib import suppress

from bot.commands.context import CommandContext, DataExpired
from bot.commands.table import PAGE, WORKSPACE, command
from bot.commands.values import read_page
from bot.common.errors import Refused
from bot.reply.markdown import escape_markdown
from bot.store.channel_settings import Change

_SHOWN = 25


@command("history", admin=True)
async def history(context: CommandContext, page: str = PAGE, workspace: bool = WORKSPACE) -> str:
    """Show who changed what, newest first"""
    changes = await context.store.settings.history(context.where)
    lines = [
        escape_markdown(
            f"{context.rules.moment(change.at)}: {change.by} {change.summary}"
            + (" (whole workspace)" if change.workspace else "")
        )
        for change in changes
        if change.workspace or not workspace
    ]
    number = read_page(page)
    shown = [f"- {line}" for line in lines[number * _SHOWN : (number + 1) * _SHOWN]]
    if len(lines) > (number + 1) * _SHOWN:
        shown.append(f"\n`history {number + 2}` has older changes.")
    return "\n".join(shown) or ("There are no older changes." if number else "Nothing has been changed here.")


@command("undo", admin=True)
async def undo(context: CommandContext, workspace: bool = WORKSPACE) -> str:
    """Take back the last change made here; again, the one before it"""
    last = await _last_change(context, workspace)
    what = escape_markdown(last.summary)
    if last.before:
        with suppress(DataExpired):
            await context.commit(f"undid: {last.summary}", last.before, workspace=last.workspace, undoes=last)
            return f"Undone {context.place(last.workspace)}: {what}."
    await context.commit(f"could not undo: {last.summary}", {}, workspace=last.workspace, undoes=last)
    raise Refused(
        f"The last change ({what}) cannot be undone: what it removed is gone. "
        "Another `undo` takes back the one before it."
    )


async def _last_change(context: CommandContext, workspace: bool) -> Change:
    changes = await context.store.settings.history(context.where)
    undone = {change.undoes for change in changes}
    for change in changes:
        in_reach = change.workspace if workspace else change.channel == context.where.channel
        if in_reach and not change.undoes and change.id not in undone:
            return change
    raise Refused("There is nothing to undo here.")
