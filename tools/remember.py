"""Keeps a note for the channel. Notes reach later prompts by themselves."""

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
    replaces: Annotated[str, StringConstraints(max_length=2 * _FACT_CHARACTERS)] = "",
) -> str:
    """Save a fact when asked to remember it. `replaces` quotes a note that it corrects."""
    turn = context.scope.turn
    notes = turn.state.notes  # stored with the exchange, so that an erase meanwhile wins
    if len(notes) >= _NOTES_PER_TURN:
        raise ToolError(f"One answer can keep at most {_NOTES_PER_TURN} notes.")
    old = await turn.memory.notes_meant(replaces) if replaces.strip() and turn.memory else []
    if len({note.text for note in old}) > 1:
        raise ToolError(f"Not saved: `replaces` fits {len(old)} notes. Quote the one that is meant in full.")
    turn.state.replaced_notes += [note.id for note in old]
    if fact not in notes:
        notes.append(fact)
    if old:
        return "Noted, in place of the old note."
    return "Noted. No note matched `replaces`, so none was removed." if replaces.strip() else "Noted."
