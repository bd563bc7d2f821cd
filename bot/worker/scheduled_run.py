"""What a job does differently when its message is the run of a schedule."""

import logging
import time
from dataclasses import dataclass, field, replace

from bot.agent.state import Answer
from bot.channel.access import Access
from bot.channel.rules import Rules
from bot.common.limits import SCHEDULE_FAILURES
from bot.common.wording import one_line
from bot.messages import Outcome, ScheduledRun, Span
from bot.platform import DELIVERY, CommandReply, Surface, SurfaceError, is_passing
from bot.reply.markdown import escape_markdown
from bot.reply.render import View, cancel_buttons, outcome_view
from bot.schedules.schedule import Schedule
from bot.store.inbox import Claim
from bot.store.schedules import RunResult, StoredSchedule
from bot.turn.failures import Ending
from bot.turn.services import Services

log = logging.getLogger(__name__)

_LATE_SECONDS = 30
_TELLING = replace(DELIVERY, seconds=60)
_NOTHING = Answer(text="")


@dataclass
class RunOfSchedule:
    services: Services
    surface: Surface
    claim: Claim
    run: ScheduledRun
    stored: StoredSchedule | None  # None once it has been cancelled
    began: float = field(default_factory=time.time)

    async def without_model(self, rules: Rules) -> Ending | None:
        """How the run ends, or None for a question that is to be put to the model."""
        if self.stored is None:
            return "stopped", _NOTHING
        # One that has shown something is not held, or it would come a second time.
        if rules.find("paused") and "reply" not in self.claim.saved:
            return "declined", _NOTHING
        schedule = self.stored.schedule
        settings = self.services.settings
        served = settings.allowed_workspaces
        if served and schedule.place.governing_workspace not in served:
            return "refused", _NOTHING
        access = Access(settings, rules, self.surface, schedule.place)
        ruling = await DELIVERY.call(lambda: access.check(schedule.owner, absent=True), is_passing)
        if not ruling.answered:
            return "refused", _NOTHING
        return None if schedule.ask else ("answered", Answer(text=f"⏰ {schedule.text}"))

    def view(self, outcome: Outcome) -> View:
        view = outcome_view(outcome)
        if self.stored is None:
            return view
        schedule, due = self.stored.schedule, self.run.due_ms / 1000
        text, cancel = view.text, cancel_buttons([schedule.id]) if schedule.timing.cron else ()
        if self.began - due > _LATE_SECONDS:
            text = f"⚠️ This is late: it was due on {schedule.timing.show(due)}.\n\n{text}"
        if schedule.ask:
            note = f"Scheduled by {one_line(schedule.owner.label, 60)}: {one_line(schedule.text, 100)}"
            note = " · ".join(filter(None, [note, view.note]))
            return replace(view, text=text, note=note, buttons=(*view.buttons, *cancel))
        return View(text, f"Reminder {schedule.id}", buttons=cancel, notify=schedule.owner)

    async def finish(self, outcome: Outcome | None, *, delivered: bool, delivery: Span | None) -> None:
        result, ends = self._result(outcome, delivered), False
        if self.stored:
            schedule = self.stored.schedule
            is_last = not (schedule.timing.cron or self.run.manual or result == "held")
            if outcome and outcome.silent and outcome.status == "refused":
                reason = "you can no longer use me there"
            elif result == "failed" and self.stored.failures + 1 >= SCHEDULE_FAILURES:
                reason = f"it failed {SCHEDULE_FAILURES} times in a row"
            elif result == "failed" and is_last:
                reason = "its one run failed" if delivered else "I couldn't post it there"
            else:
                reason = ""
            ends = is_last or bool(reason)
            if reason:
                await self._tell_owner(schedule, reason)
        await self.services.store.schedules.finish(self.claim, result, ends=ends, delivery=delivery)

    def _result(self, outcome: Outcome | None, delivered: bool) -> RunResult:
        if outcome is None or not delivered:
            return "failed"
        if outcome.status == "declined":
            return "skipped" if self.run.manual else "held"
        if outcome.status == "stopped":
            return "stopped"
        return "done" if outcome.status == "answered" else "failed"

    async def _tell_owner(self, schedule: Schedule, reason: str) -> None:
        text = escape_markdown(one_line(schedule.text, 300))
        notice = CommandReply(
            f"I have stopped your scheduled {schedule.kind} `{schedule.id}`, because {reason}: {text}",
            ok=False,
            fallback=f"I have stopped the schedule `{schedule.id}`.",
        )
        log.warning("schedule stopped", extra={"schedule": schedule.id, "reason": reason})
        try:
            await _TELLING.call(lambda: self.surface.tell(self.claim.incoming, notice), is_passing)
        except SurfaceError as error:
            log.warning("could not tell the owner of a schedule that it has stopped: %s", error)

    async def follow(self, message_ids: list[str]) -> None:
        """So that a reply to the run's message is a follow-up, and knows what it follows."""
        asked, store = self.claim.incoming, self.services.store
        where = asked.conversation
        threads = [where.thread or self.surface.thread_under(where, id) for id in message_ids]
        beneath = asked
        for thread in filter(None, dict.fromkeys(threads)):
            beneath = asked.model_copy(update={"conversation": where.model_copy(update={"thread": thread})})
            await store.inbox.join(beneath)
        if beneath.conversation != where:  # the exchange moves to the thread of its last page
            await store.memory.revise(beneath, (await self.services.rules(where)).retention)
