"""A reply as it arrives, in no provider's format."""

import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from bot.messages import Message, ToolCall
from bot.model.events import is_json_object
from bot.model.finish import read_finish
from bot.model.pricing import TokenCounts
from bot.model.protocol import ModelError, ModelRequest, TextSink
from bot.model.text_calls import CallGuard, recover_calls, tool_meant
from bot.model.thinking import ThinkFilter
from bot.model.tokens import estimate_tokens

_CALLS_PER_REPLY = 1000
# What is left of gpt-oss's channels when a server takes their markers out.
_BARE_ANALYSIS = re.compile(r"\Aanalysis.*?assistantfinal", re.DOTALL)
_ODD_FINISH = (
    "The model's provider ended this answer for a reason that I don't know, so it may be incomplete."
)


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    fields: dict[str, Any] = field(default_factory=dict)


class PartialReply:
    """An API's reader fills this in; `show` and `finish` pass the answer on."""

    def __init__(self, sink: TextSink, *, starts_thinking: bool) -> None:
        self.calls: list[PartialCall] = []
        self.fields: dict[str, Any] = {}  # what the provider wants back with the calls
        self.counts: TokenCounts | None = None
        self.begun = False  # the server took the request on
        self.whole = False  # the provider said that the reply is over
        self.hit_output_limit = False
        self.notice = ""
        self.thinking = ThinkFilter(starts_thinking=starts_thinking)
        self.first_token_at: float | None = None
        self._sink = sink
        self._guard = CallGuard()
        self._written: list[str] = []
        self._unfiltered: list[str] = []
        self._answer: list[str] = []
        self._shown: list[str] = []

    def add_text(self, text: str) -> None:
        self._unfiltered.append(expect_text(text))
        self._written.append(text)

    def add_reasoning(self, text: str) -> None:
        self._written.append(expect_text(text))
        self.thinking.expect_plain_text()

    def add_call(self) -> PartialCall:
        if len(self.calls) >= _CALLS_PER_REPLY:
            raise ModelError("rejected", f"the reply holds over {_CALLS_PER_REPLY} tool calls")
        self.calls.append(PartialCall())
        return self.calls[-1]

    def end(self, reason: str) -> None:
        self.whole = False  # stays so if the reason is a fault
        finish = read_finish(reason)
        self.whole = True
        self.hit_output_limit |= finish == "cut_short"
        if finish == "unknown":
            self.notice = _ODD_FINISH

    def estimate_output(self) -> int:
        return estimate_tokens("".join(self._written + [call.name + call.arguments for call in self.calls]))

    def show(self) -> None:
        if self.first_token_at is None and (self.calls or any(self._written)):
            self.first_token_at = time.monotonic()
        if not self._unfiltered:
            return
        text = self.thinking.feed("".join(self._unfiltered))
        self._unfiltered.clear()
        if self.thinking.retracted:
            self.thinking.retracted = False
            self._answer.clear()
            self._guard = CallGuard()
            self._withdraw()
        if text := text if self._answer else text.lstrip():
            self._answer.append(text)
            if visible := self._guard.feed(text):
                self._shown.append(visible)
                self._sink.add(visible)

    def finish(self, request: ModelRequest, origin: str) -> Message:
        if not self.whole:
            raise ModelError("unavailable", "the stream ended before the reply did")
        self.show()
        cut_short = self.hit_output_limit
        text = "".join(self._answer) + self.thinking.finish(cut_short=cut_short)
        text = _BARE_ANALYSIS.sub("", text).lstrip()
        tools = {tool.name: tool for tool in request.tools}
        text, written = recover_calls(text, tools, cut_short=cut_short, bare=not request.json_is_text)
        calls = [
            call for call in self.calls if call.name and (not cut_short or is_json_object(call.arguments))
        ] or [PartialCall(name=name, arguments=arguments) for name, arguments in written]
        if not (text or calls or cut_short):
            raise ModelError("unavailable", "the reply is empty")
        self._show_exactly(text)
        return Message(
            role="assistant",
            content=text,
            tool_calls=_settle(calls, request, origin),
            provider_fields=_seal(self.fields, origin) if calls else {},
        )

    def _show_exactly(self, text: str) -> None:
        if not text.startswith("".join(self._shown).rstrip()):
            self._withdraw()
        if rest := text[sum(map(len, self._shown)) :]:
            self._sink.add(rest)

    def _withdraw(self) -> None:
        if self._shown:
            self._shown.clear()
            self._sink.reset()


def expect_text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def _settle(calls: list[PartialCall], request: ModelRequest, origin: str) -> tuple[ToolCall, ...]:
    taken = {"", *(call.id for message in request.messages for call in message.tool_calls)}
    settled = []
    for call in calls:
        # Nine letters and digits is the only form that Mistral takes.
        call_id = secrets.token_hex(5)[:9] if call.id in taken else call.id
        taken.add(call_id)
        fields = _seal(call.fields, origin)
        arguments = call.arguments.strip() or "{}"
        name = tool_meant(call.name, [tool.name for tool in request.tools]) or call.name
        settled.append(ToolCall(id=call_id, name=name, arguments=arguments, provider_fields=fields))
    return tuple(settled)


def _seal(fields: dict[str, Any], origin: str) -> dict[str, Any]:
    return {"origin": origin, "fields": fields} if fields else {}


def own_fields(record: Message | ToolCall, origin: str) -> dict[str, Any]:
    """One model's signatures and reasoning mean nothing to another, which may refuse them."""
    sealed = record.provider_fields
    return dict(sealed["fields"]) if sealed.get("origin") == origin else {}


def resendable(call: ToolCall) -> dict[str, str]:
    """Servers refuse a transcript with a bad name or broken arguments, even where the model wrote them."""
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", call.name)[:64]
    return {"name": name, "arguments": call.arguments if is_json_object(call.arguments) else "{}"}
