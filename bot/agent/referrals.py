"""Spots a small model giving up and telling the asker to use a tool that only the model can call."""

import re
from collections.abc import Collection

_GIVES_UP = re.compile(r"(?i)\b(?:not|cannot|unable)\b|n['’]t\b")
_REFERRAL = re.compile(r"(?i)\b(?:you can|you could|please) (?:use|call) the \W?(\w+)\W? (?:tool|function)\b")


def referred_tool(answer: str, untried: Collection[str]) -> str | None:
    if not _GIVES_UP.search(answer):
        return None
    named = (name.lower() for name in _REFERRAL.findall(answer))
    return next((name for name in named if name in untried), None)
