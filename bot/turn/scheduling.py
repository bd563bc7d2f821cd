"""Schedules that a turn makes. They wait in its state and are stored as it concludes, so a crash leaves
neither half of one nor two."""

import hashlib
from dataclasses import dataclass

from bot.agent.state import TurnState
from bot.common.errors import StoreFull
from bot.common.limits import SCHEDULES_PER_CHANNEL, SCHEDULES_PER_PERSON, SCHEDULES_PER_TURN
from bot.common.redaction import clean
from bot.common.wording import one_line
from bot.messages import Conversation, Incoming, Outcome
from bot.platform import DELIVERY, Surface, is_passing
from bot.reply.markdown import escape_markdown
from bot.reply.split import close_fence
from bot.schedules.asking import asks_for_reminder
from bot.schedules.schedule import Schedule
from bot.schedules.timing import Timing
from bot.store.store import Store
from bot.tool import ToolError

_HOW_TO_MAKE_ROOM = "`schedule list` shows them, to cancel one."
_NO_ROOM = {
    "person": f"One person can have {SCHEDULES_PER_PERSON} schedules in a channel. {_HOW_TO_MAKE_ROOM}",
    "channel": f"A channel can have {SCHEDULES_PER_CHANNEL} schedules. {_HOW_TO_MAKE_ROOM}",
}
_CONFIRMED = "⏰ **Scheduled**"
_NONE_MADE = "⚠️ This answer scheduled nothing. `schedule list` shows what is stored."
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Scheduling:
    store: Store
    surface: Surface
    incoming: Incoming
    state: TurnState

    async def plan(self, text: str, ask: bool, timing: Timing) -> str:
        """Returns the confirmation. Raises ToolError."""
        asked, planned = self.incoming, self.state.schedules
        schedule = Schedule(
            id=_new_id(asked.ref, text, ask, timing),
            place=await self._place(timing),
            account=asked.account,
            owner=asked.author,
            text=clean(text),
            ask=ask,
            timing=timing,
        )
        stored = [each.schedule for each in await self.store.schedules.in_channel(asked.conversation)]
        others = {other.id: other for other in (*stored, *planned)}.values()
        if same := next((other for other in others if _gist(other) == _gist(schedule)), None):
            schedule = same.model_copy(update={"timing": timing})
        elif sum(other.owner.id == asked.author.id for other in others) >= SCHEDULES_PER_PERSON:
            raise ToolError(_NO_ROOM["person"])
        elif len(others) >= SCHEDULES_PER_CHANNEL:
            raise ToolError(_NO_ROOM["channel"])
        if all(other.id != schedule.id for other in planned):
            if len(planned) >= SCHEDULES_PER_TURN:
                raise ToolError(f"One answer can make at most {SCHEDULES_PER_TURN} schedules.")
            planned.append(schedule)
        return confirmation(schedule)

    async def confirm(self, outcome: Outcome, began_ms: int) -> Outcome:
        """Stores what was planned, and says so beneath whatever the model wrote."""
        if outcome.silent:
            return outcome
        warning = self._warning(outcome)
        if self.state.schedules:
            outcome = await self._store_planned(outcome, began_ms)
        return _adding(outcome, warning) if warning else outcome

    async def _store_planned(self, outcome: Outcome, began_ms: int) -> Outcome:
        # Only the asker's own words matter here, not the memory that the turn has read.
        dropped = outcome.status == "stopped" or await self.store.memory.erased_since(
            self.incoming, began_ms, 0
        )
        answer, lines, made = outcome.answer, [], []
        for schedule in self.state.schedules:
            answer = answer.replace(confirmation(schedule), "")
            if reason := "The request was taken back." if dropped else await self._add(schedule):
                lines.append(f"⚠️ Not scheduled: {_quoted(schedule)}. {reason}")
            else:
                lines.append(confirmation(schedule))
                made.append(schedule.id)
        return _adding(outcome.model_copy(update={"answer": answer, "schedules": tuple(made)}), *lines)

    def _warning(self, outcome: Outcome) -> str:
        """A model may promise a reminder though its call failed, or though it made none."""
        asked = self.incoming
        if outcome.status != "answered" or not self.state.transcripts or asked.scheduled or asked.overheard:
            return ""
        calls = [step for step in self.state.steps.values() if step.tool == "schedule"]
        if calls and calls[-1].status == "failed":
            return f"⚠️ Not scheduled. {one_line(calls[-1].output, 300)}"
        is_expected = calls or asks_for_reminder(asked.text) or _CONFIRMED in outcome.answer
        return _NONE_MADE if is_expected and not self.state.schedules else ""

    async def _add(self, schedule: Schedule) -> str:
        """Returns why not, or nothing."""
        try:
            return _NO_ROOM.get(await self.store.schedules.add(schedule), "")
        except StoreFull as full:
            return str(full)

    async def _place(self, timing: Timing) -> Conversation:
        """A single run answers in the thread. Repeated ones, which it would bury, go in the channel."""
        where = self.incoming.conversation
        leaves_thread = where.direct or (
            timing.cron
            and not where.private
            and await DELIVERY.call(lambda: self.surface.has_top_level(where), is_passing)
        )
        return where.model_copy(update={"thread": ""}) if leaves_thread else where


def _adding(outcome: Outcome, *lines: str) -> Outcome:
    answer = "\n\n".join(filter(None, [close_fence(outcome.answer.strip()), *lines]))
    return outcome.model_copy(update={"answer": answer})


def confirmation(schedule: Schedule) -> str:
    place, timing = schedule.place, schedule.timing
    where = "here" if place.direct else "in this thread" if place.thread else "in this channel"
    what = "I will answer" if schedule.ask else "I will post"
    return (
        f"{_CONFIRMED} (`{schedule.id}`). {what} {_quoted(schedule)} {where}.\n"
        f"- {'Repeats' if timing.cron else 'When'}: {escape_markdown(timing.in_words)}\n"
        f"- Next run: {timing.show(timing.first)}"
    )


def _quoted(schedule: Schedule) -> str:
    return f"“{escape_markdown(one_line(schedule.text, len(schedule.text)))}”"


def _gist(schedule: Schedule) -> tuple[object, ...]:
    """What is the same when somebody asks twice."""
    timing = schedule.timing
    when = (timing.cron, timing.zone) if timing.cron else timing.first
    return schedule.owner.id, schedule.account, schedule.place, schedule.text, schedule.ask, when


def _new_id(*parts: object) -> str:
    digest = hashlib.blake2s(repr(parts).encode(), digest_size=7).digest()
    return "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in digest)
