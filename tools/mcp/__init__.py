"""Tools from MCP servers. This can be imported without the `mcp` package, which loads only when needed."""

from tools.mcp.config import McpServer
from tools.mcp.hub import McpHub

__all__ = ["McpHub", "McpServer"]
