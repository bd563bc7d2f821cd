"""Embeddings from an OpenAI-compatible server. They are optional, so callers carry on after a failure."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, FiniteFloat, ValidationError

from bot.common.redaction import register_secret
from bot.common.retry import Retry
from bot.config import Settings
from bot.messages import Usage
from bot.model.client import OPENAI_URL
from bot.model.metering import Account
from bot.model.pricing import Tariff, TokenCounts, look_up
from bot.model.protocol import ModelError
from bot.model.tokens import estimate_tokens
from bot.telemetry.timeline import timed

if TYPE_CHECKING:
    from bot.model.openai_client import OpenAIClient

Embed = Callable[[Sequence[str]], Awaitable[list[list[float]]]]  # raises ModelError, or Refused by a budget

_CALL_SECONDS = 60
_RETRY = Retry(first=0.5, tries=3)


class _Embedding(BaseModel, defer_build=True):
    index: int = 0
    embedding: list[FiniteFloat]


class _Reply(BaseModel, defer_build=True):
    data: list[_Embedding]
    usage: dict[str, object] | None = None


class Embedder:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._base_url = settings.embedding_base_url or settings.openai_base_url or OPENAI_URL
        key = settings.embedding_api_key or settings.openai_api_key
        self._api_key = key.get_secret_value().strip() if key else ""
        self._client: OpenAIClient | None = None
        self._tariff: Tariff | None = None
        self._loading = asyncio.Lock()
        register_secret(self._api_key)

    async def embed(self, texts: Sequence[str], account: Account | None = None) -> list[list[float]]:
        async with self._loading:
            client = self._client or await asyncio.to_thread(self._load)
        return await _RETRY.call(
            lambda: self._metered(client, texts, account),
            lambda error: isinstance(error, ModelError) and error.fault == "unavailable",
        )

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def _metered(
        self, client: "OpenAIClient", texts: Sequence[str], account: Account | None
    ) -> list[list[float]]:
        estimate = sum(map(estimate_tokens, texts))
        hold_id = secrets.token_hex(8) if account and account.has_budget else ""
        usage, renewing = Usage(), None
        if account and hold_id:
            await account.reserve(hold_id, self._usage(estimate))
            renewing = asyncio.create_task(account.renew(hold_id))
        try:
            with timed("embeddings", self.name) as span:
                body = await client.embed(self.name, texts, _CALL_SECONDS)
                reply = await asyncio.to_thread(_parse, body, len(texts))
                counts = TokenCounts.reported(reply.usage or {}, "prompt_tokens", "completion_tokens")
                span.usage = usage = self._usage(counts.input if counts else estimate)
            return [row.embedding for row in sorted(reply.data, key=lambda row: row.index)]
        except asyncio.CancelledError:
            usage = self._usage(estimate)
            raise
        finally:
            if renewing:
                renewing.cancel()
            if account:
                await account.settle(hold_id, usage)

    def _usage(self, tokens: int) -> Usage:
        return Usage(
            input_tokens=tokens, cost_usd=self._tariff(TokenCounts(tokens, 0)) if self._tariff else None
        )

    def _load(self) -> "OpenAIClient":
        from bot.model.openai_client import OpenAIClient

        self._tariff = look_up(self._base_url, self.name).tariff
        self._client = OpenAIClient(self._base_url, self._api_key, "chat")
        return self._client


def _parse(body: bytes, count: int) -> _Reply:
    try:
        reply = _Reply.model_validate_json(body)
    except ValidationError:
        raise ModelError("rejected", "the reply holds no embeddings") from None
    lengths = {len(row.embedding) for row in reply.data}
    if len(reply.data) != count or len(lengths) != 1 or 0 in lengths:
        raise ModelError("rejected", "the reply does not hold one embedding for each text")
    return reply
