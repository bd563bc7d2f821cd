"""A channel's model, with every call charged to the ledger and held to the budgets."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.channel.rules import Rules
from bot.common.errors import Refused
from bot.common.retry import Retry
from bot.common.tasks import being_cancelled
from bot.messages import Usage
from bot.model.embeddings import Embed
from bot.model.metering import MeteredModel
from bot.model.protocol import Model
from bot.model.retry import FallbackModel, RetryingModel
from bot.model.tracing import TracingModel
from bot.store.ledger import Payer
from bot.telemetry.timeline import timed
from bot.turn.admission import out_of, refuse_if_paused
from bot.turn.services import Services

_WAIT_FOR_HOLDS = Retry(first=0.02, longest=0.5, seconds=120)
_NOTICEABLE_MS = 100


async def metered_model(
    services: Services, rules: Rules, payer: Payer, on_usage: Callable[[Usage], None] = lambda _: None
) -> Model:
    """The channel's model, with retries and the fallback. Each try is metered and timed by itself."""
    refuse_if_paused(rules)
    account = _LedgerAccount(services, rules, payer, on_usage)
    with timed("stage", "load model", shortest_ms=_NOTICEABLE_MS):
        first, fallback = await services.models.get(rules.model), await services.models.fallback()

    def wrapped(model: Model) -> Model:
        return RetryingModel(MeteredModel(TracingModel(model), account))

    return FallbackModel(wrapped(first), wrapped(fallback)) if fallback else wrapped(first)


def metered_embed(
    services: Services, rules: Rules, payer: Payer, on_usage: Callable[[Usage], None] = lambda _: None
) -> Embed | None:
    account = _LedgerAccount(services, rules, payer, on_usage)
    return partial(services.embedder.embed, account=account) if services.embedder else None


class _BudgetHeld(Refused):
    """Calls under way have reserved what is left, and may not use it all."""


@dataclass(frozen=True)
class _LedgerAccount:
    services: Services
    rules: Rules
    payer: Payer
    on_usage: Callable[[Usage], None]

    @property
    def has_budget(self) -> bool:
        return bool(self.rules.budgets)

    async def reserve(self, hold_id: str, most: Usage) -> None:
        ledger, lease = self.services.store.ledger, self.services.settings.lease_seconds
        rules, obstacle = self.rules, None

        async def attempt() -> None:
            nonlocal rules, obstacle
            if obstacle:  # an admin may have acted during the wait
                rules = await self.services.rules(self.payer.where, rules)
                refuse_if_paused(rules)
            if obstacle := await ledger.reserve(self.payer, hold_id, most, rules.budgets, lease):
                budget = obstacle.budget
                if obstacle.reason == "spent":
                    raise out_of(budget)
                raise _BudgetHeld(
                    f"Answers under way hold the rest of the budget of {budget.describe()}. "
                    f"Ask again when they are done. It {budget.resets()}."
                )

        try:
            with timed("stage", "budget", shortest_ms=_NOTICEABLE_MS):
                await _WAIT_FOR_HOLDS.call(attempt, lambda error: isinstance(error, _BudgetHeld))
        except asyncio.CancelledError:
            await self.settle(hold_id, Usage())  # the hold may have been taken just now
            raise

    async def renew(self, hold_id: str) -> None:
        lease = self.services.settings.lease_seconds
        while True:
            await asyncio.sleep(lease / 4)
            await self.services.store.ledger.extend(self.payer, hold_id, lease)

    async def settle(self, hold_id: str, usage: Usage) -> None:
        self.on_usage(usage)
        self.services.metrics.count_usage(usage)
        if hold_id or usage.tokens:
            # In the background, so that it is counted even when the turn is being cancelled.
            settling = self.services.background.start(
                self.services.store.ledger.settle(self.payer, hold_id, usage)
            )
            if not being_cancelled():
                await asyncio.shield(settling)
