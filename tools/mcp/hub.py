"""All the operator's MCP servers, as one changing list of tools."""

import asyncio
import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from bot.common.errors import SettingsError
from bot.common.redaction import redact
from bot.tool import Tool
from tools.mcp.config import McpServer

if TYPE_CHECKING:
    from tools.mcp.link import Link

START_SECONDS = 10.0


class McpHub:
    """Entering waits a while for the servers. One that is slower adds its tools when it is ready."""

    def __init__(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str], folder: Path
    ) -> None:
        self._folder = folder
        self._servers: dict[str, McpServer] = {}
        self._unusable: dict[str, str] = {}
        self._links: list[Link] = []
        for name, server in servers.items():
            try:
                self._servers[name] = server.expanded(environment)
            except SettingsError as error:
                self._unusable[name] = str(error)

    async def __aenter__(self) -> Self:
        if not self._servers:
            return self
        try:
            module = await asyncio.to_thread(importlib.import_module, "tools.mcp.link")
        except ImportError as error:
            advice = f"needs the mcp extra: install threadhand[mcp] ({error})"
            self._unusable |= dict.fromkeys(self._servers, advice)
            return self
        self._links = [module.Link(name, server, self._folder) for name, server in self._servers.items()]
        try:
            await asyncio.wait([link.start() for link in self._links], timeout=START_SECONDS)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.gather(*(link.close() for link in self._links))

    def tools(self) -> list[Tool]:
        """A server that is down keeps the tools it last listed, whose calls then say that it is down."""
        return [tool for link in self._links for tool in link.tools]

    def problems(self) -> list[str]:
        found = [(link.name, problem) for link in self._links for problem in link.problems()]
        return [
            redact(f"MCP server {name}: {problem}") for name, problem in (*self._unusable.items(), *found)
        ]
