"""Votes on answers, and `gaps`: what the documents could not answer."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.commands.context import CommandContext
from bot.commands.table import WORKSPACE, argument, command
from bot.commands.values import read_days
from bot.common.errors import Refused
from bot.common.threads import in_thread
from bot.common.wording import count, one_line
from bot.messages import Conversation, Gap
from bot.reply.markdown import escape_markdown
from bot.schedules.schedule import is_run
from bot.search.grouping import group_alike
from bot.store import keys
from bot.store.feedback import MOST_LISTED, Thumb, Vote
from bot.turn.gaps import is_closed, look_up

_MOST_DAYS = 3650
_GROUPS_SHOWN = 12
_LINKS_SHOWN = 3
_NOT_REMEMBERED = "I no longer remember that answer, so it cannot take a vote."


@command("vote", hidden=True)
async def vote(
    context: CommandContext,
    thumb: Thumb = argument("up or down"),
    ref: str = argument("The answer's reference", flag=True),
) -> str:
    """Say whether an answer helped"""
    feedback, where, retention = context.store.feedback, context.where, context.rules.retention
    if not (exchange := await feedback.exchange(where, ref, retention)):
        raise Refused(_NOT_REMEMBERED)
    tried = (
        (await look_up(context.services, context.rules, exchange.question)).passage if thumb == "down" else ""
    )
    cast = Vote(exchange_id=exchange.id, thread=where.thread, tried=tried)
    earlier = await feedback.vote(where, context.call.author, thumb, cast, retention)
    if earlier is None:
        raise Refused(_NOT_REMEMBERED)
    if earlier == thumb:
        return "You have voted so already. The other button changes your vote."
    # On the answer's day, so that a changed vote is taken back where it was counted.
    day = datetime.fromtimestamp(exchange.at, UTC).date()
    await context.store.ledger.add(where, {thumb: 1} | ({earlier: -1} if earlier else {}), day)
    context.services.metrics.votes.labels(where.platform, thumb).inc()
    thanks = "Your vote is changed." if earlier else "Thanks, your vote is counted."
    shown = thumb == "down" and not where.direct
    return f"{thanks} Admins see the question, but not who voted." if shown else thanks


@dataclass
class _Question:
    room: Conversation
    gap: Gap
    votes_down: int = 0
    unanswered: bool = False


@command("gaps", admin=True)
async def gaps(
    context: CommandContext, days: str = argument("How many days", "30"), workspace: bool = WORKSPACE
) -> str:
    """Show questions that the documents could not answer, and answers voted down"""
    span = read_days(days, _MOST_DAYS)
    questions = [
        question
        for room in await _rooms(context, workspace)
        for question in await _open_questions(context, room, since=time.time() - span * 86_400)
    ]
    questions = sorted(questions, key=lambda question: -question.gap.at)[:MOST_LISTED]
    positions = await in_thread(group_alike, [question.gap.question for question in questions])
    groups = sorted(([questions[position] for position in group] for group in positions), key=_rank)

    place = "here and in public channels" if workspace else "here"
    period = f"{place} in the last {count(span, 'day')}"
    lines = [f"Gaps {period}, commonest first:\n" if groups else f"There are no gaps {period}."]
    lines += [_line(context, group) for group in groups[:_GROUPS_SHOWN]]
    if rest := groups[_GROUPS_SHOWN:]:
        lines.append(f"\nAnd {len(rest):,} more, which show as these close.")
    if workspace:
        lines.append("\nA private channel's or thread's gaps show only there.")
    elif not groups:
        lines.append("`gaps --workspace` adds the public channels.")
    return "\n".join(lines)


async def _rooms(context: CommandContext, workspace: bool) -> list[Conversation]:
    """This room, and those that every member of the workspace can read."""
    rooms = {keys.room(context.where): context.where}
    for room in await context.rooms(workspace=True) if workspace else ():
        if await context.is_public(room):
            rooms.setdefault(keys.room(room), room)
    return list(rooms.values())


async def _open_questions(context: CommandContext, room: Conversation, since: float) -> list[_Question]:
    feedback, rules = context.store.feedback, await context.services.rules(room)
    by_message: dict[str, _Question] = {}
    for gap in await feedback.gaps(room, rules.retention):
        by_message.setdefault(gap.message_id, _Question(room, gap, unanswered=True))
    for gap in await feedback.voted_down(room, rules.retention):
        by_message.setdefault(gap.message_id, _Question(room, gap)).votes_down += 1
    still_open = []
    for question in by_message.values():
        if question.gap.at >= since and not await is_closed(context.services, rules, question.gap):
            still_open.append(question)
        await asyncio.sleep(0)  # a search of a built index never waits
    return still_open


def _rank(group: Sequence[_Question]) -> tuple[int, int]:
    return -len(group), -sum(question.votes_down for question in group)


def _line(context: CommandContext, group: Sequence[_Question]) -> str:
    first, *others = dict.fromkeys(escape_markdown(one_line(each.gap.question, 120)) for each in group)
    unanswered, down = sum(each.unanswered for each in group), sum(each.votes_down for each in group)
    facts = [f"{unanswered:,} not in the documents"] if unanswered else []
    facts += [f"{count(down, 'vote')} down"] if down else []
    for each in group[:_LINKS_SHOWN]:
        thread = each.room.model_copy(update={"thread": each.gap.thread})
        message_id = each.gap.thread if is_run(each.gap.message_id) else each.gap.message_id
        if message_id and (url := context.surface.link(thread, message_id)):
            facts.append(f"[{context.rules.moment(each.gap.at)[:10]}]({url})")
    also = f" (also: {others[0]})" if others else ""
    return f"- **{len(group):,}×** {first}{also} · {' · '.join(facts)}"
