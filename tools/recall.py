"""Searches the channel's memory with the model's own words, and further than the prompt reaches."""

from bot.agent.prompt import recalled
from bot.agent.scope import ScopedContext
from bot.tool import ToolResult, tool

_SEARCHED_CHARACTERS = 14_000
_OUTPUT_CHARACTERS = 5_000
_ALWAYS_GIVEN = 3


@tool
async def recall(query: str, context: ScopedContext) -> ToolResult:
    """Search what was said to you earlier in this channel."""
    turn = context.scope.turn
    found = await turn.memory.search(query, _SEARCHED_CHARACTERS) if turn.memory else []
    # The best matches, and then first those that the prompt had no room for.
    found[_ALWAYS_GIVEN:] = sorted(found[_ALWAYS_GIVEN:], key=lambda item: item.id in turn.in_prompt())
    while len(text := recalled(found, context.timezone)) > _OUTPUT_CHARACTERS:
        found.pop()
    # Not kept with the steps, where erasing the words that it quotes would not reach them.
    return ToolResult(
        text or "Nothing that I remember here matches.", empty=not found, storable=False, evidence=bool(found)
    )
