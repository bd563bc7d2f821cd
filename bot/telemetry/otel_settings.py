"""The standard OTEL_* variables, as far as they matter before the SDK is imported, which reads the rest."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import unquote

from bot.common.errors import SettingsError

_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|password", re.IGNORECASE)
_LONGEST_WORD = 15  # a shorter value of another header, such as a tenant's name, may be an ordinary word
_PASSWORD_IN_URL = re.compile(r"://[^/:@]*:([^/@]+)@")


@dataclass(frozen=True)
class TraceSettings:
    host: str
    with_content: bool


def trace_settings(environment: Mapping[str, str]) -> TraceSettings | None:
    """None if no traces are wanted. Raises SettingsError if they are, and cannot be sent."""

    def value(name: str) -> str:
        return environment.get(f"OTEL_{name}", "").strip().lower()

    def of_exporter(name: str) -> str:
        return value(f"EXPORTER_OTLP_TRACES_{name}") or value(f"EXPORTER_OTLP_{name}")

    endpoint, exporters = of_exporter("ENDPOINT"), value("TRACES_EXPORTER") or "otlp"
    if not endpoint or value("SDK_DISABLED") == "true" or "otlp" not in exporters:
        return None
    address = re.match(r"https?://(?:[^/]*@)?([^/?#\s]+)", endpoint)
    if not address:
        raise SettingsError(
            "OTEL_EXPORTER_OTLP_ENDPOINT must be a full address, such as http://localhost:4318."
        )
    if of_exporter("PROTOCOL") not in ("", "http/protobuf"):
        raise SettingsError(
            "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318."
        )
    if not _has_exporter():
        raise SettingsError(
            "OTEL_EXPORTER_OTLP_ENDPOINT is set, but the extra `otel` is missing. "
            "Install Threadhand with it: `pip install '.[otel]'` in a clone."
        )
    capture = value("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
    return TraceSettings(address[1], with_content=capture in ("true", "span_only", "span_and_event"))


def trace_secrets(environment: Mapping[str, str]) -> Iterator[str]:
    """The credentials in the exporter's headers and addresses, in each spelling that could be quoted."""
    for name, text in environment.items():
        if name.startswith("OTEL_") and name.endswith("_ENDPOINT"):
            yield from _PASSWORD_IN_URL.findall(text)
        elif name.startswith("OTEL_") and name.endswith("_HEADERS"):
            for header in map(str.strip, text.split(",")):
                key, _, value = header.partition("=")
                yield header
                if len(value) > _LONGEST_WORD or _CREDENTIAL_HEADER.search(key):
                    yield unquote(value).strip().rpartition(" ")[2]  # without "Bearer" or "Basic"


def _has_exporter() -> bool:
    try:
        return find_spec("opentelemetry.exporter.otlp.proto.http") is not None
    except ModuleNotFoundError:
        return False
