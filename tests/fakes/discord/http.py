"""What every REST call passes through: the token, rate limits, the spec and injected faults."""

import asyncio
import functools
import json
import random
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.discord.rules import Refusal, Violation, check_against_spec, too_long
from tests.fakes.discord.world import TOKEN

PREFIX = "/api/v10"
PASSING_FAULTS = ("rate_limit", "server_error", "drop_response")
FAULTS = (*PASSING_FAULTS, "global_rate_limit", "long_rate_limit", "hang_after", "too_long", "closed")
_CHANNEL_LIMIT, _GLOBAL_LIMIT = (5, 5.0), (50, 1.0)  # calls, seconds


@dataclass
class Call:
    path: dict[str, str]
    query: dict[str, str]
    body: dict | list
    files: dict[str, bytes]


def _reply(data, status=200, headers=None):
    if data is None:
        return web.Response(status=204, headers=headers)
    # discord.py reads JSON only when the type has no charset.
    body = json.dumps(data).encode()
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


def _rate_limited(seconds, everywhere=False):
    body = {"message": "You are being rate limited.", "retry_after": seconds, "global": everywhere}
    headers = {"Via": "1.1 google", "X-RateLimit-Scope": "global" if everywhere else "user"}
    return _reply(body, 429, headers)


def _with_string_ids(fields):
    """Discord takes an id as a number too, though its spec does not say so."""
    ids = [key for key, value in fields.items() if type(value) is int and key.split("_")[-1] == "id"]
    mentioned = {"users": list(map(str, fields["users"]))} if "users" in fields else {}
    return fields | {key: str(fields[key]) for key in ids} | mentioned


_parse = functools.partial(json.loads, object_hook=_with_string_ids)


async def _read(request):
    if request.content_type != "multipart/form-data":
        return await request.json(loads=_parse) if request.body_exists else {}, {}
    body, files = {}, {}
    async for part in await request.multipart():
        if part.name == "payload_json":
            body = _parse(await part.read())
        else:
            files[part.filename] = bytes(await part.read())
    return body, files


class Http:
    def __init__(self, violations, specs, rate_limits):
        self.app = web.Application(client_max_size=25 * 1024 * 1024)
        self.calls = Counter()  # by action
        self.closing = asyncio.Event()
        self._violations = violations
        self._specs = specs
        self._rate_limits = rate_limits
        self._windows = {}
        self._planned = defaultdict(deque)
        self._share, self._random = 0.0, random.Random()

    def fail(self, action, fault, times, skip):
        assert fault in FAULTS, f"no such fault: {fault}"
        self._planned[action].extend([None] * skip + [fault] * times)

    def fail_at_random(self, share, seed):
        self._share, self._random = share, random.Random(seed)

    def route(self, method, path, action, handler):
        """`path` is spelt as in the OpenAPI spec. `action` names the call for `fail` and `calls`."""

        async def handle(request):
            try:
                body, files = await _read(request)
            except (ConnectionError, web.RequestPayloadError):
                return web.Response(status=400)  # the bot died mid-request
            self.calls[action] += 1
            try:
                if self._specs:
                    check_against_spec(self._specs, method, path, body)
                call = Call(dict(request.match_info), dict(request.query), body, files)
                return await self._serve(request, action, handler, call)
            except Refusal as refusal:
                if isinstance(refusal, Violation):
                    self._violations.append(f"{method} {path}: {refusal.body}")
                return _reply(refusal.body, refusal.status)
            except Exception as error:
                self._violations.append(f"{method} {path} could not be understood: {error!r}")
                raise

        self.app.router.add_route(method, PREFIX + path, handle)

    async def unknown(self, request):
        self._violations.append(f"{request.method} {request.path}: no such route")
        return _reply({"code": 0, "message": "404: Not Found"}, 404)

    async def _serve(self, request, action, handler, call):
        by_interaction = action == "interaction"
        if not by_interaction and request.headers.get("Authorization") != f"Bot {TOKEN}":
            raise Refusal(401, 0, "401: Unauthorized")
        limit, left, reset = 10_000, 9_999, 1.0
        if self._rate_limits and not by_interaction:
            left_in_all, wait = self._take("global", *_GLOBAL_LIMIT)
            if left_in_all < 0:
                return _rate_limited(wait, everywhere=True)
            if action in ("post", "edit"):
                limit = _CHANNEL_LIMIT[0]
                left, reset = self._take((action, call.path["channel_id"]), *_CHANNEL_LIMIT)
                if left < 0:
                    return _rate_limited(reset)

        fault = self._next_fault(action)
        if fault in ("rate_limit", "global_rate_limit"):
            return _rate_limited(0.3, everywhere=fault != "rate_limit")
        if fault == "long_rate_limit":
            return _rate_limited(240.0)
        if fault == "server_error":
            return web.Response(status=503, text="upstream connect error")
        if fault == "too_long":
            raise too_long(Refusal)
        if fault == "closed":
            raise Refusal(403, 160005, "Thread is locked")
        result = handler(call)
        if fault == "hang_after":
            await self.closing.wait()
        if fault and request.transport:
            request.transport.abort()
        headers = {
            "X-RateLimit-Bucket": f"{action}-{handler.__name__}",
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(left),
            "X-RateLimit-Reset": f"{time.time() + reset:.3f}",
            "X-RateLimit-Reset-After": f"{reset:.3f}",
        }
        return _reply(result, headers=headers)

    def _take(self, bucket, limit, seconds):
        """The calls left in this window, and the seconds until it ends."""
        now = time.monotonic()
        ends, used = self._windows.get(bucket, (0, 0))
        if now >= ends:
            ends, used = now + seconds, 0
        self._windows[bucket] = (ends, used + 1)
        return limit - used - 1, ends - now

    def _next_fault(self, action):
        if self._planned[action]:
            return self._planned[action].popleft()
        if action in ("post", "edit", "read") and self._random.random() < self._share:
            return self._random.choice(PASSING_FAULTS)
        return None
