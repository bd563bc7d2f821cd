"""One model on an OpenAI-compatible server."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Any

from bot.messages import Usage
from bot.model.chat import ChatApi
from bot.model.dialect import Dialect
from bot.model.draft import Draft
from bot.model.events import EventDecoder
from bot.model.faults import ProviderError
from bot.model.pricing import Listing, TokenCounts
from bot.model.protocol import ModelError, ModelReply, ModelRequest, TextSink
from bot.model.responses import ResponsesApi
from bot.model.tokens import estimate_request
from bot.model.transport import HttpFailure, Transport

_MOST_CORRECTIONS = 6
# After the reply's end come only the token counts, and the close that frees the connection for reuse.
_TRAILER_SECONDS = 2.0
_THINKS_UNTAGGED = re.compile(r"\br1\b|qwq|thinking", re.IGNORECASE)


class RemoteModel:
    def __init__(
        self,
        name: str,
        *,
        transport: Transport,
        api: type[ChatApi | ResponsesApi],
        origin: str,
        listing: Listing,
        dialect: Dialect,
        stall_seconds: float,
        extra_body: dict[str, Any],
    ) -> None:
        self.name = name
        self.context_tokens = listing.context_tokens
        self._tariff = listing.tariff
        self._transport = transport
        self._api = api
        self._origin = origin
        self._dialect = dialect
        self._stall_seconds = stall_seconds
        self._extra_body = extra_body
        self._starts_thinking = bool(_THINKS_UNTAGGED.search(name))

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self._tariff is None:
            return None
        # Some providers charge extra for writing a prompt to their cache.
        return max(self._tariff(TokenCounts(input_tokens, output_tokens, 0, n)) for n in (0, input_tokens))

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        draft = Draft(sink, starts_thinking=self._starts_thinking)
        try:
            await self._negotiate(request, draft)
            message = draft.finish(request, self._origin)
        except ModelError as error:
            refused = isinstance(error, ProviderError) and not (draft.counts or draft.estimate_output())
            if draft.begun and not refused:
                error.usage = self._usage(request, draft)
            raise
        if draft.thinking.started_thinking or (message.content and not draft.hit_output_limit):
            self._starts_thinking = draft.thinking.started_thinking
        return ModelReply(message, self._usage(request, draft), draft.hit_output_limit)

    async def _negotiate(self, request: ModelRequest, draft: Draft) -> None:
        """Sends the request, and again in other words while the server objects to a parameter."""
        standard = self._api.body(request, self._origin) | self._extra_body
        standard |= {"model": self.name, "stream": True}
        sent_images = any(message.images for message in request.messages)
        dialect = self._dialect
        for corrections in range(_MOST_CORRECTIONS + 1):
            body = dialect.apply(standard)
            try:
                await self._exchange(request, body, draft)
            except HttpFailure as failure:
                error = ProviderError(failure.body, failure.status, failure.headers, sent_images=sent_images)
                dialect = dialect.after(error, body)
                if dialect.apply(standard) == body:
                    break
            else:
                if corrections:  # only what worked is remembered, so a misread error does no lasting harm
                    self._dialect = dialect
                return
        raise error

    async def _exchange(self, request: ModelRequest, body: dict[str, Any], draft: Draft) -> None:
        try:
            async with (
                asyncio.timeout(self._stall_seconds) as deadline,
                self._transport.post(self._api.path, body) as chunks,
            ):
                draft.begun = True
                await self._read(chunks, draft, deadline)
        except TimeoutError:
            if not draft.whole:
                detail = f"nothing arrived for {self._stall_seconds:g} seconds"
                raise ModelError("unavailable", detail, usage=self._usage(request, draft)) from None
        except ModelError as error:
            if isinstance(error, ProviderError) or not draft.whole:
                raise

    async def _read(self, chunks: AsyncIterator[bytes], draft: Draft, deadline: asyncio.Timeout) -> None:
        decoder, reader = EventDecoder(), self._api(draft)
        clock = asyncio.get_running_loop().time
        slack = self._stall_seconds / 20  # spares moving a timer for every token
        renew_at = 0.0
        async for chunk in chunks:
            # Keep-alive comments hold no event, so they do not count as progress.
            if events := decoder.feed(chunk):
                deliver(events, reader, draft)
                now = clock()
                if draft.whole:
                    deadline.reschedule(now + min(_TRAILER_SECONDS, self._stall_seconds))
                elif now >= renew_at:
                    renew_at = now + slack
                    deadline.reschedule(renew_at + self._stall_seconds)
        deliver(decoder.finish(), reader, draft)

    def _usage(self, request: ModelRequest, draft: Draft) -> Usage:
        counts = draft.counts or TokenCounts(
            estimate_request(request.messages, request.tools), draft.estimate_output()
        )
        cost = self._tariff(counts) if self._tariff else None
        return Usage(input_tokens=counts.input, output_tokens=counts.output, cost_usd=cost)


def deliver(events: list[Any], reader: ChatApi | ResponsesApi, draft: Draft) -> None:
    try:
        for event in events:
            reader.read(event)
    except (AttributeError, LookupError, TypeError):
        draft.whole = False
        raise ModelError("unavailable", "the reply is not in the API's format") from None
    draft.show()
