"""What one model has turned out to refuse or require, learned from its errors."""

import hashlib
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
_BAD_SCHEMA = re.compile(r"schema|parameters")
_TOOL_BY_NAME = re.compile(r"for (?:function|tool) ['\"`]?([\w-]+)")
# Gemini lists every fault, and the list is cut short, so only the first is read.
_TOOL_BY_INDEX = re.compile(r"(?:(?:tools\S{3,4})?function_?declarations|tools)[\[.](\d{1,4})")
_ROLE_ORDER = re.compile(r"after role|roles must alternate|expected last role")
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(frozen=True)
class Dialect:
    limit_name: str = "max_tokens"
    output_ceiling: int | None = None
    refused: frozenset[str] = frozenset()
    refused_in_messages: frozenset[str] = frozenset()
    tools_need_reasoning_off: bool = False
    # Whole, since channels can give one name to different tools.
    refused_tools: tuple[dict[str, Any], ...] = ()
    user_may_follow_tool: bool = True
    # These three come up when the transcript holds calls that another model made.
    calls_need_reasoning: bool = False
    calls_need_signatures: bool = False
    calls_need_short_ids: bool = False

    def apply(self, standard: dict[str, Any]) -> dict[str, Any]:
        body = dict(standard)
        if "max_tokens" in body:
            body[self.limit_name] = body.pop("max_tokens")
        if self.output_ceiling:
            body |= {name: min(body[name], self.output_ceiling) for name in _OUTPUT_LIMITS if name in body}
        if tools := [tool for tool in body.pop("tools", ()) if tool not in self.refused_tools]:
            body["tools"] = tools
        if self.tools_need_reasoning_off and "tools" in body:
            body["reasoning_effort"] = "none"
        if "messages" in body:
            body["messages"] = [self._mend(m) if "tool_calls" in m else m for m in body["messages"]]
            if self.calls_need_short_ids:
                body["messages"] = [_with_short_ids(message) for message in body["messages"]]
            if not self.user_may_follow_tool:
                body["messages"] = _folded_into_results(body["messages"])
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
        if _ROLE_ORDER.search(wording):  # a chat template's complaint can come as a 500
            return replace(self, user_may_follow_tool=False)
        if error.fault not in ("rejected", "no_tools"):
            return self
        if "tools with reasoning_effort" in wording:
            return replace(self, tools_need_reasoning_off=True)
        if "reasoning_content" in wording and "passed back" in wording:
            return replace(self, calls_need_reasoning=True)
        if "thought_signature" in wording and "missing" in wording:
            return replace(self, calls_need_signatures=True)
        if "tool call id" in wording and "length of 9" in wording:
            return replace(self, calls_need_short_ids=True)
        if tool := _blamed_tool(f"{error.param} {wording}", sent.get("tools", [])):
            return replace(self, refused_tools=(*self.refused_tools, tool))
        optional = [name for name in sent if name not in _ESSENTIAL]
        words = re.findall(r"\w+", f"{error.param} {wording}")
        if name := next((word for word in words if word in optional), None):
            return self._without(name, sent[name], wording)
        resent = {name for message in sent.get("messages", ()) for name in message}
        unwanted = resent.intersection(_REASONING_FIELDS, words) if _UNWANTED.search(wording) else set()
        return replace(self, refused_in_messages=self.refused_in_messages | unwanted)

    @property
    def refused_tool_names(self) -> list[str]:
        return [_name(tool) for tool in self.refused_tools]

    def _without(self, name: str, value: Any, wording: str) -> Self:
        if name in _OUTPUT_LIMITS and _TOO_LARGE.search(wording):
            lower = [n for n in map(int, re.findall(r"\b\d{3,7}\b", wording)) if 256 <= n < value]
            return replace(self, output_ceiling=max(lower)) if lower else self
        limit_name = _OTHER_NAME.get(name, self.limit_name)
        return replace(self, refused=self.refused | {name}, limit_name=limit_name)


def _name(tool: dict[str, Any]) -> str:
    return str(tool.get("function", tool)["name"])


def _blamed_tool(complaint: str, tools: list[dict[str, Any]]) -> dict[str, Any] | None:
    if not _BAD_SCHEMA.search(complaint):
        return None
    if named := _TOOL_BY_NAME.search(complaint):
        return next((tool for tool in tools if _name(tool).lower() == named[1]), None)
    numbered = _TOOL_BY_INDEX.search(complaint)
    return tools[int(numbered[1])] if numbered and int(numbered[1]) < len(tools) else None


def _with_short_ids(message: dict[str, Any]) -> dict[str, Any]:
    def short(call_id: str) -> str:
        return hashlib.blake2s(call_id.encode()).hexdigest()[:9]

    if "tool_call_id" in message:
        return message | {"tool_call_id": short(message["tool_call_id"])}
    if "tool_calls" in message:
        return message | {"tool_calls": [call | {"id": short(call["id"])} for call in message["tool_calls"]]}
    return message


def _folded_into_results(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What follows a tool's result is only ever a reminder of ours, so it can go at the result's end."""
    folded: list[dict[str, Any]] = []
    for message in messages:
        if message["role"] == "user" and folded and folded[-1]["role"] == "tool":
            folded[-1] = folded[-1] | {"content": f"{folded[-1]['content']}\n\n{message['content']}"}
        else:
            folded.append(message)
    return folded
