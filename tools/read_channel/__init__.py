"""Reads the channel's messages, or the thread behind a link. Nothing of it is stored."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from itertools import accumulate, takewhile
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import StringConstraints

from bot.agent.context import LoopContext
from bot.agent.scope import ScopedContext
from bot.common.errors import Refused
from bot.common.limits import TOOL_OUTPUT_CHARACTERS
from bot.common.threads import in_thread
from bot.common.wording import count, one_line
from bot.history import EARLIER, NOT_A_LINK, History
from bot.model.tokens import estimate_tokens
from bot.reply.markdown import escape_markdown
from bot.tool import ToolError, ToolResult, tool
from tools.read_channel.condense import condense
from tools.read_channel.listing import Line, choose, local, sources

_DAY = 86_400
_EARLIEST = 1_420_070_400  # 2015, before which Discord has no ids
_SHOWN_CHARACTERS = 6000  # so that a command's reply holds it, and no file is made of it
_MODEL_CHARACTERS = TOOL_OUTPUT_CHARACTERS - 1000

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


@tool(timeout=None, needs_platform=True)
async def read_channel(
    context: ScopedContext, link: Text = "", since: Text = "", until: Text = "", query: Text = ""
) -> ToolResult:
    """Read this channel's messages (default: last day; ISO local times), or a link's or a #channel's."""
    turn = context.scope.turn
    zone = ZoneInfo(turn.asker_zone)
    history = History(context.conversation, *_span(since, until, zone))
    await _fetch(turn, link[:2000], history)
    if history.linked and not since:
        history.since = 0
    lines, searched = await in_thread(choose, history, query, zone)
    if not history.posts and history.gaps:
        raise ToolError(
            f"I couldn't read the messages: {next(iter(history.gaps.values()))}. Try again shortly."
        )

    result, covered, how = await _present(turn, lines, history)
    matching = f" for “{one_line(query, 60)}” among {searched:,}" if query else ""
    elsewhere = " in another channel" if history.where.channel != context.conversation.channel else ""
    extent = _extent(history, zone, by_default=not (since or until))
    coverage = f"Read {count(len(covered), 'message')}{matching} {extent}{elsewhere}{how}."
    coverage += _left_out(history, zone)
    turn.state.footnotes.append(escape_markdown(coverage))
    return replace(
        result,
        text=f"{coverage} Your own replies are not shown.\n{result.text}",
        sources=sources(covered) if turn.state.transcripts else (),  # else each line is a link already
        storable=False,
        evidence=True,
        empty=not covered,
    )


async def _fetch(turn: LoopContext, link: str, history: History) -> None:
    assert turn.read_history
    try:
        await turn.read_history(link, history)
    except Refused as refusal:
        if turn.state.transcripts and str(refusal) != NOT_A_LINK:  # a model may not pass the reason on
            turn.state.notices.append(str(refusal))
        raise ToolError(str(refusal)) from None


async def _present(
    turn: LoopContext, lines: list[Line], history: History
) -> tuple[ToolResult, list[Line], str]:
    """The result, the lines that it covers, and how it does if not word for word."""
    if not lines:
        return ToolResult("No messages.", display="No messages."), [], ""
    reason, out_of_budget = "too long to show; narrow it with since, until or query", False
    room = _SHOWN_CHARACTERS
    if turn.state.transcripts:  # a model will read it
        window = (await turn.model()).context_tokens
        for link in (True, False):
            text = "\n".join(line.for_model(link=link) for line in lines)
            if len(text) <= _MODEL_CHARACTERS and estimate_tokens(text) <= window // 3:
                return ToolResult(text), lines, ""
        condensed = await condense(turn, lines, window // 3, window)
        reason, out_of_budget = condensed.why_not_all, condensed.out_of_budget
        if condensed.notes:
            _note_dropped(history, len(lines) - len(condensed.lines), reason)
            notes = "\n\n".join(condensed.notes)
            # With the budget spent no model can answer, so what was paid for is the answer.
            result = ToolResult(notes, display=notes, direct=out_of_budget or None)
            return result, condensed.lines, f", condensed in {count(len(condensed.notes), 'part')}"
        room = min(room, window // 3)

    shown = _latest(lines, room)
    _note_dropped(history, len(lines) - len(shown), reason)
    text = "\n".join(line.for_model(link=True) for line in shown)
    display = "\n".join(line.for_person() for line in shown)
    return ToolResult(text, display=display, direct=out_of_budget or None), shown, ""


def _latest(lines: Sequence[Line], characters: int) -> list[Line]:
    sizes = accumulate(len(line.for_person()) + 1 for line in reversed(lines))
    fitting = sum(1 for _ in takewhile(lambda size: size <= characters, sizes))
    return list(lines[-max(fitting, 1) :])


def _note_dropped(history: History, number: int, reason: str) -> None:
    if number:
        history.gaps[f"the earliest {count(number, 'message')} of those fetched"] = reason


def _extent(history: History, zone: ZoneInfo, *, by_default: bool) -> str:
    if history.linked and not history.since:
        return f"of the linked thread, up to {local(history.until, zone)} ({zone.key})"
    length = ", the last 24 hours" * by_default  # an answer that says so would otherwise be marked
    return f"from {local(history.since, zone)} to {local(history.until, zone)} ({zone.key}){length}"


def _left_out(history: History, zone: ZoneInfo) -> str:
    gaps = []
    for part, reason in history.gaps.items():
        times = [
            p.remark.at for p in history.posts.values() if not p.is_reply and p.remark.at >= history.since
        ]
        if part == EARLIER and times:
            part = f"messages before {local(min(times), zone)}"
        gaps.append(f"{part} ({reason})" if reason else part)
    return f" Left out: {'; '.join(gaps)}." if gaps else ""


def _span(since: str, until: str, zone: ZoneInfo) -> tuple[float, float]:
    end = min(_moment("until", until, zone), time.time()) if until else time.time()
    start = max(_moment("since", since, zone) if since else end - _DAY, _EARLIEST)
    if start >= end:
        raise ToolError(f"since must be before until, and in the past. It is {local(time.time(), zone)} now.")
    return start, end


def _moment(name: str, text: str, zone: ZoneInfo) -> float:
    """A day given as `until` is included."""
    try:
        moment = datetime.fromisoformat(text)
        with suppress(ValueError):
            day = date.fromisoformat(text)
            moment = datetime.combine(day, datetime.max.time()) if name == "until" else moment
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise ToolError(
            f"{name} must be an ISO 8601 date or time, such as 2026-03-02 or 2026-03-02T09:00."
        ) from None
