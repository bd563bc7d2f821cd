"""What the agent loop needs from a language model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from bot.messages import Message, ToolSchema, Usage


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    max_output_tokens: int
    json_is_text: bool = False  # the asker wants to see a call, so one written as plain JSON is not run


@dataclass(frozen=True)
class ModelReply:
    message: Message
    usage: Usage  # estimated where the provider reports none
    hit_output_limit: bool = False  # the text is cut short; calls that were cut are left out
    notice: str = ""  # for the asker, beneath the text
    first_token_at: float | None = None  # of text, reasoning or a call, by time.monotonic()


class TextSink(Protocol):
    """Receives the answer as it streams. Reasoning never reaches it."""

    def add(self, text: str) -> None: ...

    def reset(self) -> None:
        """What was added so far is not the answer after all."""


class Unseen:
    """A sink for text that nobody is watching."""

    def add(self, text: str) -> None:
        pass

    def reset(self) -> None:
        pass


ModelFault = Literal[
    "unavailable",  # worth another try: no connection, 429, 5xx, a stalled, cut or empty stream
    "quota",  # out of credit
    "overflow",  # the prompt is larger than the context window
    "auth",
    "forbidden",  # the key is good, but not for this model or from this place
    "filtered",  # by the provider's moderation
    "garbled",  # the model keeps writing calls that cannot be read
    "unknown_model",
    "no_tools",  # the model or server cannot call tools
    "no_images",
    "rejected",  # any other refusal of the request
]


class ModelError(Exception):
    """The message is for the operator. `usage` is what the failed call may still have cost."""

    def __init__(
        self, fault: ModelFault, detail: str, *, retry_after: float | None = None, usage: Usage | None = None
    ) -> None:
        super().__init__(f"{fault}: {detail}")
        self.fault = fault
        self.unquoted = str(self)  # without a provider's words, which may quote what somebody wrote
        self.retry_after = retry_after
        self.usage = usage or Usage()

    def for_log(self, log: logging.Logger) -> str:
        return str(self) if log.isEnabledFor(logging.DEBUG) else self.unquoted


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    @property
    def window_is_guess(self) -> bool: ...

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """The most that so many tokens can cost, in dollars, or None where the price is unknown."""

    async def complete(self, request: ModelRequest, sink: TextSink) -> ModelReply:
        """Raises ModelError. Cancelling closes the stream."""


@dataclass
class ModelWrapper:
    """The base of a Model that adds one concern to another Model."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    @property
    def window_is_guess(self) -> bool:
        return self.model.window_is_guess

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.model.cost(input_tokens, output_tokens)
