"""One model on an OpenAI-compatible server."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.messages import Usage
from bot.model.chat import ChatApi
from bot.model.dialect import Dialect
from bot.model.events import EventDecoder
from bot.model.faults import ProviderError
from bot.model.openai_client import HttpFailure, OpenAIClient
from bot.model.partial import PartialReply
from bot.model.pricing import Listing, TokenCounts
from bot.model.protocol import ModelError, ModelReply, ModelRequest, TextSink
from bot.model.responses import ResponsesApi
from bot.model.tokens import estimate_request

log = logging.getLogger(__name__)

_MAX_CORRECTIONS = 12  # and one for each tool, since any may be refused
# After the reply's end come only the token counts, and the close that frees the connection for reuse.
_TRAILER_SECONDS = 2.0
_THINKS_UNTAGGED = re.compile(r"\br1\b|qwq|thinking", re.IGNORECASE)


@dataclass
class RemoteModel:
    name: str
    listing: Listing
    guessed_window: int
    ask_server: Callable[[], Awaitable[Listing]] | None  # None once there is nothing to ask
    client: OpenAIClient
    api: type[ChatApi | ResponsesApi]
    origin: str  # marks the reasoning that this model wrote, which goes back to no other
    dialect: Dialect
    stall_seconds: float

    def __post_init__(self) -> None:
        self._starts_thinking = bool(_THINKS_UNTAGGED.search(self.name))

    @property
    def context_tokens(self) -> int:
        return self.listing.context_tokens or self.guessed_window

    @property
    def window_is_guess(self) -> bool:
        return self.listing.context_tokens is None

    async def complete_listing(self, *, last_try: bool = False) -> None:
        if ask := self.ask_server:
            self.ask_server = None if last_try else ask
            with suppress(ModelError):
                stated = await ask()
                self.listing, self.ask_server = self.listing | stated, None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if (tariff := self.listing.tariff) is None:
            return None
        # Some providers charge extra for writing a prompt to their cache.
        return max(tariff(TokenCounts(input_tokens, output_tokens, 0, n)) for n in (0, input_tokens))

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        reply = PartialReply(sink, starts_thinking=self._starts_thinking)
        try:
            await self._send_adapting(request, reply)
            message = reply.finish(request, self.origin)
        except ModelError as error:
            refused = isinstance(error, ProviderError) and not (reply.counts or reply.estimate_output())
            if reply.begun and not refused:
                error.usage = self._usage(request, reply)
            raise
        if reply.thinking.started_thinking or (message.content and not reply.hit_output_limit):
            self._starts_thinking = reply.thinking.started_thinking
        await self.complete_listing(last_try=True)  # the server may have been down when we started
        usage = self._usage(request, reply)
        return ModelReply(message, usage, reply.hit_output_limit, reply.notice, reply.first_token_at)

    async def _send_adapting(self, request: ModelRequest, reply: PartialReply) -> None:
        """Sends the request. If the server refuses a parameter, changes that and sends it again."""
        standard = self.api.body(request, self.origin) | {"model": self.name, "stream": True}
        sent_images = any(message.images for message in request.messages)
        dialect = self.dialect
        for corrections in range(_MAX_CORRECTIONS + len(request.tools) + 1):
            body = dialect.apply(standard)
            try:
                await self._exchange(request, body, reply)
            except HttpFailure as failure:
                error = ProviderError(failure.body, failure.status, failure.headers, sent_images=sent_images)
                self.listing |= Listing(error.window)
                dialect = dialect.after(error, body)
                if dialect.apply(standard) == body:
                    break
            else:
                if corrections:  # only what worked is remembered, so a misread error does no lasting harm
                    for name in dialect.refused_tool_names[len(self.dialect.refused_tools) :]:
                        log.warning(
                            "%s refuses the schema of the tool %s, so it is left out", self.name, name
                        )
                    self.dialect = dialect
                return
        raise error  # outside the handler, so that the unredacted body is not chained to it

    async def _exchange(self, request: ModelRequest, body: dict[str, Any], reply: PartialReply) -> None:
        try:
            async with (
                asyncio.timeout(self.stall_seconds) as deadline,
                self.client.stream(body) as chunks,
            ):
                reply.begun = True
                await self._read(chunks, reply, deadline)
        except TimeoutError:
            if not reply.whole:
                detail = f"nothing arrived for {self.stall_seconds:g} seconds"
                raise ModelError("unavailable", detail, usage=self._usage(request, reply)) from None
        except ModelError as error:
            if isinstance(error, ProviderError) or not reply.whole:
                raise

    async def _read(
        self, chunks: AsyncIterator[bytes], reply: PartialReply, deadline: asyncio.Timeout
    ) -> None:
        decoder, reader = EventDecoder(), self.api(reply)
        clock = asyncio.get_running_loop().time
        slack = self.stall_seconds / 20  # so that the timer is not moved for every token
        renew_at = 0.0
        async for chunk in chunks:
            # Keep-alive comments hold no event, so they do not count as progress.
            if events := decoder.feed(chunk):
                deliver(events, reader, reply)
                now = clock()
                if reply.whole:
                    deadline.reschedule(now + min(_TRAILER_SECONDS, self.stall_seconds))
                elif now >= renew_at:
                    renew_at = now + slack
                    deadline.reschedule(renew_at + self.stall_seconds)
        deliver(decoder.finish(), reader, reply)

    def _usage(self, request: ModelRequest, reply: PartialReply) -> Usage:
        counts = reply.counts or TokenCounts(
            estimate_request(request.messages, request.tools), reply.estimate_output()
        )
        cost = self.listing.tariff(counts) if self.listing.tariff else None
        return Usage(input_tokens=counts.input, output_tokens=counts.output, cost_usd=cost)


def deliver(events: list[Any], reader: ChatApi | ResponsesApi, reply: PartialReply) -> None:
    try:
        for event in events:
            reader.read(event)
    except (AttributeError, LookupError, TypeError):
        reply.whole = False
        raise ModelError("unavailable", "the reply is not in the API's format") from None
    reply.show()
