"""Keeps one MCP server connected, and its list of tools fresh."""

import asyncio
import logging
import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError

from bot.common.redaction import redact
from bot.common.retry import Retry
from bot.tool import Tool, ToolError, ToolResult
from tools.mcp.config import McpServer
from tools.mcp.convert import as_result, as_tools
from tools.mcp.transport import Remarks, open_client

log = logging.getLogger(__name__)

CONNECT_SECONDS = 120.0  # npx and uvx download a server on first use
CHECK_SECONDS = 30.0
RECONNECT_WAIT = 5.0  # how long a call waits for a server that is coming back
_RECONNECT = Retry(first=0.25, longest=60)
LONGEST_INSTRUCTIONS = 2000
_MOST_PAGES = 50
_UNKNOWN = "The call may or may not have taken effect."


class Link:
    """The SDK's session must open and close in one task, so each link has a task of its own."""

    def __init__(self, name: str, server: McpServer, folder: Path) -> None:
        self.name = name
        self.tools: list[Tool] = []
        self._server = server
        self._folder = folder
        self._listing: tuple[list[types.Tool], str | None] | None = None
        self._listing_problems: list[str] = []
        self._outage = "has not answered yet"
        self._client: Client | None = None
        self._connected = asyncio.Event()
        self._check_now = asyncio.Event()
        self._calls = 0
        # Unlike cancelling the task, this lets the SDK finish stopping its child process.
        self._lifetime = anyio.CancelScope()

    def start(self) -> asyncio.Future[None]:
        """The future is done when the first try to connect has ended, either way."""
        self._tried: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._stay_connected(), name=f"mcp-{self.name}")
        return self._tried

    async def close(self) -> None:
        self._lifetime.cancel()
        await asyncio.shield(self._task)

    def problems(self) -> list[str]:
        return [self._outage] if self._outage else self._listing_problems

    async def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        client = await self._current_client()
        self._calls += 1
        try:
            # Not client.call_tool, which sends some calls twice.
            with anyio.fail_after(self._server.timeout):
                result = await client.session.call_tool(tool, arguments)
        except Exception as error:
            raise ToolError(f"The {self.name} server {self._note_failure(client, error)}") from error
        finally:
            self._calls -= 1
        return as_result(result)

    async def _current_client(self) -> Client:
        with suppress(TimeoutError):
            async with asyncio.timeout(RECONNECT_WAIT):
                await self._connected.wait()
        if self._client is None:
            raise ToolError(f"The {self.name} server is not available, so nothing was done. Try again later.")
        return self._client

    def _note_failure(self, client: Client, error: Exception) -> str:
        """Has the connection checked, and says what the asker should know."""
        if client is self._client:
            self._check_now.set()
            if isinstance(error, ConnectionClosedError | SessionNotFoundError):
                self._offer(None)
        if isinstance(error, SessionNotFoundError):
            return "had restarted, so nothing was done. Try again."
        if isinstance(error, ConnectionClosedError):
            return f"closed the connection. {_UNKNOWN}"
        if isinstance(error, TimeoutError | RequestTimeoutError):
            return f"did not answer within {self._server.timeout:g} s. {_UNKNOWN}"
        if isinstance(error, MCPError):
            return f"reported an error: {error}"
        return f"gave an answer that cannot be used ({type(error).__name__}). {_UNKNOWN}"

    async def _stay_connected(self) -> None:
        failures = 0
        with self._lifetime:
            while True:
                began = time.monotonic()
                await self._hold_one_session()
                was_stable = time.monotonic() - began > _RECONNECT.longest
                failures = 1 if was_stable else failures + 1
                await asyncio.sleep(_RECONNECT.pause(failures))

    async def _hold_one_session(self) -> None:
        remarks: Remarks = deque(maxlen=1)
        was_up = False
        try:
            with anyio.fail_after(CONNECT_SECONDS) as connecting:
                async with open_client(self._server, self._folder, remarks, self._on_message) as client:
                    await self._read_tools(client)
                    connecting.deadline = math.inf
                    was_up = True
                    try:
                        async with anyio.create_task_group() as tasks:
                            tasks.start_soon(self._listen, client)
                            await self._watch(client)
                    finally:
                        self._offer(None)
        except Exception as error:
            # Once the server has had calls, its error output may quote them.
            said = f" It said: {remarks[-1][:300]}" if remarks and not was_up else ""
            self._report(f"{'was lost' if was_up else 'could not be reached'} ({_cause(error)}).{said}")

    async def _watch(self, client: Client) -> None:
        """Raises when the server is dead or hung. It probes by listing, as newer servers have no ping."""
        while True:
            self._offer(client)
            self._report("")
            with anyio.move_on_after(CHECK_SECONDS):
                await self._check_now.wait()
            if self._calls and not self._check_now.is_set():
                continue  # a server that does one thing at a time is busy, not hung
            self._check_now.clear()
            with anyio.fail_after(self._server.timeout):
                await self._read_tools(client)

    async def _listen(self, client: Client) -> None:
        """From protocol 2026-07-28, a server announces changes only to those who subscribe."""
        capability = client.server_capabilities.tools
        with suppress(ListenNotSupportedError):
            while capability and capability.list_changed:
                with suppress(MCPError, SubscriptionLost, TimeoutError):
                    async with client.listen(tools_list_changed=True) as changes:
                        self._check_now.set()  # for what changed before the subscription began
                        async for _ in changes:
                            self._check_now.set()
                await asyncio.sleep(CHECK_SECONDS)

    async def _read_tools(self, client: Client) -> None:
        listing: list[types.Tool] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            listing += page.tools
            if not (cursor := page.next_cursor):
                break
        if (listing, client.instructions) != self._listing:
            tools, self._listing_problems = await asyncio.to_thread(
                as_tools, self.name, self._server, listing, self.call
            )
            said = (client.instructions or "").strip()[:LONGEST_INSTRUCTIONS]
            guidance = said and f"About the {self.name} tools:\n{said}"
            self.tools = [replace(tool, guidance=guidance) for tool in tools]
            self._listing = (listing, client.instructions)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._check_now.set()

    def _offer(self, client: Client | None) -> None:
        self._client = client
        if client is None:
            self._connected.clear()
        else:
            self._connected.set()

    def _report(self, outage: str) -> None:
        if not self._tried.done():
            self._tried.set_result(None)  # whoever waited for this reads `problems`
        elif outage != self._outage:
            level = logging.WARNING if outage else logging.INFO
            log.log(level, "MCP server %s %s", self.name, redact(outage) or "is connected")
        self._outage = outage


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return redact(str(error)).partition("\n")[0][:300] or type(error).__name__
