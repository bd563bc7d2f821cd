"""What a provider's reason for ending a reply means. Some add detail: "content_filter: RECITATION"."""

import re
from typing import Literal

from bot.model.protocol import ModelError

_CLEAN = re.compile(
    r"stop(_sequence)?|(tool|function)_(calls?|use)|end(_turn)?|eos(_token)?|completed?|null|none"
)
_CUT_SHORT = re.compile(r"length|max_\w*tokens|context_window")
_FILTERED = re.compile(r"content_filter|safety|recitation|block|prohibited|spii|refusal|sensitive|guardrail")
_FAILED = re.compile(
    r"malformed|function_call_filter|unexpected_tool|too_many_tool|error|fail|abort|cancel|time_?out"
    r"|insufficient_system_resource|repetition|\bother|unspecified"
)


def read_finish(reason: str) -> Literal["clean", "cut_short", "unknown"]:
    """Raises ModelError where what was written must not be used."""
    reason = reason.strip().lower()[:80]
    if _FILTERED.search(reason):
        raise ModelError("filtered", f"the provider ended the reply with {reason}")
    if _FAILED.search(reason):
        raise ModelError("unavailable", f"the provider ended the reply with {reason}")
    if _CUT_SHORT.search(reason):
        return "cut_short"
    return "clean" if _CLEAN.fullmatch(reason) else "unknown"
