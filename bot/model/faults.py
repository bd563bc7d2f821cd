"""Reads providers' error bodies, which agree on very little, as one of a few faults."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from bot.common.redaction import redact
from bot.model.protocol import ModelError, ModelFault

_DETAIL_CHARACTERS = 400
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request_too_large|max_model_len"
    r"|maximum (context|model|prompt|input|sequence) length|exceeds the maximum number of tokens"
    r"|(exceed|longer than|greater than|larger than).{0,40}"
    r"(context (length|window|size|limit)|available context)"
    r"|context (length|window|size|limit).{0,30}(exceed|is only|of only)|exceeded model token limit"
    r"|exceed the configured limit|(prompt|input) (is )?too long|reduce the length of the (messages|prompt)"
    r"|range of input length|tokens \+ `max_new_tokens`|`inputs` must have less than"
    r"|prompt (exceeds|cannot exceed)"
)
_WINDOW = re.compile(r"maximum (?:context|model) length (?:is|of) \(?(\d{3,8})\b")
_FILTERED = re.compile(
    r"moderation|flagged|content.(filter|policy|management policy|exists risk)|usage polic|guardrail"
    r"|data_inspection_failed|(inappropriate|prohibited|sensitive|unsafe).content"
    r"|safety (system|check|filter)"
)
_NO_CREDIT = re.compile(r"credit balance is too low|key limit exceeded|used all available credits")
_FORBIDDEN = re.compile(r"country|region|location|territory|\bmodel|organi[sz]ation|network|\bip\b")
# Only types and codes count here: Gemini words its per-minute limit like a billing error.
_QUOTA = re.compile(r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|billing_")
_AUTH = re.compile(r"invalid_api_key|authentication_error|api key not valid|valid api key")
_NO_TOOLS = re.compile(
    r"--jinja|--enable-auto-tool-choice|(not support|that support) (tool|function)(s|.call| use)"
    r"|(tools|tool.calling|tool use|function.calling)\b.{0,40}\bnot (supported|enabled)"
)
_IMAGES = re.compile(r"image|\bvision|multi-?modal")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(invalid|unknown|not a valid) model"
    r"|model\b.{0,120}\b(not found|not exist)"
)
_PASSING = re.compile(r"tool_use_failed|rate_?limit|overloaded")
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d{1,6}(?:\.\d+)?) ?(ms|s)")


class ProviderError(ModelError):
    """An error that the server itself reported. `status` is None for one inside a stream."""

    def __init__(
        self,
        body: Any,
        status: int | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        sent_images: bool = False,
    ) -> None:
        error = _innermost(body)
        # Masked before it is cut, or half a key could remain.
        message = " ".join(redact(_message(error)).split())[:_DETAIL_CHARACTERS]
        labels = redact(" ".join(str(error[key]) for key in ("type", "code") if error.get(key)))[:100]
        self.param = str(error.get("param") or "")
        self.wording = message.lower()
        self.window = int(stated[1]) if (stated := _WINDOW.search(self.wording)) else None
        code = status or error.get("status_code") or error.get("code")
        fault = _classify(code if isinstance(code, int) else None, labels.lower(), self.wording, sent_images)
        where = f"HTTP {status}" if status else "in the stream"
        detail = f"{where} ({labels}): {message}" if labels else f"{where}: {message}"
        if fault == "unknown_model" and not _UNKNOWN_MODEL.search(detail.lower()):
            detail += " (check the model's name, and the base URL, which usually ends in /v1)"
        super().__init__(fault, detail, retry_after=_retry_after(headers or {}, self.wording))
        self.unquoted = " ".join(filter(None, (f"{fault}: {where}", labels, self.param[:60])))


def _innermost(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body}


def _message(error: dict[str, Any]) -> str:
    message = error.get("message") or error.get("detail") or ""
    if isinstance(message, dict):
        message = message.get("detail") or message.get("message") or ""
    if isinstance(message, list):
        # A validation report also quotes the input, which must stay out of the log.
        return "; ".join(f"{item.get('loc')} {item.get('msg')}" for item in message if isinstance(item, dict))
    metadata = error.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None
    return f"{message} {upstream or ''}"


def _classify(status: int | None, labels: str, wording: str, sent_images: bool) -> ModelFault:
    everything = f"{labels} {wording}"
    if status == 402 or _QUOTA.search(labels) or _NO_CREDIT.search(wording):
        return "quota"
    if status == 413 or _OVERFLOW.search(everything):
        return "overflow"
    if status == 429 and wording.startswith("request too large"):
        return "overflow"  # larger than a whole minute's allowance, so waiting cannot help
    if status in (408, 409, 429) or _PASSING.search(labels):
        return "unavailable"
    if status == 401 or _AUTH.search(everything):
        return "auth"
    if (status or 0) < 500 and _FILTERED.search(everything) and "schema" not in wording:
        return "filtered"
    if _NO_TOOLS.search(wording):
        return "no_tools"
    if sent_images and _IMAGES.search(wording):
        return "no_images"
    if status == 404 or _UNKNOWN_MODEL.search(everything):
        return "unknown_model"
    if status == 403:
        return "forbidden" if _FORBIDDEN.search(everything) else "auth"
    if status is None:
        return "rejected" if re.search("invalid|policy", labels) else "unavailable"
    return "rejected" if 300 <= status < 500 else "unavailable"


def _retry_after(headers: Mapping[str, str], wording: str) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif value := headers.get("retry-after"):
            is_date = ":" in value
            seconds = parsedate_to_datetime(value).timestamp() - time.time() if is_date else float(value)
        elif match := _RETRY_IN.search(wording):
            seconds = float(match[1]) / (1000 if match[2] == "ms" else 1)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
