"""Cautious token counts, for use before a call. Real tokenizers differ by model and need downloads."""

import json
import math
import string
from collections.abc import Sequence

from bot.messages import Message, ToolSchema
from bot.model.protocol import Model

IMAGE_TOKENS = 1600
_MESSAGE_TOKENS = 5
_CALL_TOKENS = 12
_TOOL_TOKENS = 8

# Each UTF-8 byte falls into a class, so that counting runs at C speed. A class is named by one byte.
_CLASSES = {
    b"a": (string.ascii_lowercase.encode(), 0.22),
    b"A": (string.ascii_uppercase.encode(), 0.5),
    b" ": (b" ", 0.15),
    b"0": (string.digits.encode(), 1.0),  # many local models take digits one by one
    b".": (bytes(b for b in range(128) if not chr(b).isalnum() and b != 32), 0.7),
    b"e": (bytes(range(0xC0, 0xCE)), 2.5),  # accents, which also mark words that split finely
    b"2": (bytes(range(0xCE, 0xE0)), 0.7),  # Greek, Cyrillic, Hebrew, Arabic
    b"3": (bytes(range(0xE0, 0xF0)), 1.3),  # Chinese, Japanese, Korean, Indic scripts, symbols
    b"4": (bytes(range(0xF0, 0x100)), 3.0),  # emoji
}
_TO_CLASS = bytes.maketrans(
    b"".join(members for members, _ in _CLASSES.values()),
    b"".join(name * len(members) for name, (members, _) in _CLASSES.items()),
)
# Words break apart at these seams, which fill hashes, ids and base64 and are rare in prose.
_SEAMS = (b"aA", b"0a", b"0A", b" 0")
_WEIGHTS = [(name, weight) for name, (_, weight) in _CLASSES.items()] + [(seam, 0.9) for seam in _SEAMS]


def estimate_tokens(text: str) -> int:
    classes = text.encode(errors="replace").translate(_TO_CLASS)
    return math.ceil(sum(classes.count(pattern) * weight for pattern, weight in _WEIGHTS))


def estimate_request(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> int:
    texts = []
    framing = _TOOL_TOKENS * len(tools)
    for message in messages:
        texts.append(message.content)
        texts.extend(call.name + call.arguments for call in message.tool_calls)
        framing += _MESSAGE_TOKENS + _CALL_TOKENS * len(message.tool_calls)
        framing += IMAGE_TOKENS * len(message.images)
        if message.provider_fields:  # reasoning that goes back is read again
            framing += len(str(message.provider_fields)) // 4
    for tool in tools:
        texts += (tool.name, tool.description, json.dumps(tool.parameters, separators=(",", ":")))
    return framing + estimate_tokens("".join(texts))


def output_limit(model: Model, input_tokens: int, wanted: int) -> int:
    """As much of `wanted` as fits beside the prompt. A window that is only guessed limits nothing."""
    if model.window_is_guess:
        return wanted
    left = model.context_tokens - input_tokens * 5 // 4  # the estimate is low for some languages
    return min(wanted, max(left, model.context_tokens // 4))
