"""Keeps a note for the channel. Notes reach later prompts by themselves, so no tool reads them back."""

from typing import Annotated

from pydantic import StringConstraints

from bot.agent.scope import ScopedContext
from bot.tool import ToolError, tool

_FACT_CHARACTERS = 600
_NOTES_PER_TURN = 20


# It writes, so programs may not call it; but it writes only to this channel's memory, so it need not ask.
@tool(side_effects=True, needs_approval=False)
async def remember(
    fact: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_FACT_CHARACTERS)],
    context: ScopedContext,
) -> str:
    """Save a fact when asked to remember it."""
    notes = context.scope.turn.state.notes  # stored with the exchange, so that an erase meanwhile wins
    if len(notes) >= _NOTES_PER_TURN:
        raise ToolError(f"One answer can keep at most {_NOTES_PER_TURN} notes.")
    if fact not in notes:
        notes.append(fact)
    return "Noted."
