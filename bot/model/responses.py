"""The Responses API, used without server-side storage: every request carries the whole transcript."""

from typing import Any

from bot.messages import Message
from bot.model.events import DONE
from bot.model.faults import ProviderError
from bot.model.finish import read_finish
from bot.model.partial import PartialReply, expect_text, own_fields, resendable
from bot.model.pricing import TokenCounts
from bot.model.protocol import ModelRequest

_LEAST_OUTPUT_TOKENS = 16  # the API refuses less
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_REASONING = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesApi:
    """Writes one request and reads its reply."""

    def __init__(self, reply: PartialReply) -> None:
        self._reply = reply
        self._items: list[dict[str, Any]] = []
        self._streamed_text = False

    @staticmethod
    def body(request: ModelRequest, origin: str) -> dict[str, Any]:
        body = {
            "input": [item for message in request.messages for item in _encode(message, origin)],
            "max_output_tokens": max(request.max_output_tokens, _LEAST_OUTPUT_TOKENS),
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if request.tools:
            # Strict mode, the default here, would make every optional argument required.
            body["tools"] = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
        return body

    def read(self, event: Any) -> None:
        if event is DONE:
            return
        kind = event.get("type")
        if kind in _TEXT:
            self._streamed_text = True
            self._reply.add_text(event["delta"])
        elif kind in _REASONING:
            self._reply.add_reasoning(event["delta"])
        elif kind == "response.output_item.added":
            if self._streamed_text and event["item"].get("type") == "message":
                self._reply.add_text("\n\n")
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _ENDINGS:
            self._read_response(event["response"], kind.removeprefix("response."))
        elif kind == "error" or event.get("error"):
            raise ProviderError(event)
        elif event.get("object") == "response":
            self._read_response(event, event.get("status"))

    def _read_response(self, response: dict[str, Any], status: str | None) -> None:
        reply = self._reply
        if reply.whole:
            return
        reply.counts = TokenCounts.reported(response.get("usage") or {}, "input_tokens", "output_tokens")
        if status == "incomplete":
            read_finish((response.get("incomplete_details") or {}).get("reason") or "")
            reply.hit_output_limit = True
        elif status != "completed":
            raise ProviderError(response.get("error") or "the response failed")
        items = response.get("output") or self._items
        if not self._streamed_text:
            reply.add_text("\n\n".join(_text(item) for item in items if item["type"] == "message"))
        for item in items:
            if item["type"] == "function_call" and item.get("status") != "incomplete":
                call = reply.add_call()
                call.id, call.name = str(item.get("call_id") or ""), expect_text(item["name"])
                call.arguments = expect_text(item.get("arguments") or "")
        reply.fields = {"layout": [_outline(item) for item in items]}
        reply.whole = True


def _text(item: dict[str, Any]) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item.get("content") or ())


def _outline(item: dict[str, Any]) -> dict[str, Any]:
    """Reasoning is kept whole. Text and calls keep only their place, as the transcript has the rest."""
    if item["type"] == "reasoning":
        return {key: value for key, value in item.items() if value is not None and key != "status"}
    return {key: item[key] for key in ("type", "id", "call_id", "phase") if item.get(key)}


def _encode(message: Message, origin: str) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    if message.images:
        text = [{"type": "input_text", "text": message.content}] if message.content else []
        images = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in message.images]
        return [{"role": message.role, "content": text + images}]
    if not message.tool_calls:
        return [{"role": message.role, "content": message.content}]
    calls = {
        call.id: {"type": "function_call", "call_id": call.id, **resendable(call)}
        for call in message.tool_calls
    }
    layout = own_fields(message, origin).get("layout", [])
    if _still_fits(layout, message):
        return [_fill(item, message.content, calls) for item in layout]
    said = [{"role": "assistant", "content": message.content}] if message.content else []
    return [*said, *calls.values()]


def _still_fits(layout: list[dict[str, Any]], message: Message) -> bool:
    """Items that carry ids are refused unless all their neighbours come back with them."""
    kinds = [item["type"] for item in layout]
    call_ids = [item.get("call_id") for item in layout if item["type"] == "function_call"]
    return (
        call_ids == [call.id for call in message.tool_calls]
        and kinds.count("message") == bool(message.content)
        and set(kinds) <= {"reasoning", "message", "function_call"}
        and kinds[-1] != "reasoning"
        and all(item.get("encrypted_content") for item in layout if item["type"] == "reasoning")
    )


def _fill(item: dict[str, Any], text: str, calls: dict[str, dict[str, str]]) -> dict[str, Any]:
    if item["type"] == "function_call":
        return item | calls[item["call_id"]]
    if item["type"] == "message":
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return item | {"role": "assistant", "status": "completed", "content": content}
    return item
