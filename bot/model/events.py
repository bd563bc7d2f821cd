"""Turns a response body into JSON events, whether it is an event stream or one plain document.

The SDK's own decoder has no size limit, and reads a plain document as an empty stream.
"""

import json
from typing import Any

from pydantic_core import from_json

from bot.model.protocol import ModelError

DONE = object()
# Providers wrap each token in some 300 bytes, so this is about 200,000 tokens.
STREAM_BYTES = 64 * 1024 * 1024
EVENT_BYTES = 8 * 1024 * 1024


def parse_json(data: bytes) -> Any:
    """Raises ValueError. Broken UTF-8 and lone surrogates are replaced, since nothing could store them."""
    try:
        return from_json(data)
    except ValueError:
        try:
            lenient = json.loads(data.decode(errors="replace"), strict=False)
            return from_json(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def is_json_object(text: str) -> bool:
    try:
        return isinstance(from_json(text.encode(errors="replace"), allow_inf_nan=False), dict)
    except ValueError:
        return False


class EventDecoder:
    def __init__(self) -> None:
        self._unread = bytearray()
        self._event = bytearray()
        self._received = 0
        self._is_stream: bool | None = None

    def feed(self, data: bytes) -> list[Any]:
        self._received += len(data)
        if self._received > STREAM_BYTES or len(self._unread) + len(self._event) > EVENT_BYTES:
            raise ModelError("rejected", "the reply is larger than any answer could be")
        self._unread += data
        if self._is_stream is None and (start := data.lstrip()):
            self._is_stream = start[0] not in b"{["
        if not self._is_stream or b"\n" not in data:
            return []
        end = self._unread.rfind(b"\n") + 1
        lines = self._unread[:end].splitlines()
        del self._unread[:end]
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._event += line[5:]
            elif not line:
                if payload := bytes(self._event).strip():
                    events.append(_decode(payload))
                self._event.clear()
        return events

    def finish(self) -> list[Any]:
        if self._is_stream is False:
            return [_decode(bytes(self._unread)), DONE]
        return self.feed(b"\n\n")


def _decode(payload: bytes) -> Any:
    if payload == b"[DONE]":
        return DONE
    try:
        return parse_json(payload)
    except ValueError:
        raise ModelError("unavailable", "the reply holds broken JSON") from None
