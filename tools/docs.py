"""Searches the channel's documents in the model's own words."""

from bot.agent.scope import ScopedContext
from bot.reply.markdown import code_block
from bot.tool import ToolResult, tool


@tool(timeout=60, needs_documents=True)
async def docs(query: str, context: ScopedContext) -> ToolResult:
    """Search the team's documents."""
    search = context.scope.turn.search_documents
    excerpts = await search(query) if search else []
    if not excerpts:
        return ToolResult("No results: nothing in the documents matches.", empty=True)
    text = "\n\n".join(excerpt.text for excerpt in excerpts)
    sources = list(dict.fromkeys(excerpt.source for excerpt in excerpts))
    # Not kept with the steps, where the text would outlive its document.
    return ToolResult(text, sources, display=code_block(text), storable=False, evidence=True)
