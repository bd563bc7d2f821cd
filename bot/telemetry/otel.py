"""Sends finished timelines as OpenTelemetry traces, by the GenAI conventions. Needs the extra `otel`."""

import asyncio
import json
import threading
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from bot.common.errors import SettingsError
from bot.common.redaction import clean
from bot.messages import Message, Span
from bot.telemetry.otel_settings import TraceSettings
from bot.telemetry.timeline import Timeline

Attributes = dict[str, Any]

_CLOSE_SECONDS = 1
_CHECK_SECONDS = 3
_TEXT_CHARACTERS = 20_000
_OPERATIONS = {"model": "chat", "embeddings": "embeddings", "tool": "execute_tool"}
_FAILED_TURNS = ("failed", "undelivered", "interrupted")
_NOT_ERRORS = ("", "ApprovalNeeded", "denied")


class TraceExporter:
    """Its provider is not made the global one, so no library can add spans that quote somebody's text."""

    def __init__(self, settings: TraceSettings) -> None:
        self.with_content = settings.with_content
        ours = {"service.name": "threadhand", "service.version": version("threadhand")}
        try:
            resource = Resource.create(ours).merge(OTELResourceDetector().detect())
            self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
            self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        except (ValueError, RuntimeError) as error:
            raise SettingsError(f"An OTEL_* variable has a bad value: {error}") from None
        self._tracer = self._provider.get_tracer("threadhand")

    def export(self, timeline: Timeline) -> None:
        """Only queues the spans. The SDK's thread sends them, and drops the oldest if it cannot keep up."""
        end_ms, spans = timeline.now_ms, timeline.spans[timeline.first :]
        origin = time.time_ns() - end_ms * 1_000_000

        def add(name: str, span: Span, attributes: Attributes, parent: Context) -> Context:
            kind = SpanKind.CLIENT if span.kind in ("model", "embeddings") else SpanKind.INTERNAL
            sent = self._tracer.start_span(
                clean(name), parent, kind, attributes, start_time=origin + span.start_ms * 1_000_000
            )
            if span.error not in _NOT_ERRORS:
                sent.set_attribute("error.type", span.error)
                sent.set_status(StatusCode.ERROR)
            sent.end(origin + span.end_ms * 1_000_000)
            return set_span_in_context(sent, parent)

        start_ms = spans[0].start_ms if spans else end_ms
        outcome = timeline.outcome or "interrupted"
        error = outcome if timeline.incoming and outcome in _FAILED_TURNS else ""
        whole = Span(kind="stage", name="", start_ms=start_ms, ms=end_ms - start_ms, error=error)
        name = "invoke_agent threadhand" if timeline.incoming else "summary"
        root = add(name, whole, _turn_attributes(timeline, outcome), Context())
        contexts: dict[int | None, Context] = {}
        for position, span in enumerate(spans, timeline.first):
            name = f"{_OPERATIONS.get(span.kind, '')} {span.name}".strip()
            contexts[position] = add(name, span, _attributes(span), contexts.get(span.parent, root))

    async def close(self) -> None:
        """The SDK would wait half a minute for a silent collector, so it does that in a daemon thread."""
        closing = threading.Thread(target=self._provider.shutdown, name="traces", daemon=True)
        closing.start()
        await asyncio.to_thread(closing.join, _CLOSE_SECONDS)


def collector_answers() -> bool:
    """Sends an empty batch, which tries the address, the certificate and the headers. It blocks."""
    return OTLPSpanExporter(timeout=_CHECK_SECONDS).export([]) is SpanExportResult.SUCCESS


def _turn_attributes(timeline: Timeline, outcome: str) -> Attributes:
    if (incoming := timeline.incoming) is None:
        return {}
    where = incoming.conversation
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "openai",
        "gen_ai.agent.name": "threadhand",
        "gen_ai.conversation.id": clean(f"{where.workspace}:{where.channel}:{where.thread}"),
        "threadhand.platform": where.platform,
        "threadhand.ref": incoming.ref,
        "threadhand.outcome": outcome,
    }


def _attributes(span: Span) -> Attributes:
    if span.kind == "stage":
        return {}
    attributes: Attributes = {"gen_ai.operation.name": _OPERATIONS[span.kind]}
    if span.kind == "tool":
        attributes |= {
            "gen_ai.tool.name": clean(span.name),
            "gen_ai.tool.type": "function",
            "threadhand.tool.status": span.error or "done",
            "gen_ai.tool.call.arguments": None if span.input is None else _text(_json(span.input)),
            "gen_ai.tool.call.result": span.output and _text(span.output),
        }
    else:
        attributes |= {
            "gen_ai.provider.name": "openai",  # the API that is spoken, whoever serves it
            "gen_ai.request.model": clean(span.name),
            "gen_ai.usage.input_tokens": span.usage and span.usage.input_tokens,
            "threadhand.cost_usd": span.usage and span.usage.cost_usd,
        }
    if span.kind == "model":
        attributes |= {
            "gen_ai.request.stream": True,
            "gen_ai.usage.output_tokens": span.usage and span.usage.output_tokens,
            "gen_ai.response.finish_reasons": [span.finish_reason] if span.finish_reason else None,
            "gen_ai.input.messages": span.input and _messages(span.input),
            "gen_ai.output.messages": span.output
            and _messages([span.output], finish_reason=span.finish_reason),
        }
        if span.first_token_ms is not None:
            attributes["gen_ai.response.time_to_first_chunk"] = span.first_token_ms / 1000
    return {name: value for name, value in attributes.items() if value is not None}


def _messages(messages: Sequence[Message], **fields: str) -> str:
    return _json([{"role": message.role, "parts": _parts(message), **fields} for message in messages])


def _parts(message: Message) -> list[dict[str, str]]:
    content = _text(message.content)
    if message.role == "tool":
        return [{"type": "tool_call_response", "id": message.tool_call_id, "response": content}]
    calls = [
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": _text(call.arguments)}
        for call in message.tool_calls
    ]
    return [{"type": "text", "content": content}, *calls] if content else calls


def _text(text: str) -> str:
    return clean(text)[:_TEXT_CHARACTERS]


def _json(value: object) -> str:
    return clean(json.dumps(value, ensure_ascii=False, default=str))
