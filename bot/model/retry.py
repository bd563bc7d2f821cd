"""What happens when a model fails: it is tried again, and then another takes over."""

import logging
from dataclasses import dataclass, replace

from bot.common.retry import Retry
from bot.model.protocol import Model, ModelError, ModelReply, ModelRequest, ModelWrapper, TextSink
from bot.model.tokens import estimate_request, output_limit

log = logging.getLogger(__name__)


class _Backoff(Retry):
    def pause(self, failures: int, retry_after: float | None = None) -> float:
        # Providers ask for as little as 20 ms, which alone would use up every try at once.
        return (retry_after or 0) + super().pause(failures)


_RETRY = _Backoff(first=0.25, factor=4, tries=4, seconds=60)


@dataclass
class RetryingModel(ModelWrapper):
    retry: Retry = _RETRY

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        async def attempt() -> ModelReply:
            try:
                return await self.model.complete(request, sink)
            except ModelError as error:
                sink.reset()
                if _is_passing(error):  # logged here, since Retry would quote the provider's words
                    log.warning("%s failed: %s", self.name, error.for_log(log))
                raise

        return await self.retry.call(attempt, _is_passing)


def _is_passing(error: Exception) -> bool:
    return isinstance(error, ModelError) and error.fault == "unavailable"


@dataclass
class FallbackModel(ModelWrapper):
    fallback: Model

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        first = self.model.cost(input_tokens, output_tokens)
        return None if first is None else max(first, self.fallback.cost(input_tokens, output_tokens) or 0)

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        try:
            return await self.model.complete(request, sink)
        except ModelError as error:
            if error.fault in ("overflow", "no_images"):  # the caller retries these with a smaller request
                raise
            log.warning("%s failed, so %s takes over: %s", self.name, self.fallback.name, error.for_log(log))
        sink.reset()
        # The request was sized for the first model, and some servers drop the excess without a word.
        tokens = estimate_request(request.messages, request.tools)
        if tokens > self.fallback.context_tokens and not self.fallback.window_is_guess:
            raise ModelError("overflow", f"too long for the window of {self.fallback.name}")
        output = output_limit(self.fallback, tokens, request.max_output_tokens)
        return await self.fallback.complete(replace(request, max_output_tokens=output), sink)
