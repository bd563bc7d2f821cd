"""A strict stand-in for an OpenAI-compatible server, on Chat Completions and Responses.

async with FakeModel() as model:
    model.script(Call("calculator", expression="2+2"), Say("It is 4."))
    ...  # point the bot at model.env()
    assert tool_results(model.requests[-1]) == ["4"]
"""

import asyncio
import inspect
from collections import deque

from aiohttp import web

from tests.fakes.model_replies import (
    Call,
    Calls,
    ChatWire,
    Cut,
    HttpError,
    Raw,
    ResponsesWire,
    Say,
    Stall,
    StreamError,
    sse,
)
from tests.fakes.model_rules import (
    count_tokens,
    has_images,
    malformed,
    mistral_problem,
    prompt_text,
    tool_names,
    tool_results,
)

__all__ = [
    "Call",
    "Calls",
    "Cut",
    "FakeModel",
    "HttpError",
    "Raw",
    "Say",
    "Stall",
    "StreamError",
    "prompt_text",
    "sse",
    "tool_names",
    "tool_results",
]


class FakeModel:
    """Replies come from the script while it lasts, then from `respond`. A plain string means `Say`."""

    def __init__(
        self,
        *,
        name="fake-model",
        other_models=(),
        api_key="sk-fake-model-key",  # None takes any key
        context_tokens=None,
        refused_parameters=(),
        extra_parameters=(),  # accepted besides the standard ones
        images=True,
        listed=None,  # more fields for each entry of /models, or an HttpError in its place
    ):
        self.name = name
        self.models = [name, *other_models]
        self.api_key = api_key
        self.context_tokens = context_tokens
        self.refused_parameters = set(refused_parameters)
        self.extra_parameters = extra_parameters
        self.images = images
        self.listed = listed or {}
        self.like_mistral = False  # strict about the order of roles and the form of ids
        self.respond = None
        self.requests = []  # every body, refused or not
        self.refusals = []  # the body of each refusal that was not scripted
        self.aborted = 0  # replies that the client walked away from
        self.open_streams = 0
        self._script = deque()
        self._faults = []
        self._handlers = set()

    async def __aenter__(self):
        app = web.Application(client_max_size=256 * 1024 * 1024)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/responses", self._complete)
        app.router.add_get("/v1/models", self._list_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, error_type, error, traceback):
        for handler in self._handlers:
            handler.cancel()
        await self._runner.cleanup()
        if error is None:
            if self._faults:
                raise self._faults[0]
            assert not self._script, f"unused replies: {list(self._script)}; refusals: {self.refusals}"

    def env(self):
        key = self.api_key or "unused"
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": key, "THREADHAND_MODEL": self.name}

    def script(self, *replies):
        self._script.extend(replies)

    def _wrong_key(self, request):
        key = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.api_key in (None, key):
            return None
        return HttpError(401, f"Incorrect API key provided: {key}.", code="invalid_api_key")

    async def _list_models(self, request):
        if refusal := self._wrong_key(request):
            return await _send_raw(request, refusal)
        if isinstance(self.listed, HttpError):
            return await _send_raw(request, self.listed)
        models = [{"id": name, "object": "model", "created": 1, "owned_by": "tests"} for name in self.models]
        return web.json_response({"object": "list", "data": [model | self.listed for model in models]})

    def _refusal(self, body, api):
        if body.get("model") not in self.models:
            return HttpError(404, f"The model `{body.get('model')}` does not exist.", code="model_not_found")
        for name in sorted(self.refused_parameters & body.keys()):
            message = f"Unsupported parameter: '{name}' is not supported with this model."
            return HttpError(400, message, code="unsupported_parameter", param=name)
        if refusal := malformed(body, api, self.extra_parameters):
            return refusal
        if self.like_mistral and (problem := mistral_problem(body)):
            return HttpError(400, problem)
        if not self.images and has_images(body):
            return HttpError(400, "Invalid content type. image_url is only supported by certain models.")
        if self.context_tokens and count_tokens(body) > self.context_tokens:
            message = f"This model's maximum context length is {self.context_tokens} tokens."
            return HttpError(400, message, code="context_length_exceeded")
        return None

    async def _next_reply(self, body):
        try:
            assert self._script or self.respond, f"a request with no reply: {prompt_text(body)[-500:]!r}"
            reply = self._script.popleft() if self._script else self.respond(body)
            reply = await reply if inspect.isawaitable(reply) else reply
            assert reply is not None, "respond returned no reply"
        except Exception as fault:
            self._faults.append(fault)
            return HttpError(400, "The test has no reply to this request.")
        if isinstance(reply, Call):
            return Calls(reply)
        return Say(reply) if isinstance(reply, str) else reply

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        api = "responses" if request.path.endswith("/responses") else "chat"
        if refusal := self._wrong_key(request) or self._refusal(body, api):
            self.refusals.append(refusal.body)
            return await _send_raw(request, refusal)
        handler = asyncio.current_task()
        self._handlers.add(handler)
        self.open_streams += 1
        try:
            wire = (ChatWire if api == "chat" else ResponsesWire)(body["model"])
            return await _send(request, body, wire, await self._next_reply(body))
        except asyncio.CancelledError:
            self.aborted += 1
            raise
        except ConnectionError:
            self.aborted += 1
            return web.Response()
        finally:
            self.open_streams -= 1
            self._handlers.discard(handler)


def _usage(body, say):
    unasked = body.get("stream") and "messages" in body and not body.get("stream_options")
    if say.usage is False or unasked:
        return None
    written = say.text + say.reasoning + "".join(call.name + call.arguments for call in say.calls)
    return say.usage or (count_tokens(body), len(written) // 4 + 1)


async def _send_raw(request, raw):
    data = raw.body.encode() if isinstance(raw.body, str) else raw.body
    headers = {"Content-Type": raw.content_type, **raw.headers}
    if not raw.piece_bytes:
        return web.Response(body=data, status=raw.status, headers=headers)
    response = web.StreamResponse(status=raw.status, headers=headers)
    await response.prepare(request)
    for start in range(0, len(data), raw.piece_bytes):
        await asyncio.sleep(0)
        await response.write(data[start : start + raw.piece_bytes])
    return response


async def _send(request, body, wire, reply):
    if isinstance(reply, Raw):
        return await _send_raw(request, reply)
    if isinstance(reply, Say) and not body.get("stream"):
        return web.json_response(wire.whole(reply, _usage(body, reply)))
    if isinstance(reply, Stall) and not reply.headers:
        await asyncio.Event().wait()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)

    async def write(events):
        await response.write(events.encode())

    if isinstance(reply, Say):
        await write(wire.start(reply.reasoning))
        for number, piece in enumerate(reply.pieces()):
            if reply.gate and number == reply.gate_after:
                await reply.gate.wait()
            if reply.delay:
                await asyncio.sleep(reply.delay)
            await write(wire.text(piece))
        if reply.gate:
            await reply.gate.wait()
        await response.write_eof(wire.end(reply, _usage(body, reply)).encode())
        return response

    await write(wire.start() + (wire.text(reply.text) if reply.text else ""))
    if isinstance(reply, StreamError):
        error = {"message": reply.message, "type": reply.type, "code": reply.code}
        await response.write_eof(wire.error(error).encode())
    elif isinstance(reply, Stall):
        while True:
            await asyncio.sleep(reply.keepalive or 3600)
            await write(": still here\n\n")
    elif reply.abrupt:
        request.transport.close()
    return response
