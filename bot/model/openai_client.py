"""Requests through the openai SDK. Importing this takes most of a second, so do it off the event loop.

The body goes in `extra_body` and the reply is read as bytes: typed requests and chunks cost thrice the CPU.
"""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import aiohttp
import anyio
import httpx2
import openai
from pydantic_core import PydanticSerializationError, to_json

from bot.common.redaction import redact
from bot.model.events import parse_json
from bot.model.protocol import ModelError

_CONNECT_SECONDS = 10
_LISTING_SECONDS = 3
_LISTING_BYTES = 8 * 1024 * 1024
_EMBEDDINGS_BYTES = 16 * 1024 * 1024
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


class OpenAIClient:
    """Build it in a worker thread."""

    def __init__(self, base_url: str, api_key: str, api: str) -> None:
        # The SDK's first request would otherwise import anyio's backend on the event loop.
        anyio.run(anyio.sleep, 0)
        # Loading certificates takes 60 ms, so plain HTTP gets a context that trusts nobody.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if base_url.startswith("http:") else True
        self._api_key = api_key or "unused"  # the SDK insists on one, and would take OPENAI_API_KEY
        self._http = openai.DefaultAioHttpClient(
            verify=verify, limits=_POOL, follow_redirects=False, event_hooks={"response": [_raise_failure]}
        )
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=self._api_key,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=self._http,
        )
        self._create: Callable[..., Any] = (
            self._client.responses.with_streaming_response.create
            if api == "responses"
            else partial(self._client.chat.completions.with_streaming_response.create, messages=[])
        )

    @asynccontextmanager
    async def stream(self, body: dict[str, Any]) -> AsyncIterator[AsyncIterator[bytes]]:
        """Raises HttpFailure or ModelError. Leaving closes the stream."""
        body = _encodable(body)
        try:
            async with self._create(model=body["model"], stream=True, extra_body=body) as response:
                if response.headers.get("content-type", "").startswith("text/html"):
                    raise ModelError("unavailable", "the server sent a web page; check the base URL")
                yield response.iter_bytes()
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, ConnectionError) as error:
            cause = error.__cause__ or error
            # Not chained: the original may quote an address with a key in it.
            raise ModelError("unavailable", redact(f"{type(cause).__name__}: {cause}")[:400]) from None

    async def embed(self, model: str, texts: Sequence[str], seconds: float) -> bytes:
        """The reply's body. Raises ModelError."""
        create = self._client.embeddings.with_streaming_response.create
        texts = [text.encode(errors="replace").decode() for text in texts]
        try:
            async with (
                asyncio.timeout(seconds),
                create(model=model, input=texts, encoding_format="float") as reply,
            ):
                return await _read(reply.http_response, _EMBEDDINGS_BYTES)
        except HttpFailure as failure:
            passing = failure.status == 429 or failure.status >= 500
            raise ModelError("unavailable" if passing else "rejected", str(failure)) from None
        except (openai.OpenAIError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            raise ModelError("unavailable", type(error).__name__) from None

    async def fetch(self, url: str, key_header: str) -> Any:
        """A JSON document, or None if the server has none. Raises ModelError if it cannot say now."""
        key = f"Bearer {self._api_key}" if key_header == "Authorization" else self._api_key
        try:
            async with (
                asyncio.timeout(_LISTING_SECONDS),
                self._http.stream("GET", url, headers={key_header: key}) as response,
            ):
                return await asyncio.to_thread(parse_json, await _read(response, _LISTING_BYTES))
        except (ValueError, httpx2.InvalidURL):
            return None
        except HttpFailure as failure:
            if failure.status < 500:
                return None
        except (httpx2.HTTPError, aiohttp.ClientError, OSError):
            pass
        raise ModelError("unavailable", "the server did not list its models")

    async def close(self) -> None:
        await self._client.close()


def _encodable(body: dict[str, Any]) -> Any:
    """The SDK cannot encode half a surrogate pair. Looking for one costs far less than replacing it."""
    try:
        to_json(body)
    except PydanticSerializationError:
        return json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    return body


async def _raise_failure(response: httpx2.Response) -> None:
    """Gets in ahead of the SDK, which would read an error body of any size."""
    if not response.is_success:
        raise HttpFailure(response.status_code, response.headers, await _read(response, _ERROR_BYTES))


async def _read(response: httpx2.Response, limit: int) -> bytes:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit:
            break
    return bytes(data)
