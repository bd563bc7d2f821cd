"""One claimed message, from its saved state to a delivered answer or a parked approval."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from bot.agent.conclusion import conclude, storable, without_invented_links
from bot.agent.loop import converse
from bot.agent.scope import Scope
from bot.agent.state import Answer, TurnState
from bot.agent.turn import Approval, ApprovalNeeded, Decision
from bot.messages import Outcome, Status
from bot.platform import Surface
from bot.reply.pacing import Pacing
from bot.reply.render import Draft, approval_view, outcome_view
from bot.reply.writer import Writer
from bot.store.inbox import Claim
from bot.telemetry.logs import turn_ref
from bot.turn.context import brief
from bot.turn.services import Services
from bot.turn.summary import SUMMARISE_AT, summarise
from bot.turn.turn import Sitting
from bot.worker.lease import Lease

log = logging.getLogger(__name__)

Decide = Callable[[Approval], Awaitable[Decision]]

# Tries in a row that ended with nothing saved. Past this, the message is taken to be what kills workers.
MOST_ATTEMPTS = 4
_MOST_DELIVERIES = MOST_ATTEMPTS + 2  # past this, the answer itself is taken to be what kills them
_MOST_APOLOGIES = _MOST_DELIVERIES + 2
_ERASED = "I stopped, because memory here was erased meanwhile. Please ask again."
_GAVE_UP = "Sorry, I was interrupted every time I worked on this, so I have given up on it."


class Job:
    """With `decide`, approvals are asked on the spot. Without, the turn is parked for a button."""

    def __init__(
        self,
        services: Services,
        surface: Surface,
        claim: Claim,
        last_tries: asyncio.Lock,
        running: Callable[[], int],
        decide: Decide | None = None,
    ) -> None:
        self.claim = claim
        self.lease = Lease(services.store.inbox, claim, services.settings.lease_seconds)
        self.letting_go = False  # from here on, a lease that is gone was given up, not lost
        self.leaves_work_due = False
        self._services = services
        self._inbox = services.store.inbox
        self._surface = surface
        self._last_tries = last_tries
        self._running = running
        self._decide = decide
        self._stopping = "stop" in claim.saved
        self._thinking: asyncio.Task[tuple[Status, Answer]] | None = None
        self._summary_due = False

    def stop(self) -> None:
        """Ends the model call and the tools. The reply is still delivered."""
        if not self._stopping and self._thinking:
            self._thinking.cancel()
        self._stopping = True

    async def run(self) -> Outcome | None:
        """Returns None for a parked turn. Raises LeaseLost if another worker took it over."""
        claim, incoming = self.claim, self.claim.incoming
        turn_ref.set(incoming.ref)
        if claim.attempts > _MOST_APOLOGIES:
            log.error("dropping a message whose apology cannot be delivered")
            return await self._finish(None, delivered=False)

        saved_state = claim.saved.get("state")
        state = TurnState.model_validate_json(saved_state) if saved_state else TurnState()
        writer = Writer(
            self._surface,
            incoming,
            saved=claim.saved.get("reply"),
            save=partial(self._inbox.save_reply, claim),
            sending=self.lease.sending,
            pacing=Pacing(self._services.store, self._surface.style, incoming.conversation, self._running),
        )
        if "outcome" in claim.saved and claim.attempts <= _MOST_DELIVERIES:
            outcome = Outcome.model_validate_json(claim.saved["outcome"])
        else:
            sitting = Sitting(
                self._services, incoming, state, await self._services.rules(incoming.conversation)
            )
            try:
                outcome = await self._answer(sitting, writer)
            except ApprovalNeeded as needed:
                await self._park(state, writer, needed.approval)
                return None
        return await self._finish(outcome, delivered=await writer.deliver(outcome_view(outcome)))

    async def _answer(self, sitting: Sitting, writer: Writer) -> Outcome:
        ref = sitting.incoming.ref
        draft = Draft(ref, sitting.state, writer.notify)
        if self.claim.attempts > MOST_ATTEMPTS:
            log.error("giving up on a message after %d tries", self.claim.attempts - 1)
            return await self._conclude(sitting, "failed", Answer(text=f"{_GAVE_UP} (Reference {ref})"))

        if not self._stopping:
            async with writer.drafting(draft.view):
                self._thinking = asyncio.create_task(self._think(sitting, draft, writer))
                try:
                    return await self._conclude(sitting, *await self._thinking)
                except asyncio.CancelledError:
                    if _being_cancelled():
                        raise

        if partial_text := draft.text.strip():
            sitting.state.notices.append("Stopped before the answer was complete.")
        return await self._conclude(sitting, "stopped", Answer(text=partial_text or "Stopped."))

    async def _think(self, sitting: Sitting, draft: Draft, writer: Writer) -> tuple[Status, Answer]:
        decisions = self.claim.decisions

        async def save() -> None:
            await self._inbox.save_state(self.claim, sitting.state.model_dump_json(exclude_defaults=True))

        async def work() -> tuple[Status, Answer]:
            await sitting.admit()
            writer.notify()  # only now, so that a refusal is one post and no more
            sitting.incoming = await self._surface.resolve_names(sitting.incoming)
            briefing = await brief(sitting, self._surface, self.claim.accepted_ms)
            self._summary_due = briefing.unsummarised >= SUMMARISE_AT
            turn = sitting.turn(save, writer.notify)
            turn.attachments, turn.decisions = briefing.attachments, decisions
            answer = await converse(Scope(turn), briefing.prompt, draft)
            answer.text = without_invented_links(answer.text, sitting.state, briefing.prompt.text)
            return "answered", answer

        async with self._apart_from_suspects():
            while True:
                try:
                    return await sitting.attempt(work())
                except ApprovalNeeded as needed:
                    if await sitting.was_erased(self.claim.accepted_ms):  # waiting would keep the text stored
                        return "stopped", Answer(text=_ERASED)
                    if self._decide is None:
                        raise
                    decisions[needed.approval.id] = await self._decide(needed.approval)

    @asynccontextmanager
    async def _apart_from_suspects(self) -> AsyncIterator[None]:
        """Turns that died together are retried together. Last tries run one by one, to spare the innocent."""
        if self.claim.attempts < MOST_ATTEMPTS:
            yield
            return
        await self._inbox.save_attempts(self.claim, MOST_ATTEMPTS - 1)  # dying while waiting is no try
        async with self._last_tries:
            await self._inbox.save_attempts(self.claim, MOST_ATTEMPTS)
            yield

    async def _conclude(self, sitting: Sitting, status: Status, answer: Answer) -> Outcome:
        """Memory is written before the answer is shown, so whoever has read it can rely on it."""
        state = sitting.state
        outcome = conclude(state, sitting.incoming.ref, status, answer)
        keepsakes = await sitting.keepsakes(self.claim.accepted_ms)
        if outcome.status != "refused" or outcome.steps:
            keepsakes.add_exchange(storable(outcome, state))
        await self._inbox.conclude(self.claim, outcome.model_dump_json(), keepsakes.arguments)
        await sitting.count(outcome)
        if self._summary_due and outcome.status == "answered":
            self._services.background.start(summarise(self._services, sitting.payer))
        return outcome

    async def _park(self, state: TurnState, writer: Writer, approval: Approval) -> None:
        seconds = self._services.settings.approval_seconds
        await self._inbox.save_state(self.claim, state.model_dump_json(exclude_defaults=True))
        await self._inbox.ask(self.claim, approval.id, seconds)  # before the buttons can be pressed
        await writer.deliver(approval_view(approval, seconds))
        self.letting_go = True
        self.leaves_work_due = await self._inbox.release(self.claim, parked=True)
        log.info("turn parked", extra={"tool": approval.tool})

    async def _finish(self, outcome: Outcome | None, *, delivered: bool) -> Outcome | None:
        self.letting_go = True
        self.leaves_work_due = await self._inbox.finish(self.claim)
        platform = self._surface.platform
        status = outcome.status if outcome and delivered else "undelivered"
        seconds = max(time.time() - self.claim.accepted_ms / 1000, 0)
        self._services.metrics.count_turn(platform, status, seconds)
        tokens = outcome.usage.tokens if outcome else 0
        log.info(
            "turn %s", status, extra={"platform": platform, "seconds": round(seconds, 3), "tokens": tokens}
        )
        return outcome


def _being_cancelled() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())
