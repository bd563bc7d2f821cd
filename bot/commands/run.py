"""`run`: one tool call with no model in front of it, under the same rules as a call in a turn."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.agent.conclusion import conclude, storable
from bot.agent.loop import direct_answer
from bot.agent.scope import Scope
from bot.agent.state import Answer, TurnState
from bot.agent.turn import Approval, ApprovalNeeded, Decision
from bot.commands.context import CommandContext
from bot.commands.table import Arguments, argument, command
from bot.common.errors import Refused, StoreUnavailable
from bot.messages import Incoming, Record, Status
from bot.platform import CommandReply
from bot.reply.markdown import code_block, escape_markdown
from bot.reply.render import approval_view
from bot.store.memory import Keepsakes
from bot.tool import Tool
from bot.turn.turn import Sitting

_QUICK_SECONDS = 0.05  # most runs are over before anyone could stop them
_CHECK_SECONDS = 0.5
_STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


class Run(Arguments):
    tool: str = argument("The tool's name", suggest="enabled tools")
    input: str = argument("Its first argument, or a JSON object of arguments", "", rest=True)


class PendingRun(Record):
    """All that is needed to go on with a `run` once somebody has decided on its approval."""

    incoming: Incoming
    tool: str
    arguments: dict[str, Any]
    state: TurnState
    decisions: dict[str, Decision] = {}


@command("run")
async def run(context: CommandContext, arguments: Run) -> CommandReply:
    """Call an enabled tool directly, with no model"""
    tool = context.tool(arguments.tool)
    verdict = context.rules.verdict(tool)
    if verdict.mode == "off":
        raise Refused(f"`{tool.name}` is off here: {escape_markdown(verdict.rule)}.")
    given = _arguments_for(tool, arguments.input)
    return await carry_out(
        context,
        PendingRun(incoming=await context.as_message(), tool=tool.name, arguments=given, state=TurnState()),
    )


async def carry_out(context: CommandContext, pending: PendingRun) -> CommandReply:
    """Nothing is saved while it runs, so a crash ends it and nothing can run twice."""
    memory, where, state = context.store.memory, context.where, pending.state
    began_ms = await memory.now_ms(where)
    sitting = Sitting(context.services, pending.incoming, state, context.rules)

    async def nothing_to_save() -> None:
        pass

    async def work() -> tuple[Status, Answer]:
        await sitting.admit()
        turn = sitting.turn(nothing_to_save, lambda: None)
        recalled = await memory.recall(where, "", context.rules.retention)
        turn.attachments, state.recalled_ms = recalled.attachments, recalled.at_ms
        turn.decisions = pending.decisions
        step = await Scope(turn).call(pending.tool, pending.arguments, key="run")
        if step.status == "denied":
            return "refused", Answer(text=f"Denied. `{step.tool}` did not run.")
        if not step.ok:
            return "failed", Answer(text=f"`{step.tool}` failed:\n{code_block(step.output)}")
        return "answered", direct_answer([step])

    try:
        status, answer = await _until_stopped(context, pending.incoming, sitting.attempt(work()))
    except ApprovalNeeded as needed:
        return await _ask(context, pending, needed.approval, began_ms)

    outcome = conclude(state, pending.incoming.ref, status, answer)
    keepsakes = await sitting.keepsakes(began_ms)
    if outcome.steps:
        keepsakes.add_trace(storable(outcome, state))
    await memory.keep(where, keepsakes)
    await sitting.count(outcome)
    links = [f"[{escape_markdown(source.title)}](<{source.url}>)" for source in outcome.sources]
    text = "\n\n".join(filter(None, [outcome.answer, " · ".join(links)]))
    ok = outcome.status == "answered"
    return CommandReply(text, ok=ok, files=outcome.files, private=not ok, outcome=outcome)


async def _until_stopped(
    context: CommandContext, run: Incoming, work: Coroutine[Any, Any, tuple[Status, Answer]]
) -> tuple[Status, Answer]:
    runs = context.store.runs
    working = asyncio.create_task(work)
    try:
        if (await asyncio.wait([working], timeout=_QUICK_SECONDS))[0]:
            return working.result()
        await runs.add(run)
        while not (await asyncio.wait([working], timeout=_CHECK_SECONDS))[0]:
            with suppress(StoreUnavailable):
                if not await runs.is_wanted(run):
                    return "stopped", Answer(text="Stopped.")
        await runs.remove(run)
        return working.result()
    finally:
        working.cancel()
        await asyncio.wait([working])


async def _ask(
    context: CommandContext, pending: PendingRun, approval: Approval, began_ms: int
) -> CommandReply:
    seconds = context.services.settings.approval_seconds
    keepsakes = Keepsakes(
        pending.incoming, began_ms, min(seconds, context.rules.retention), pending.state.recalled_ms
    )
    keepsakes.add_waiting_run(approval.id, pending.model_dump_json())
    await context.store.memory.keep(context.where, keepsakes)
    view = approval_view(approval, seconds)
    # In the open, since buttons pressed in a DM would not find this channel's memory.
    return CommandReply(view.text, buttons=view.buttons, private=False)


def _arguments_for(tool: Tool, text: str) -> dict[str, Any]:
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
    if not text:
        return {}
    if tool.first_argument is None:
        raise Refused(f"`{tool.name}` takes no input.")
    return {tool.first_argument: text}
