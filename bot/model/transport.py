"""HTTP through the openai SDK. Importing this takes a large part of a second, so do it off the loop.

Bodies go out and come back as bytes: the SDK's typed requests and chunks cost several times the CPU.
"""

import json
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import aiohttp
import anyio
import httpx2
import openai

from bot.common.redaction import redact
from bot.model.events import parse_json
from bot.model.protocol import ModelError

_CONNECT_SECONDS = 10
_ERROR_BYTES = 256 * 1024
# The worker limits how many turns run. A lower limit here would queue them unseen.
_POOL = httpx2.Limits(max_connections=100_000, keepalive_expiry=15)


class HttpFailure(Exception):
    def __init__(self, status: int, headers: httpx2.Headers, data: bytes) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.headers = headers
        try:
            self.body = parse_json(data)
        except ValueError:
            self.body = data.decode(errors="replace")


class Transport:
    """Build it in a worker thread."""

    def __init__(self, base_url: str, api_key: str) -> None:
        # The SDK's first request would otherwise import anyio's backend on the event loop.
        anyio.run(anyio.sleep, 0)
        # Loading certificates takes 60 ms, so plain HTTP gets a context that trusts nobody.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if base_url.startswith("http:") else True
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=api_key or "unused",  # the SDK insists on one, and would take OPENAI_API_KEY
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                verify=verify,
                limits=_POOL,
                follow_redirects=False,
                event_hooks={"response": [_raise_failure]},
            ),
        )

    @asynccontextmanager
    async def post(self, path: str, body: dict[str, Any]) -> AsyncIterator[AsyncIterator[bytes]]:
        """Raises HttpFailure or ModelError. Leaving closes the stream."""
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        with _network_errors():
            stream = await self._client.post(
                path, content=content, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
            )
            try:
                if stream.response.headers.get("content-type", "").startswith("text/html"):
                    raise ModelError("unavailable", "the server sent a web page; check the base URL")
                yield stream.response.aiter_bytes()
            finally:
                await stream.response.aclose()

    async def close(self) -> None:
        await self._client.close()


async def _raise_failure(response: httpx2.Response) -> None:
    """Gets in ahead of the SDK, which would read an error body of any size."""
    if response.is_success:
        return
    data = b""
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > _ERROR_BYTES:
            break
    raise HttpFailure(response.status_code, response.headers, data)


@contextmanager
def _network_errors() -> Iterator[None]:
    try:
        yield
    except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, ConnectionError) as error:
        cause = error.__cause__ or error
        # Not chained: the original may quote an address with a key in it.
        raise ModelError("unavailable", redact(f"{type(cause).__name__}: {cause}")[:400]) from None
