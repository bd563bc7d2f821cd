"""What one model has turned out to refuse or require, learned from its errors."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from bot.model.faults import ProviderError

_ESSENTIAL = ("model", "messages", "input", "tools", "stream", "store")
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_OUTPUT_LIMITS = (*_OTHER_NAME, "max_output_tokens")
_REASONING_FIELDS = ("reasoning_content", "reasoning_details", "reasoning", "extra_content")
_TOO_LARGE = re.compile(r"too large|at most|less than|range|maximum|exceed|<=")
_UNWANTED = re.compile(r"unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected")
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(frozen=True)
class Dialect:
    limit_name: str = "max_tokens"
    output_ceiling: int | None = None
    refused: frozenset[str] = frozenset()
    refused_in_messages: frozenset[str] = frozenset()
    tools_need_reasoning_off: bool = False
    # These two come up when the transcript holds calls that another model made.
    calls_need_reasoning: bool = False
    calls_need_signatures: bool = False

    def apply(self, standard: dict[str, Any]) -> dict[str, Any]:
        body = dict(standard)
        if "max_tokens" in body:
            body[self.limit_name] = body.pop("max_tokens")
        if self.output_ceiling:
            body |= {name: min(body[name], self.output_ceiling) for name in _OUTPUT_LIMITS if name in body}
        if self.tools_need_reasoning_off and "tools" in body:
            body["reasoning_effort"] = "none"
        if "messages" in body:
            body["messages"] = [self._mend(m) if "tool_calls" in m else m for m in body["messages"]]
        return {name: value for name, value in body.items() if name not in self.refused}

    def _mend(self, message: dict[str, Any]) -> dict[str, Any]:
        message = {name: value for name, value in message.items() if name not in self.refused_in_messages}
        if self.calls_need_reasoning:
            message.setdefault("reasoning_content", "")
        if self.calls_need_signatures:
            message["tool_calls"] = [{"extra_content": _NO_SIGNATURE} | c for c in message["tool_calls"]]
        return message

    def after(self, error: ProviderError, sent: dict[str, Any]) -> Self:
        """The dialect to try next. It is the same one where the error teaches nothing."""
        wording = error.wording
        if error.fault not in ("rejected", "no_tools"):
            return self
        if "tools with reasoning_effort" in wording:
            return replace(self, tools_need_reasoning_off=True)
        if "reasoning_content" in wording and "passed back" in wording:
            return replace(self, calls_need_reasoning=True)
        if "thought_signature" in wording and "missing" in wording:
            return replace(self, calls_need_signatures=True)
        optional = [name for name in sent if name not in _ESSENTIAL]
        words = re.findall(r"\w+", f"{error.param} {wording}")
        if name := next((word for word in words if word in optional), None):
            return self._without(name, sent[name], wording)
        resent = {name for message in sent.get("messages", ()) for name in message}
        unwanted = resent.intersection(_REASONING_FIELDS, words) if _UNWANTED.search(wording) else set()
        return replace(self, refused_in_messages=self.refused_in_messages | unwanted)

    def _without(self, name: str, value: Any, wording: str) -> Self:
        if name in _OUTPUT_LIMITS and _TOO_LARGE.search(wording):
            lower = [n for n in map(int, re.findall(r"\b\d{3,7}\b", wording)) if 256 <= n < value]
            return replace(self, output_ceiling=max(lower)) if lower else self
        limit_name = _OTHER_NAME.get(name, self.limit_name)
        return replace(self, refused=self.refused | {name}, limit_name=limit_name)
