"""One claimed message, from its saved state to a delivered answer or a parked approval."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.agent.context import Approval, ApprovalNeeded
from bot.agent.state import Answer, TurnState
from bot.common.errors import StoreFull
from bot.messages import Outcome, Person, Span
from bot.platform import Surface
from bot.reply.pacing import Pacing
from bot.reply.render import approval_view, outcome_view
from bot.reply.writer import Writer
from bot.store import keys
from bot.store.inbox import Claim
from bot.telemetry.logs import turn_ref
from bot.telemetry.timeline import Timeline, timed
from bot.turn.failures import Ending
from bot.turn.services import Services
from bot.turn.turn import Decide, Turn
from bot.worker.lease import Lease
from bot.worker.scheduled_run import RunOfSchedule

log = logging.getLogger(__name__)

# A message that crashes its worker must not be tried for ever. These count tries in a row that saved nothing.
MOST_ATTEMPTS = 4  # past this, the asker gets an apology in place of an answer
_MOST_DELIVERIES = MOST_ATTEMPTS + 2  # past this, a finished answer is replaced by the apology too
_MOST_APOLOGIES = _MOST_DELIVERIES + 2  # past this, the message is dropped
_GAVE_UP = "Sorry, I was interrupted every time I worked on this, so I have given up on it."


@dataclass(eq=False)
class Job:
    """With `decide`, approvals are asked on the spot. Without, the turn is parked for a button."""

    services: Services
    surface: Surface
    claim: Claim
    last_tries: asyncio.Lock  # shared by the process's jobs; see `_try`
    running: Callable[[], int]  # how many jobs this process has
    decide: Decide | None = None
    stop: asyncio.Event = field(default_factory=asyncio.Event)  # ends the work; a reply is still delivered
    releasing: bool = False  # once set, a lease that is gone was given up, not lost
    more_due: bool = False  # set as it ends: its thread has a message ready to claim
    task: asyncio.Task[Outcome | None] = field(init=False)  # the pool starts it
    _timeline: Timeline = field(init=False)
    _scheduled: RunOfSchedule | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._inbox = self.services.store.inbox
        self.partition = keys.partition(self.claim.incoming.conversation)
        self.lease = Lease(self._inbox, self.claim, self.services.settings.lease_seconds)

    async def run(self) -> Outcome | None:
        """Returns None for a parked turn. Raises LeaseLost if another worker took it over."""
        turn_ref.set(self.claim.incoming.ref)
        with self.services.timeline(self.claim.incoming, self.claim.accepted_ms) as self._timeline:
            return await self._run()

    async def _run(self) -> Outcome | None:
        claim, incoming = self.claim, self.claim.incoming
        if incoming.scheduled:
            stored = await self.services.store.schedules.behind(claim)
            self._scheduled = RunOfSchedule(self.services, self.surface, claim, incoming.scheduled, stored)
        if claim.attempts > _MOST_APOLOGIES:
            log.error("dropping a message whose apology cannot be delivered")
            return await self._finish(None, delivered=False)

        writer = Writer(
            self.surface,
            incoming,
            saved=claim.saved.get("reply"),
            save=partial(self._inbox.save_reply, claim),
            sending=self.lease.sending,
            pacing=Pacing(
                self.services.store.throttle, self.surface.style, incoming.conversation, self.running
            ),
        )
        if "outcome" in claim.saved and claim.attempts <= _MOST_DELIVERIES:
            outcome = Outcome.model_validate_json(claim.saved["outcome"])
        else:
            turn = await self._resume(writer)
            self._timeline.resume(turn.state.spans, self._waited_for)
            if claim.follows_undelivered and not await self._can_reply(turn, writer):
                log.warning("dropping a message in a thread that takes no replies")
                return await self._finish(None, delivered=False)
            try:
                outcome = await self._answer(turn, writer)
            except ApprovalNeeded as needed:
                await turn.save()
                await self._park(writer, needed.approval, turn.incoming.author)
                return None
        view = self._scheduled.view if self._scheduled else outcome_view
        with timed("stage", "delivery") as delivery:
            delivered = await writer.deliver(None if outcome.silent else view(outcome))
        if self._scheduled:
            await self._scheduled.follow(writer.message_ids)
        return await self._finish(outcome, delivered=delivered, delivery=delivery)

    @property
    def _waited_for(self) -> str:
        if self.claim.attempts > 1:
            return "takeover"
        if "approval" in self.claim.saved:
            return "approval"
        return "takeover" if "state" in self.claim.saved else "queue"

    async def _resume(self, writer: Writer) -> Turn:
        claim, inbox = self.claim, self._inbox
        return Turn(
            self.services,
            self.surface,
            claim.incoming,
            await self.services.rules(claim.incoming.conversation),
            TurnState.model_validate_json(claim.saved.get("state") or "{}"),
            claim.accepted_ms,
            claim.decisions,
            commit=lambda outcome, write: inbox.conclude(claim, outcome.model_dump_json(), write.arguments),
            checkpoint=partial(inbox.save_state, claim),
            show_progress=writer.notify,
            hidden=not claim.incoming.addressed and "reply" not in claim.saved,
        )

    async def _can_reply(self, turn: Turn, writer: Writer) -> bool:
        """Finds out before the model is paid. The only way is to post, which a hidden turn may not."""
        return not turn.hidden and await writer.begin(turn.draft.view())

    async def _answer(self, turn: Turn, writer: Writer) -> Outcome:
        if self.claim.attempts > MOST_ATTEMPTS:
            log.error("giving up on a message after %d tries", self.claim.attempts - 1)
            return await turn.conclude("failed", Answer(text=f"{_GAVE_UP} (Reference {turn.incoming.ref})"))
        if self.stop.is_set() or "stop" in self.claim.saved:
            return await turn.conclude(*turn.stopped())
        if self._scheduled and (ending := await self._scheduled.without_model(turn.rules)):
            return await turn.conclude(*ending)
        async with writer.drafting(turn.draft.view):
            return await turn.run(self._try(turn), self.stop.wait())

    async def _try(self, turn: Turn) -> Ending:
        if self.claim.attempts < MOST_ATTEMPTS:
            return await turn.answer(self.decide)
        # A crash costs every turn in the process a try. Last tries run one at a time, and waiting does not
        # count as one, so that only the message that causes the crashes is given up on.
        await self._inbox.save_attempts(self.claim, MOST_ATTEMPTS - 1)
        async with self.last_tries:
            await self._inbox.save_attempts(self.claim, MOST_ATTEMPTS)
            return await turn.answer(self.decide)

    async def _park(self, writer: Writer, approval: Approval, asker: Person) -> None:
        seconds = self.services.settings.approval_seconds
        await self._inbox.ask(self.claim, approval.id, seconds)  # before the buttons can be pressed
        await writer.deliver(approval_view(approval, asker, seconds))
        self.releasing = True
        self.more_due = await self._inbox.release(self.claim, parked=True)
        self._timeline.outcome = "parked"
        log.info("turn parked", extra={"tool": approval.tool})

    async def _queue_as_mention(self) -> None:
        # As `partial`, it is read again, since another replica may have heard the edit.
        mention = self.claim.incoming.model_copy(update={"addressed": True, "partial": True})
        with suppress(StoreFull):
            await self._inbox.accept(
                mention, addressed=True, channel_limit=self.services.settings.inbox_limit
            )
            self.more_due = True

    async def _finish(
        self, outcome: Outcome | None, *, delivered: bool, delivery: Span | None = None
    ) -> Outcome | None:
        self.releasing = True
        silent = outcome is not None and outcome.silent and not self.claim.incoming.addressed
        if self._scheduled:
            await self._scheduled.finish(outcome, delivered=delivered, delivery=delivery)
        else:
            self.more_due = await self._inbox.finish(
                self.claim, delivered=delivered, silent=silent, delivery=delivery
            )
        if silent and await self._inbox.gained_mention(self.claim.incoming):
            await self._queue_as_mention()
        platform = self.surface.platform
        status = self._timeline.outcome = outcome.status if outcome and delivered else "undelivered"
        seconds = max(time.time() - self.claim.accepted_ms / 1000, 0)
        self.services.metrics.count_turn(platform, status, seconds)
        tokens = outcome.usage.tokens if outcome else 0
        details = {"platform": platform, "seconds": round(seconds, 3), "tokens": tokens}
        log.log(
            logging.WARNING if status == "undelivered" else logging.INFO, "turn %s", status, extra=details
        )
        return outcome
