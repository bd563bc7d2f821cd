"""What the stand-in model can be told to reply, and how each reply looks on the two APIs."""

import asyncio
import itertools
import json
import re
from dataclasses import dataclass, field

_serial = itertools.count(1)


@dataclass
class Say:
    """A streamed answer. `chunks` is a number of pieces or the pieces themselves; the default is by word."""

    text: str
    chunks: int | list[str] | None = None
    delay: float = 0  # before each piece
    gate: asyncio.Event | None = None  # holds the stream open until it is set
    usage: tuple[int, int] | bool | None = None  # tokens in and out; None counts them, False reports none
    gate_after: int = 1  # pieces sent before the gate
    cached_tokens: int = 0
    reasoning: str = ""
    finish: str = "stop"  # or "length", "content_filter"
    calls: tuple["Call", ...] = ()

    def pieces(self):
        if self.chunks is None:
            return re.findall(r"\s*\S+|\s+", self.text)
        if isinstance(self.chunks, int):
            edges = [len(self.text) * n // self.chunks for n in range(self.chunks + 1)]
            return [self.text[start:end] for start, end in itertools.pairwise(edges)]
        return list(self.chunks)


class Call:
    def __init__(self, name, /, **arguments):
        self.name = name
        self.arguments = json.dumps(arguments)

    @classmethod
    def verbatim(cls, name, arguments):
        """A call whose arguments are this very text, valid JSON or not."""
        call = cls(name)
        call.arguments = arguments
        return call

    def __repr__(self):
        return f"Call({self.name!r}, {self.arguments})"


class Calls(Say):
    """Several calls in one reply. Takes the options of `Say`."""

    def __init__(self, *calls, text="", **options):
        super().__init__(text, calls=calls, **options)


@dataclass
class Stall:
    """Sends `text`, then nothing until the client gives up."""

    text: str = ""
    headers: bool = True  # False stalls before the response starts
    keepalive: float | None = None  # seconds between comment lines


@dataclass
class Cut:
    """Sends `text` and ends with no finish reason: cleanly, or by dropping the connection."""

    text: str = ""
    abrupt: bool = False


@dataclass
class StreamError:
    """Sends `text`, then an error event, all under HTTP 200."""

    text: str = ""
    message: str = "The server had an error while processing your request."
    type: str = "server_error"
    code: str | None = None


@dataclass
class Raw:
    """This very body, in writes of `piece_bytes` if given."""

    body: str | bytes
    content_type: str = "text/event-stream"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    piece_bytes: int | None = None


class HttpError(Raw):
    def __init__(self, status, message="Failed.", *, type=None, code=None, param=None, retry_after=None):
        kind = type or ("server_error" if status >= 500 else "invalid_request_error")
        body = json.dumps({"error": {"message": message, "type": kind, "param": param, "code": code}})
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        super().__init__(body, "application/json", status, headers)


def sse(*events):
    """Frames events: a dict as JSON, a string such as "[DONE]" as it is."""
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class ChatWire:
    def __init__(self, model):
        self._head = {"id": f"chatcmpl-{next(_serial)}", "created": 1, "model": model}

    def _chunk(self, **fields):
        return {**self._head, "object": "chat.completion.chunk", **fields}

    def _delta(self, finish=None, **delta):
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def start(self, reasoning=""):
        thoughts = [self._delta(reasoning_content=half) for half in _halves(reasoning) if half]
        return sse(self._delta(role="assistant", content=""), *thoughts)

    def text(self, piece):
        return sse(self._delta(content=piece))

    def error(self, error):
        return sse({"error": error})

    def end(self, say, usage):
        events = []
        for index, call in enumerate(self._calls(say)):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            events.append(self._delta(tool_calls=[opening]))
            for half in _halves(call["function"]["arguments"]):
                events.append(self._delta(tool_calls=[{"index": index, "function": {"arguments": half}}]))
        events.append(self._delta(self._finish(say)))
        if usage:
            events.append(self._chunk(choices=[], usage=self._usage(say, usage)))
        return sse(*events, "[DONE]")

    def whole(self, say, usage):
        message = {"role": "assistant", "content": say.text, "tool_calls": self._calls(say) or None}
        choice = {"index": 0, "message": message, "finish_reason": self._finish(say)}
        counted = usage and self._usage(say, usage)
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": counted}

    def _calls(self, say):
        functions = [{"name": call.name, "arguments": call.arguments} for call in say.calls]
        return [{"id": f"call_{next(_serial)}", "type": "function", "function": f} for f in functions]

    def _finish(self, say):
        return "tool_calls" if say.calls and say.finish == "stop" else say.finish

    def _usage(self, say, usage):
        return {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
            "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
        }


class ResponsesWire:
    def __init__(self, model):
        self._id = next(_serial)
        self._head = {"id": f"resp_{self._id}", "object": "response", "model": model, "error": None}

    def _event(self, kind, **fields):
        return f"event: {kind}\n" + sse({"type": kind, **fields})

    def start(self, reasoning=""):
        events = self._event("response.created", response={**self._head, "status": "in_progress"})
        if reasoning:
            events += self._event("response.reasoning_summary_text.delta", delta=reasoning)
        return events

    def text(self, piece):
        return self._event("response.output_text.delta", item_id=f"msg_{self._id}", delta=piece)

    def error(self, error):
        return self._event("error", error=error)

    def end(self, say, usage):
        response = self.whole(say, usage)
        items = [self._event("response.output_item.done", item=item) for item in response["output"]]
        return "".join(items) + self._event(f"response.{response['status']}", response=response)

    def whole(self, say, usage):
        status = "completed" if say.finish == "stop" else "incomplete"
        output = []
        if say.reasoning:
            sealed = say.reasoning.encode().hex()
            output.append(
                {"type": "reasoning", "id": f"rs_{self._id}", "summary": [], "encrypted_content": sealed}
            )
        if say.text:
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            output.append(
                {"type": "message", "id": f"msg_{self._id}", "role": "assistant", "content": content}
            )
        for call in say.calls:
            number = next(_serial)
            ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
            output.append({"type": "function_call", **ids, "name": call.name, "arguments": call.arguments})
        reason = {"length": "max_output_tokens"}.get(say.finish, say.finish)
        counted = usage and {
            "input_tokens": usage[0],
            "output_tokens": usage[1],
            "total_tokens": sum(usage),
            "input_tokens_details": {"cached_tokens": say.cached_tokens},
        }
        details = None if status == "completed" else {"reason": reason}
        return {
            **self._head,
            "status": status,
            "incomplete_details": details,
            "output": output,
            "usage": counted,
        }
