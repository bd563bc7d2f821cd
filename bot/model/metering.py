"""Reserves the most that a call can cost before it starts, and charges what it did cost afterwards."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import Protocol

from bot.messages import Usage
from bot.model.protocol import ModelError, ModelReply, ModelRequest, ModelWrapper, TextSink
from bot.model.tokens import estimate_request, estimate_tokens

_REASONING_TOKENS_A_SECOND = 100  # a stopped call reports no usage, and reasoning is billed unseen


class Account(Protocol):
    """Whoever pays for the calls."""

    @property
    def has_budget(self) -> bool: ...

    async def reserve(self, hold_id: str, most: Usage) -> None:
        """Raises Refused if the budget cannot cover the call."""

    async def renew(self, hold_id: str) -> None:
        """Keeps the hold from expiring, until cancelled."""

    async def settle(self, hold_id: str, usage: Usage) -> None:
        """`hold_id` is empty if nothing was reserved."""


@dataclass
class MeteredModel(ModelWrapper):
    account: Account

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        hold_id = secrets.token_hex(8) if self.account.has_budget else ""
        usage, recorder, renewing = Usage(), _RecordingSink(sink), None
        if hold_id:
            await self.account.reserve(hold_id, self._estimate(request, request.max_output_tokens))
            renewing = asyncio.create_task(self.account.renew(hold_id))
        began = time.monotonic()
        try:
            reply = await self.model.complete(request, recorder)
            usage = reply.usage
            return reply
        except ModelError as error:
            usage = error.usage
            raise
        except asyncio.CancelledError:
            unseen = round((time.monotonic() - began) * _REASONING_TOKENS_A_SECOND)
            output = max(estimate_tokens("".join(recorder.pieces)), unseen)
            usage = self._estimate(request, min(output, request.max_output_tokens))
            raise
        finally:
            if renewing:
                renewing.cancel()
            await self.account.settle(hold_id, usage)

    def _estimate(self, request: ModelRequest, output: int) -> Usage:
        tokens = estimate_request(request.messages, request.tools)
        return Usage(input_tokens=tokens, output_tokens=output, cost_usd=self.cost(tokens, output))


class _RecordingSink:
    """Passes text on, and keeps it for estimating what a stopped call cost."""

    def __init__(self, sink: TextSink) -> None:
        self.pieces: list[str] = []
        self._sink = sink

    def add(self, text: str) -> None:
        self.pieces.append(text)
        self._sink.add(text)

    def reset(self) -> None:
        self._sink.reset()
