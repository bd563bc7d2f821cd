"""A strict stand-in for an OpenTelemetry collector's OTLP/HTTP receiver."""

import asyncio
from dataclasses import dataclass

from aiohttp import web
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TOKEN = "collector-token-4f9a1c77"
_PROTOBUF = "application/x-protobuf"


@dataclass
class ReceivedSpan:
    name: str
    trace: bytes
    id: bytes
    parent: bytes
    start: int
    end: int
    is_client: bool
    failed: bool
    attributes: dict
    resource: dict


class FakeCollector:
    def __init__(self):
        self.spans = []
        self.bodies = []
        self.hangs = False

    async def __aenter__(self):
        app = web.Application(client_max_size=20 * 1024 * 1024)
        app.router.add_post("/v1/traces", self._receive)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()

    def env(self):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self._runner.addresses[0][1]}",
            "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{TOKEN}",
        }

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    async def _receive(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        if request.content_type != _PROTOBUF:
            raise web.HTTPUnsupportedMediaType
        self.bodies.append(await request.read())
        if self.hangs:
            await asyncio.Event().wait()
        try:
            batch = ExportTraceServiceRequest.FromString(self.bodies[-1])
        except DecodeError:
            raise web.HTTPBadRequest from None
        self.spans += [
            _checked(span, group.resource)
            for group in batch.resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]
        return web.Response(body=b"", content_type=_PROTOBUF)


def _checked(span, resource):
    start, end = span.start_time_unix_nano, span.end_time_unix_nano
    if (len(span.trace_id), len(span.span_id)) != (16, 8) or not span.name or not 0 < start <= end:
        raise web.HTTPBadRequest
    return ReceivedSpan(
        *(span.name, span.trace_id, span.span_id, span.parent_span_id, start, end),
        is_client=span.kind == span.SPAN_KIND_CLIENT,
        failed=span.status.code == span.status.STATUS_CODE_ERROR,
        attributes={pair.key: _value(pair.value) for pair in span.attributes},
        resource={pair.key: _value(pair.value) for pair in resource.attributes},
    )


def _value(value):
    kind = value.WhichOneof("value")
    return list(map(_value, value.array_value.values)) if kind == "array_value" else getattr(value, kind)
