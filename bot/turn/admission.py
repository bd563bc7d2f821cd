"""Whether a turn may begin: the mute, the pause, the asker's rate and the budgets."""

from dataclasses import dataclass

from bot.channel.rules import TERMINAL, Rules
from bot.common.errors import Refused
from bot.common.wording import count, duration
from bot.messages import Incoming
from bot.store.budgets import Budget
from bot.store.ledger import Payer
from bot.store.store import Store


def refuse_if_paused(rules: Rules) -> None:
    if paused := rules.find("paused"):
        lifts = [] if paused.workspace else ["`resume`"]
        lifts += ["`resume --workspace`"] if "paused" in rules.stored.workspace else []
        raise Refused(f"I'm paused here (by {paused.setting.by}). An admin can use {' and '.join(lifts)}.")


def out_of(budget: Budget) -> Refused:
    return Refused(f"The budget of {budget.describe()} has run out. It {budget.resets()}.")


@dataclass(frozen=True)
class Admission:
    store: Store
    incoming: Incoming
    rules: Rules

    async def is_muted(self) -> bool:
        if not (self.rules.listen == "questions" if self.incoming.overheard else self.rules.follow):
            return True
        return await self.store.inbox.is_muted(self.incoming.conversation)

    async def count_against_rate(self, *, is_question: bool) -> None:
        """Raises Refused. Messages with no mention have a second tally, which `refund` leaves as it is."""
        if self.incoming.scheduled:  # schedules have limits of their own
            return
        questions, seconds = self.rules.rate
        for tally in ("",) if self.incoming.addressed else ("|unaddressed", ""):
            if wait := await self.store.ledger.admit(
                self._payer, self.incoming.ref, questions, seconds, workspace=self._everywhere, tally=tally
            ):
                if is_question and not await self._should_tell():
                    raise Refused("")
                limit = f"{count(questions, 'question')} in {duration(seconds)}"
                raise Refused(f"You have reached the limit of {limit}. Try again in {duration(wait)}.")

    async def refund(self) -> None:
        """So that chatter does not use up a person's questions."""
        _, seconds = self.rules.rate
        await self.store.ledger.refund(self._payer, self.incoming.ref, seconds, workspace=self._everywhere)

    async def refuse_if_spent(self) -> None:
        """Each model call is checked too. This lets the refusal come before any draft."""
        for budget in self.rules.budgets:
            if await self.store.ledger.spent(self._payer, budget) >= budget.amount:
                raise out_of(budget)

    async def _should_tell(self) -> bool:
        """A notice for each message of a flood would double the flood."""
        if self.incoming.conversation.platform == TERMINAL:
            return True
        return self.incoming.addressed and await self.store.first_notice(self.incoming)

    @property
    def _payer(self) -> Payer:
        return Payer(self.incoming.conversation, self.incoming.author)

    @property
    def _everywhere(self) -> bool:
        found = self.rules.find("config:rate")  # a channel's own limit counts only that channel's questions
        return found is None or found.workspace
