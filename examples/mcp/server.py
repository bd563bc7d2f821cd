"""A tiny MCP server: a shopping list that lasts as long as the process."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("shopping")
items: list[str] = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def show() -> str:
    """What is on the office shopping list."""
    return ", ".join(items) or "The list is empty."


@server.tool()
def add(item: str) -> str:
    """Put an item on the office shopping list."""
    items.append(item)
    return f"Added {item}."


if __name__ == "__main__":
    server.run()
