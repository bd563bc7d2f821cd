"""Shows the part of a JSON document at a path. Runs in a child process, as a large one is slow to load."""

import json
import re
from itertools import islice
from typing import Any

from bot.common.errors import Refused
from tools.data.limits import MODEL_CHARACTERS
from tools.files.contents import to_json, unpack
from tools.files.markdown import shorten
from tools.files.text import counted

_STEP = re.compile(r"""\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|([^./\[\]]+)""")
_KEYS_SHOWN = 50


def run(blob: bytes, path: str) -> bytes:
    steps = ["".join(groups) for groups in _STEP.findall(re.sub(r"^\$(?!\w)", "", path.strip()))]
    node = _follow(json.loads(unpack(blob).document), steps)
    text = to_json(node)
    if len(text) > MODEL_CHARACTERS:
        text = shorten(
            f"Too long to show whole; give a longer path. It is {_outline(node)}", MODEL_CHARACTERS
        )
    return text.encode(errors="replace")


def _follow(node: Any, steps: list[str]) -> Any:
    if not steps:
        return node
    step, *rest = steps
    if isinstance(node, dict):
        for length in range(1, len(steps) + 1):  # a key may itself hold dots
            if (key := ".".join(steps[:length])) in node:
                return _follow(node[key], steps[length:])
        for key in node:
            if key.casefold() == step.casefold():
                return _follow(node[key], rest)
    if isinstance(node, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(node) <= int(step) < len(node):
        return _follow(node[int(step)], rest)
    if step == "*" and isinstance(node, dict | list):
        return _follow_each(list(node.values()) if isinstance(node, dict) else node, rest)
    raise Refused(shorten(f'There is no "{step}" at that place. It is {_outline(node)}', MODEL_CHARACTERS))


def _follow_each(children: list[Any], steps: list[str]) -> list[Any]:
    """Null for a child that lacks the path, unless all of them do."""
    found: list[Any] = []
    failures = 0
    for child in children:
        try:
            found.append(_follow(child, steps))
        except Refused:
            found.append(None)
            failures += 1
            if failures == len(children):
                raise
    return found


def _outline(node: Any) -> str:
    if isinstance(node, dict):
        keys = ", ".join(f"{key}: {_summary(child)}" for key, child in islice(node.items(), _KEYS_SHOWN))
        return f"an object with {counted(len(node), 'key')}: {keys}{', …' * (len(node) > _KEYS_SHOWN)}"
    if isinstance(node, list) and node:
        return f"a list of {counted(len(node), 'item')}, and [0] is {_outline(node[0])}"
    return shorten(to_json(node), MODEL_CHARACTERS)


def _summary(node: Any) -> str:
    if isinstance(node, dict):
        return f"{{{counted(len(node), 'key')}}}"
    return f"[{counted(len(node), 'item')}]" if isinstance(node, list) else shorten(to_json(node), 60)
