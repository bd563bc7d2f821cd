"""`run`: one tool call with no model in front of it, under the same rules as a call in a turn."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from bot.agent.context import Approval, ApprovalNeeded, Decision
from bot.agent.state import TurnState
from bot.commands.context import CommandContext
from bot.commands.parse import unquoted
from bot.commands.table import argument, command
from bot.common.errors import Refused, StoreFull, StoreUnavailable
from bot.messages import Incoming, Outcome, Record
from bot.platform import CommandReply
from bot.reply.markdown import escape_markdown
from bot.reply.render import approval_view, cancel_buttons
from bot.store.memory import MemoryWrite
from bot.store.runs import Runs
from bot.tool import Tool
from bot.turn.turn import Turn

_QUICK_SECONDS = 0.05  # most runs are over before anyone could stop them
_CHECK_SECONDS = 0.5
_STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


class PendingRun(Record):
    """All that is needed to go on with a `run` once somebody has decided on its approval."""

    incoming: Incoming
    tool: str
    arguments: dict[str, Any]
    state: TurnState
    decisions: dict[str, Decision] = {}


@command("run")
async def run(
    context: CommandContext,
    tool: str = argument("The tool's name", suggest="enabled tools"),
    input: str = argument("Its first argument, or a JSON object of arguments", "", rest=True, verbatim=True),
) -> CommandReply:
    """Call an enabled tool directly, with no model"""
    found = context.tool(tool)
    verdict = context.rules.verdict(found)
    if verdict.mode == "off":
        raise Refused(f"`{found.name}` is off here: {escape_markdown(verdict.rule)}.")
    given, incoming = _arguments_for(found, input), await context.as_message()
    pending = PendingRun(incoming=incoming, tool=found.name, arguments=given, state=TurnState())
    return await carry_out(context, pending)


async def carry_out(context: CommandContext, pending: PendingRun) -> CommandReply:
    """Nothing is saved while it runs, so a crash ends it and nothing can run twice."""
    memory, where = context.store.memory, context.where

    async def commit(_: Outcome, write: MemoryWrite) -> None:
        try:
            await memory.keep(where, write)
        except StoreFull:  # the tool has run, so its result is worth more than its trace
            if pending.state.notes:
                raise

    turn = Turn(
        context.services,
        context.surface,
        pending.incoming,
        context.rules,
        pending.state,
        await memory.now_ms(where),
        pending.decisions,
        commit=commit,
        is_question=False,
    )
    stop = _until_stopped(context.store.runs, pending.incoming)
    with context.services.timeline(pending.incoming) as timeline:
        timeline.resume(pending.state.spans)
        try:
            outcome = await turn.run(turn.call_tool(pending.tool, pending.arguments), stop)
        except ApprovalNeeded as needed:
            timeline.outcome = "parked"
            return await _ask(context, pending, needed.approval, turn.began_ms)
        timeline.outcome = outcome.status
    links = [
        f"[{escape_markdown(source.title)}](<{source.url}>)" if source.url else escape_markdown(source.title)
        for source in outcome.sources
    ]
    text = "\n\n".join(filter(None, [outcome.answer, " · ".join(links)]))
    ok = outcome.status == "answered"
    if buttons := cancel_buttons(outcome.schedules):
        context.pool.wake(where)
    return CommandReply(text, ok=ok, buttons=buttons, files=outcome.files, private=not ok, outcome=outcome)


async def _until_stopped(runs: Runs, run: Incoming) -> None:
    """Lists the run where `stop` can find it, from any replica, and returns once it is taken off the list."""
    await asyncio.sleep(_QUICK_SECONDS)
    try:
        await runs.add(run)
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            with suppress(StoreUnavailable):
                if not await runs.is_wanted(run):
                    return
    except asyncio.CancelledError:
        await runs.remove(run)
        raise


async def _ask(
    context: CommandContext, pending: PendingRun, approval: Approval, began_ms: int
) -> CommandReply:
    seconds = context.services.settings.approval_seconds
    write = MemoryWrite(
        pending.incoming, began_ms, min(seconds, context.rules.retention), pending.state.recalled_ms
    )
    write.add_waiting_run(approval.id, pending.model_dump_json())
    await context.store.memory.keep(context.where, write)
    view = approval_view(approval, pending.incoming.author, seconds)
    # In the open, since buttons pressed in a DM would not find this channel's memory.
    return CommandReply(view.text, buttons=view.buttons, private=False)


def _arguments_for(tool: Tool, typed: str) -> dict[str, Any]:
    text = unquoted(typed)
    known = tool.schema.parameters.get("properties", {})
    if text.startswith("{"):
        for spelling in (text, text.translate(_STRAIGHT_QUOTES)):
            try:
                value = json.loads(spelling, strict=False)
            except (ValueError, RecursionError):
                continue
            if isinstance(value, dict):
                return value
        if any(f'"{name}"' in text.translate(_STRAIGHT_QUOTES) for name in known):
            raise Refused("That looks like a JSON object of arguments, but it is not valid JSON.")
    if typed and tool.first_argument == "code":  # in a program, quotes have a meaning
        return {"code": typed}
    if not text:
        return {}
    if tool.first_argument is None:
        raise Refused(f"`{tool.name}` takes no input.")
    return {tool.first_argument: text}
