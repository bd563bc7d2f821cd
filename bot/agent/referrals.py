"""Spots a small model giving up and telling the asker to use a tool that only the model can call."""

import re
from collections.abc import Sequence

_GIVES_UP = re.compile(r"(?i)\b(?:not|cannot|unable|failed)\b|n['’]t\b")
_REFERRAL = re.compile(r"(?i)\b(?:use|call) (?:the|a) \W?(\w+)\W? (?:tool|function)\b")
_ADDRESSES_THE_ASKER = re.compile(r"(?i)\b(?:you can|you could|please)\b")


def referred_tool(answer: str, untried: Sequence[str]) -> str | None:
    """A word of its name will do: "a search tool" is web_search."""
    if not (_GIVES_UP.search(answer) and _ADDRESSES_THE_ASKER.search(answer)):
        return None
    named = [name.lower() for name in _REFERRAL.findall(answer)]
    return next((tool for name in named for tool in untried if name in (tool, *tool.split("_"))), None)
