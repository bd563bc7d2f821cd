"""Makes a reminder or a recurring question. The turn stores it as it ends, and confirms it."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from bot.agent.scope import Scope, ScopedContext
from bot.schedules.asking import may_ask_for_schedule
from bot.schedules.reading import BadTime, read_timing
from bot.search.terms import language_of, query_words, terms
from bot.tool import ToolError, tool

_TEXT_CHARACTERS = 1500  # one message on any platform
_OWN_SHARE = 0.65  # of a text's words that must be the asker's, since a model rewords a little
# These return nothing but what the turn gave them. What a program reads is a step of its own.
_READ_NOTHING = {"calculator", "date", "python", "remember", "schedule"}


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_TEXT_CHARACTERS)]
    at: str = Field("", max_length=100)
    after: str = Field("", max_length=100)
    cron: str = Field("", max_length=100)
    ask: bool = Field(False, description="false posts the text; true answers it")


@tool(side_effects=True, needs_approval=False, deferred=True, needs_platform=True)
async def schedule(request: Request, context: ScopedContext) -> str:
    """Set a reminder. Give after (a wait: PT45M), at (YYYY-MM-DDTHH:MM) or cron (repeats: 30 7 * * 5)."""
    turn = context.scope.turn
    assert turn.plan_schedule
    if turn.incoming.scheduled:
        raise ToolError("A scheduled run cannot make schedules. The time has come: answer now.")
    times = request.model_dump(include={"at", "after", "cron"})
    try:
        timing = read_timing(**times, zone=turn.asker_zone, now=turn.asked_at)
    except BadTime as error:
        raise ToolError(str(error)) from None
    if _needs_approval(request, context.scope):
        context.scope.require_approval(schedule, request)
    return await turn.plan_schedule(request.text, request.ask, timing)


def _needs_approval(request: Request, scope: Scope) -> bool:
    """Whether a file, a document, a tool's result or another person could be what asks for this."""
    state, message = scope.turn.state, scope.turn.incoming.text
    in_prompt = bool(state.transcripts) and bool(scope.attachments or state.has_evidence)
    has_read = in_prompt or any(s.settled and s.tool not in _READ_NOTHING for s in state.steps.values())
    if not (has_read or state.heard_others):
        return False
    if not may_ask_for_schedule(message):
        return True
    if _is_worded_as(request.text, message):
        return False
    # "Remind me about this" may take the words of one reminder from the thread.
    return has_read or request.ask or bool(state.schedules)


def _is_worded_as(text: str, message: str) -> bool:
    language = language_of(message)
    words, said = query_words(text, [language]), set(terms(message, language))
    own = sum(not word.isdisjoint(said) for word in words)
    has_new_link = any(link not in message for link in re.findall(r"://\S+", text))
    return own > 0 and own >= _OWN_SHARE * len(words) and not has_new_link
