"""The Chat Completions API, as OpenAI and the many servers that imitate it speak it."""

import json
from typing import Any

from bot.messages import Message
from bot.model.events import DONE, is_json_object
from bot.model.faults import ProviderError
from bot.model.finish import read_finish
from bot.model.partial import PartialCall, PartialReply, expect_text, own_fields, resendable
from bot.model.pricing import TokenCounts
from bot.model.protocol import ModelError, ModelRequest


class ChatApi:
    """Writes one request and reads its reply."""

    def __init__(self, reply: PartialReply) -> None:
        self._reply = reply
        self._call_at: dict[int | None, PartialCall] = {}

    @staticmethod
    def body(request: ModelRequest, origin: str) -> dict[str, Any]:
        body = {
            "messages": [_encode(message, origin) for message in request.messages],
            "max_tokens": request.max_output_tokens,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        return body

    def read(self, event: Any) -> None:
        reply = self._reply
        if event is DONE:
            reply.whole = True
            return
        if isinstance(event, list):
            raise ProviderError(event)
        if usage := event.get("usage"):
            reply.counts = TokenCounts.reported(usage, "prompt_tokens", "completion_tokens") or reply.counts
        # OpenRouter follows a reply that ran out of room with an error that says the same.
        if (event.get("error") or event.get("object") == "error") and not reply.hit_output_limit:
            raise ProviderError(event)
        feedback = event.get("prompt_feedback") or event.get("promptFeedback") or {}
        if feedback.get("block_reason") or feedback.get("blockReason"):
            raise ModelError("filtered", "the provider blocked the prompt")
        if choices := event.get("choices"):
            choice = choices[0]
            if delta := choice.get("delta") or choice.get("message"):
                self._read_delta(delta)
            if reason := choice.get("finish_reason"):
                # OpenRouter may say "stop" where the provider behind it named a fault.
                read_finish(choice.get("native_finish_reason") or "")
                reply.end(reason)

    def _read_delta(self, delta: dict[str, Any]) -> None:
        reply = self._reply
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        if content:
            reply.add_text(content)
            if len(delta) == 1:
                return
        for name in ("reasoning_content", "reasoning"):
            if thought := delta.get(name):
                reply.add_reasoning(thought)
                reply.fields[name] = reply.fields.get(name, "") + thought
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(reply.fields.setdefault("reasoning_details", []), detail)
        if extra := delta.get("extra_content"):
            reply.fields["extra_content"] = extra
        for piece in delta.get("tool_calls") or ():
            self._read_call(piece)

    def _read_call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        call_id, name = str(piece.get("id") or ""), expect_text(function.get("name") or "")
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        index = piece.get("index")
        call = self._call_at.get(index)
        if call is None and not name and self._reply.calls and not (call_id and index is not None):
            call = self._reply.calls[-1]
        if call is None or _starts_another(call, call_id, name, arguments):
            call = self._call_at[index] = self._reply.add_call()
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments += arguments
        if extra := piece.get("extra_content"):
            call.fields["extra_content"] = extra


def _starts_another(call: PartialCall, call_id: str, name: str, arguments: str) -> bool:
    """Gemini gives parallel calls one index, or none; others repeat the id and name in every piece."""
    if not name or not call.name:
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return arguments.lstrip().startswith("{") and is_json_object(call.arguments)


def _merge_detail(details: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """A signature covers a whole block of reasoning, so the block's pieces are joined."""
    last = details[-1] if details else {}
    prose = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    if prose and all(last.get(key) == piece.get(key) for key in ("type", "index")):
        joined = (last.get(prose) or "") + (piece.get(prose) or "")
        last.update({key: value for key, value in piece.items() if value}, **{prose: joined})
    else:
        details.append(piece)


def _encode(message: Message, origin: str) -> dict[str, Any]:
    entry: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        entry["tool_call_id"] = message.tool_call_id
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        entry["content"] = [{"type": "text", "text": message.content}, *images] if message.content else images
    if message.tool_calls:
        entry |= own_fields(message, origin)
        entry["tool_calls"] = [
            {"id": call.id, "type": "function", "function": resendable(call), **own_fields(call, origin)}
            for call in message.tool_calls
        ]
    return entry
