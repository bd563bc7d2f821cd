"""Puts each try of a model call on the turn's timeline."""

import time

from bot.model.protocol import ModelError, ModelReply, ModelRequest, ModelWrapper, TextSink
from bot.telemetry.timeline import timed


class TracingModel(ModelWrapper):
    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        with timed("model", self.name) as span:
            span.input, began = request.messages, time.monotonic()
            try:
                reply = await self.model.complete(request, sink)
            except ModelError as error:
                span.error, span.usage = error.fault, error.usage
                raise
            span.output, span.usage = reply.message, reply.usage
            calls = "tool_call" if reply.message.tool_calls else "stop"
            span.finish_reason = "length" if reply.hit_output_limit else calls
            if reply.first_token_at is not None:
                span.first_token_ms = int((reply.first_token_at - began) * 1000)
            return reply
