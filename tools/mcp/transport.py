"""Opens a session with an MCP server, over a child process's pipes or over HTTP."""

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.session import MessageHandlerFnT
from mcp.client.streamable_http import streamable_http_client

from bot.common.redaction import redact
from tools.mcp import relay
from tools.mcp.config import McpServer

LARGEST_REPLY = 16 * 1024 * 1024
_LONGEST_REMARK = 4096

Remarks = deque[str]


@asynccontextmanager
async def open_client(
    server: McpServer, folder: Path, remarks: Remarks, on_message: MessageHandlerFnT
) -> AsyncIterator[Client]:
    """`remarks` receives what may explain a failure: the child's error output, or an HTTP status."""
    async with AsyncExitStack() as stack:
        if server.url:
            http = await stack.enter_async_context(await asyncio.to_thread(_http_client, server, remarks))
            transport = streamable_http_client(
                server.url,
                http_client=http,
                max_sse_event_size=LARGEST_REPLY,
                keep_open_on_network_error=True,
            )
        else:
            # The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`, so our secrets stay here.
            relayed = ["-I", "-S", relay.__file__, str(LARGEST_REPLY), server.command or "", *server.args]
            child = StdioServerParameters(command=sys.executable, args=relayed, env=server.env, cwd=folder)
            transport = stdio_client(child, errlog=stack.enter_context(_error_pipe(remarks)))
        # A call has run by the time its result arrives, so a result that misses its schema is still news.
        client = Client(transport, message_handler=on_message, cache=None, validate_tool_results=False)
        yield await stack.enter_async_context(client)


def _http_client(server: McpServer, remarks: Remarks) -> httpx2.AsyncClient:
    async def note_status(response: httpx2.Response) -> None:
        if response.status_code >= 300:
            remarks.append(f"HTTP {response.status_code} {response.reason_phrase}")

    # Loads certificates, which is why this runs in a thread. Each request has its own deadline for reading.
    return httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity", **server.headers},  # so that the limit counts what is kept
        timeout=httpx2.Timeout(10, read=None),
        event_hooks={"response": [note_status, _limit_size]},
    )


async def _limit_size(response: httpx2.Response) -> None:
    """The SDK limits each event of a stream, but reads any other body whole."""
    streamed = response.headers.get("Content-Type", "").lower().startswith("text/event-stream")
    if not (streamed and response.is_success) and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _LimitedBody(response.stream)


class _LimitedBody(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > LARGEST_REPLY:
                raise httpx2.StreamError(relay.too_large(LARGEST_REPLY))
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


def _error_pipe(remarks: Remarks) -> TextIO:
    """A server's error output may quote people's messages, so it goes to neither the log nor the terminal."""
    read_end, write_end = os.pipe()

    def drain() -> None:
        with os.fdopen(read_end, errors="replace") as lines:
            while line := lines.readline(_LONGEST_REMARK):
                if line.strip():
                    remarks.append(redact(line.strip()))

    threading.Thread(target=drain, name="mcp-stderr", daemon=True).start()
    return os.fdopen(write_end, "w")
