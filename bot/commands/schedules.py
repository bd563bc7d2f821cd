"""`schedule list`, `schedule cancel` and `schedule run`. The `schedule` tool makes them."""

import math
from collections.abc import Sequence

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.table import PAGE, argument, command
from bot.commands.turns import stop_turn
from bot.commands.values import read_page
from bot.common.errors import Refused
from bot.common.wording import count, one_line
from bot.messages import Conversation
from bot.platform import CommandReply
from bot.reply.markdown import escape_markdown, inline_code
from bot.reply.render import cancel_buttons
from bot.schedules.schedule import Schedule
from bot.store.schedules import StoredSchedule
from bot.turn.admission import Admission, refuse_if_paused

_ID = argument("Its id, from `schedule list`")
_PER_PAGE = 10
_NOT_IN_A_TERMINAL = "Schedules work only on Slack and Discord: a terminal may be closed when one is due."


@command("schedule list")
async def list_schedules(context: CommandContext, page: str = PAGE) -> CommandReply | str:
    """List your schedules here with their next and last runs; an admin sees everyone's"""
    if context.where.platform == TERMINAL:
        return _NOT_IN_A_TERMINAL
    every, number = await context.store.schedules.in_channel(context.where), read_page(page) + 1
    shown = [stored for stored in every if stored.schedule.owner.id == context.call.author.id]
    if len(shown) < len(every) and await context.is_admin():
        shown = every
    others = len(every) - len(shown)
    last_line = f"\n\nOthers have {count(others, 'schedule')} here; an admin can list all." if others else ""
    if not shown:
        return f"You have no schedules here. To make one, ask me: “Remind us every Monday at 9”.{last_line}"
    pages = math.ceil(len(shown) / _PER_PAGE)
    if number > pages:
        raise Refused(f"The list has {count(pages, 'page')}.")
    shown = shown[(number - 1) * _PER_PAGE : number * _PER_PAGE]
    lines = [_describe(stored, context.where) for stored in shown]
    if paused := context.rules.find("paused"):
        lift = "resume --workspace" if paused.workspace else "resume"
        lines.insert(0, f"I'm paused here, so these wait until an admin uses `{lift}`.\n")
    if number < pages:
        lines.append(f"\n`schedule list {number + 1}` has more.")
    buttons = cancel_buttons([stored.schedule.id for stored in shown])
    return CommandReply("\n".join(lines) + last_line, buttons=buttons)


@command("schedule cancel")
async def cancel(context: CommandContext, id: str = _ID) -> CommandReply:
    """Stop a schedule for good (its owner or an admin)"""
    schedule = await _managed(context, id, "cancel")
    await context.store.schedules.cancel(schedule)
    for turn in await context.store.inbox.open_turns(context.where):
        run = turn.incoming.scheduled
        if run and run.schedule_id == schedule.id and turn.awaits_approval:  # else its buttons would stay
            await stop_turn(context, turn)
    return CommandReply(f"The {schedule.kind} `{schedule.id}` is cancelled.", private=False)


@command("schedule run")
async def run_now(context: CommandContext, id: str = _ID) -> CommandReply:
    """Run a schedule now, besides its usual times (its owner or an admin)"""
    schedule = await _managed(context, id, "run")
    refuse_if_paused(context.rules)
    admission = Admission(context.store, await context.as_message(), context.rules)
    await admission.count_against_rate(is_question=False)
    if not await context.store.schedules.run_now(schedule, await context.store.memory.now_ms(context.where)):
        raise Refused(f"`{schedule.id}` is running already.")
    context.pool.wake(schedule.place)
    return CommandReply(f"I'm running `{schedule.id}` now. Its next run stays as it was.", private=False)


async def cancel_all_of(context: CommandContext, rooms: Sequence[Conversation]) -> int:
    """The caller's, for `forget me`. Returns how many."""
    cancelled = 0
    for room in rooms:
        for stored in await context.store.schedules.in_channel(room):
            if stored.schedule.owner.id == context.call.author.id:
                await context.store.schedules.cancel(stored.schedule)
                cancelled += 1
    return cancelled


async def _managed(context: CommandContext, id: str, action: str) -> Schedule:
    if context.where.platform == TERMINAL:
        raise Refused(_NOT_IN_A_TERMINAL)
    for stored in await context.store.schedules.in_channel(context.where):
        if stored.schedule.id == id.strip("`").lower():
            if stored.schedule.owner.id != context.call.author.id and not await context.is_admin():
                raise Refused(f"Only its owner, or an admin, can {action} a schedule.")
            return stored.schedule
    raise Refused(
        f"There is no schedule {inline_code(one_line(id, 30))} in this channel. It may have run already, "
        "or been cancelled. `schedule list` shows the rest."
    )


def _describe(stored: StoredSchedule, seen_from: Conversation) -> str:
    schedule, timing = stored.schedule, stored.schedule.timing
    hidden = schedule.place.private and schedule.place.thread != seen_from.thread
    text = "(in a private thread)" if hidden else f"“{escape_markdown(one_line(schedule.text, 100))}”"
    last = f"{timing.show(stored.last_ms / 1000)} ({stored.last_result})" if stored.last_ms else "never"
    owner, rule = (escape_markdown(one_line(part, 200)) for part in (schedule.owner.label, timing.in_words))
    return (
        f"- `{schedule.id}`, a {schedule.kind} by {owner}: {text}\n"
        f"  Runs {rule}. Next: {timing.show(stored.due_ms / 1000)}. Last: {last}."
    )
