"""Retries passing faults, and turns to a fallback model when the first one cannot answer."""

import asyncio
import logging
import random
from collections.abc import Sequence
from dataclasses import replace

from bot.messages import Usage
from bot.model.protocol import Model, ModelError, ModelReply, ModelRequest, TextSink

log = logging.getLogger(__name__)

_CALLER_CAN_MEND = ("overflow", "no_images")


class ResilientModel:
    """The usage on a reply or an error is that of all attempts together.

    `backoff` has the pause before each retry. No retry starts later than `patience_seconds` after
    a model's first failure.
    """

    def __init__(
        self,
        primary: Model,
        fallback: Model | None = None,
        *,
        backoff: Sequence[float] = (0.25, 1, 4),
        patience_seconds: float = 60,
    ) -> None:
        self._primary = primary
        self._fallback = fallback
        self._backoff = backoff
        self._patience_seconds = patience_seconds

    @property
    def name(self) -> str:
        return self._primary.name

    @property
    def context_tokens(self) -> int:
        return self._primary.context_tokens

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        first = self._primary.cost(input_tokens, output_tokens)
        if first is None or self._fallback is None:
            return first
        return max(first, self._fallback.cost(input_tokens, output_tokens) or 0)

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        wasted: list[Usage] = []
        try:
            reply = await self._ask_either(request, sink, wasted)
        except ModelError as error:
            error.usage = sum(wasted, Usage())
            raise
        return replace(reply, usage=sum(wasted, reply.usage)) if wasted else reply

    async def _ask_either(self, request: ModelRequest, sink: TextSink, wasted: list[Usage]) -> ModelReply:
        try:
            return await self._ask(self._primary, request, sink, wasted)
        except ModelError as error:
            if self._fallback is None or error.fault in _CALLER_CAN_MEND:
                raise
            log.warning("%s failed, so %s takes over: %s", self.name, self._fallback.name, error.for_log(log))
        return await self._ask(self._fallback, request, sink, wasted)

    async def _ask(
        self, model: Model, request: ModelRequest, sink: TextSink, wasted: list[Usage]
    ) -> ModelReply:
        clock = asyncio.get_running_loop().time
        pauses = iter(self._backoff)
        give_up_at = None
        while True:
            try:
                return await model.complete(request, sink)
            except ModelError as error:
                wasted.append(error.usage)
                sink.reset()
                pause = next(pauses, None)
                if error.fault != "unavailable" or pause is None:
                    raise
                # Jitter keeps turns that failed together from coming back together.
                pause = (error.retry_after or 0) + pause * random.uniform(0.75, 1.25)
                # Counted from the first failure, so that one long stall still earns a second try.
                give_up_at = give_up_at or clock() + self._patience_seconds
                if clock() + pause > give_up_at:
                    raise
                log.warning("%s failed; trying again in %.2f s: %s", model.name, pause, error.for_log(log))
            await asyncio.sleep(pause)
