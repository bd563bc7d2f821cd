"""Log lines carry the turn's reference id, and neither secrets nor what people wrote."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from bot.common.redaction import redact

turn_ref: ContextVar[str] = ContextVar("turn_ref", default="")

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OURS = ("bot", "tools", "adapters")


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool, debug: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._debug = debug

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = {
            name: value for name, value in vars(record).items() if name not in _STANDARD
        }
        if ref := turn_ref.get():
            fields["ref"] = ref
        error = record.exc_info[1] if record.exc_info else None
        trace = self._trace(error) if error else ""
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = {"time": time, "level": level, "logger": record.name, "message": redact(message), **fields}
            return redact(json.dumps(line | ({"error": redact(trace)} if trace else {}), default=str))
        details = "".join(f" {name}={value}" for name, value in fields.items())
        return _CONTROL.sub("", redact(f"{level}: {message}{details}\n{trace}".rstrip()))

    def _trace(self, error: BaseException) -> str:
        if self._debug:
            return "".join(traceback.format_exception(error))
        # An unforeseen error's message often quotes its input, which here is somebody's text.
        return "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])


def configure(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=as_json, debug=level == "debug"))
    # Libraries stay at warning and above: below that, they log whole messages.
    logging.basicConfig(
        level=max(logging.WARNING, getattr(logging, level.upper())), handlers=[handler], force=True
    )
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())


def warn_all(warnings: Iterable[str]) -> None:
    for warning in warnings:
        logging.getLogger(__name__).warning("%s", warning)
