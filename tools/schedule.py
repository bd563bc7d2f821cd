"""Makes a reminder or a recurring question. The turn stores it as it ends, and confirms it."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from bot.agent.scope import Scope, ScopedContext
from bot.schedules.reading import BadTime, read_timing
from bot.tool import ToolError, tool

_TEXT_CHARACTERS = 1500  # one message on any platform
# These return nothing but what the turn gave them. What a program reads is a step of its own.
_READ_NOTHING = {"calculator", "date", "python", "remember", "schedule"}


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_TEXT_CHARACTERS)]
    at: str = Field("", max_length=100, description="local YYYY-MM-DDTHH:MM")
    after: str = Field("", max_length=100, description="such as PT45M")
    cron: str = Field("", max_length=100, description="to repeat: minute hour day month weekday")
    ask: bool = Field(False, description="true if text is a task for you to do then")


async def _schedule(request: Request, context: ScopedContext) -> str:
    """Post a reminder later. Give one of at, after, cron."""
    turn = context.scope.turn
    assert turn.plan_schedule
    if turn.incoming.scheduled:
        raise ToolError("A scheduled run cannot make schedules. The time has come: answer now.")
    times = request.model_dump(include={"at", "after", "cron"})
    try:
        timing = read_timing(**times, zone=await turn.asker_zone(), now=turn.asked_at)
    except BadTime as error:
        raise ToolError(str(error)) from None
    if _has_read_outside_text(context.scope):
        context.scope.require_approval(schedule, request)
    return await turn.plan_schedule(request.text, request.ask, timing)


def _has_read_outside_text(scope: Scope) -> bool:
    """Whether a file, a document or a tool's result could be what asks for this."""
    state = scope.turn.state
    in_prompt = bool(state.transcripts) and bool(scope.attachments or state.has_evidence)
    return in_prompt or any(step.settled and step.tool not in _READ_NOTHING for step in state.steps.values())


schedule = replace(
    tool(_schedule, name="schedule", side_effects=True, needs_approval=False),
    deferred=True,
    needs_platform=True,
)
