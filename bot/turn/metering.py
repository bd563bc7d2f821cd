"""Every model call passes through here: reserved against the budgets before, and settled after."""

import asyncio
import random
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.channel.rules import Rules
from bot.common.errors import Refused
from bot.messages import Usage
from bot.model.protocol import Model, ModelError, ModelReply, ModelRequest, TextSink
from bot.model.retry import ResilientModel
from bot.model.tokens import estimate_request, estimate_tokens
from bot.store.ledger import Payer
from bot.turn.services import Services

_LONGEST_WAIT = 120.0  # for calls under way to settle
_REASONING_TOKENS_A_SECOND = 100  # a stopped call reports no usage, and reasoning is billed unseen


async def metered_model(
    services: Services, rules: Rules, payer: Payer, on_usage: Callable[[Usage], None] = lambda _: None
) -> Model:
    """The channel's model, with retries and the fallback. Each try is metered by itself."""
    refuse_if_paused(rules)

    def metered(model: Model) -> Model:
        return _Metered(model, services, rules, payer, on_usage)

    fallback = await services.models.fallback()
    return ResilientModel(metered(await services.models.get(rules.model)), fallback and metered(fallback))


def refuse_if_paused(rules: Rules) -> None:
    if paused := rules.find("paused"):
        raise Refused(f"I'm paused here (by {paused.setting.by}). An admin can use `resume`.")


class _Tally:
    """Passes text on, and keeps it for estimating what a stopped call cost."""

    def __init__(self, sink: TextSink) -> None:
        self.pieces: list[str] = []
        self._sink = sink

    def add(self, text: str) -> None:
        self.pieces.append(text)
        self._sink.add(text)

    def reset(self) -> None:
        self._sink.reset()


@dataclass(frozen=True)
class _Metered:
    model: Model
    services: Services
    rules: Rules
    payer: Payer
    on_usage: Callable[[Usage], None]

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.model.cost(input_tokens, output_tokens)

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        hold_id = secrets.token_hex(8) if self.rules.budgets else ""
        usage, tally, renewing = Usage(), _Tally(sink), None
        if hold_id:
            await self._reserve(hold_id, self._estimate(request, request.max_output_tokens))
            renewing = asyncio.create_task(self._renew(hold_id))
        began = time.monotonic()
        try:
            reply = await self.model.complete(request, tally)
            usage = reply.usage
            return reply
        except ModelError as error:
            usage = error.usage
            raise
        except asyncio.CancelledError:
            unseen = round((time.monotonic() - began) * _REASONING_TOKENS_A_SECOND)
            output = max(estimate_tokens("".join(tally.pieces)), unseen)
            usage = self._estimate(request, min(output, request.max_output_tokens))
            raise
        finally:
            if renewing:
                renewing.cancel()
            await self._settle(hold_id, usage)

    async def _reserve(self, hold_id: str, most: Usage) -> None:
        ledger, lease = self.services.store.ledger, self.services.settings.lease_seconds
        rules, give_up, pause = self.rules, time.monotonic() + _LONGEST_WAIT, 0.02
        try:
            while obstacle := await ledger.reserve(self.payer, hold_id, most, rules.budgets, lease):
                budget = obstacle.budget
                if obstacle.reason == "spent":
                    raise Refused(f"The budget of {budget.describe()} has run out. It {budget.resets()}.")
                if time.monotonic() > give_up:
                    raise Refused(
                        f"Answers under way hold the rest of the budget of {budget.describe()}. "
                        f"Ask again when they are done. It {budget.resets()}."
                    )
                await asyncio.sleep(pause * random.uniform(0.5, 1.5))
                pause = min(pause * 2, 0.5)
                rules = await self.services.rules(self.payer.where, rules)
                refuse_if_paused(rules)
        except asyncio.CancelledError:
            await self._settle(hold_id, Usage())  # the hold may have been taken just now
            raise

    async def _renew(self, hold_id: str) -> None:
        lease = self.services.settings.lease_seconds
        while True:
            await asyncio.sleep(lease / 4)
            await self.services.store.ledger.extend(self.payer, hold_id, lease)

    async def _settle(self, hold_id: str, usage: Usage) -> None:
        self.on_usage(usage)
        self.services.metrics.count_usage(usage)
        if hold_id or usage.tokens:
            # In the background, so that it is counted even when the turn is being cancelled.
            settling = self.services.background.start(
                self.services.store.ledger.settle(self.payer, hold_id, usage)
            )
            task = asyncio.current_task()
            if not (task and task.cancelling()):
                await asyncio.shield(settling)

    def _estimate(self, request: ModelRequest, output: int) -> Usage:
        tokens = estimate_request(request.messages, request.tools)
        return Usage(input_tokens=tokens, output_tokens=output, cost_usd=self.model.cost(tokens, output))
