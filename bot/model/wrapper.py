"""The base of a Model that adds one concern to another Model."""

from dataclasses import dataclass

from bot.model.protocol import Model, ModelReply, ModelRequest, TextSink


@dataclass
class ModelWrapper:
    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.model.cost(input_tokens, output_tokens)

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        return await self.model.complete(request, sink)
