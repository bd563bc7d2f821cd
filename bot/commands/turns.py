"""Commands about one turn: `stop`, `steps`, and the buttons of an approval. They work from any replica."""

import json
from dataclasses import replace
from typing import Literal

from bot.agent.context import Decision
from bot.commands.context import CommandContext
from bot.commands.run import PendingRun, carry_out
from bot.commands.table import argument, command
from bot.commands.timings import seconds, timeline_table
from bot.common.errors import Refused
from bot.common.wording import count, dollars, one_line
from bot.messages import File, Outcome, Person, walk
from bot.platform import Button, CommandReply
from bot.reply.markdown import code_block, inline_code
from bot.reply.render import STATUS_WORDS
from bot.store.inbox import OpenTurn

_APPROVAL = argument("The approval's id")
_SHUT_OUT = "That did not run: the person who asked is no longer answered here."
_STEPS_CHARACTERS = 5000  # shared out among the steps; the JSON has everything


@command("stop")
async def stop(
    context: CommandContext, ref: str = argument("The turn's reference id", "", flag=True)
) -> CommandReply:
    """Stop the answer being written (its asker or an admin)"""
    turns = {turn.incoming: turn for turn in await context.store.inbox.open_turns(context.where)}
    meant = [*turns, *await context.store.runs.under_way(context.where)]
    if ref:
        meant = [asked for asked in meant if asked.ref == ref]
    elif context.thread:
        meant = [asked for asked in meant if asked.conversation.thread == context.thread]
    else:  # given outside any thread, it means the caller's own, if they have any
        meant = [asked for asked in meant if asked.author.id == context.call.author.id] or meant
    if not meant:
        return CommandReply("Nothing is running here.", private=False)
    for asked in meant:
        await _require_asker_or_admin(context, asked.author, "stop this answer")
    for asked in meant:
        await (stop_turn(context, turns[asked]) if asked in turns else context.store.runs.remove(asked))
    return CommandReply("Stopped." if len(meant) == 1 else f"Stopped {len(meant)} answers.", private=False)


async def stop_turn(context: CommandContext, turn: OpenTurn) -> None:
    await context.store.inbox.request_stop(turn)
    context.pool.stop(turn.incoming.ref)
    context.pool.wake(turn.incoming.conversation)


@command("steps")
async def steps(
    context: CommandContext,
    format: Literal["text", "json"] = argument("json sends the full trace as a file", "text"),
    ref: str = argument("The turn's reference id; without it, the last answer", "", flag=True),
) -> CommandReply:
    """Show what ran for the last answer, with times, tokens and cost"""
    where = context.where.model_copy(update={"thread": context.thread})
    outcome = await context.store.memory.outcome(where, ref, context.rules.retention)
    if outcome is None:
        raise Refused("I have no steps for that: nothing was answered here, or it has been erased.")
    if format == "json":
        content = outcome.model_dump_json(indent=2, exclude={"files"}).encode()
        trace = File(f"steps-{outcome.ref}.json", content, "application/json")
        return CommandReply(f"The full trace is in {trace.name}.", files=(trace,), private=False)
    as_json = Button("Full trace as JSON", f"steps json --ref {outcome.ref}")
    return CommandReply(_describe(outcome), buttons=(as_json,), private=False)


@command("approve", hidden=True)
async def approve(context: CommandContext, approval: str = _APPROVAL) -> CommandReply:
    """Let a waiting call run"""
    return await _decide(context, approval, "approved")


@command("deny", hidden=True)
async def deny(context: CommandContext, approval: str = _APPROVAL) -> CommandReply:
    """Refuse a waiting call"""
    return await _decide(context, approval, "denied")


async def _decide(context: CommandContext, approval_id: str, decision: Decision) -> CommandReply:
    inbox, memory, ref = context.store.inbox, context.store.memory, approval_id.partition("-")[0]
    for turn in await inbox.open_turns(context.where):
        if turn.incoming.ref == ref:
            await _require_asker_or_admin(context, turn.incoming.author, "decide this")
            if decision == "approved" and not await _is_answered(
                context, turn.incoming.author, command=False
            ):
                await stop_turn(context, turn)
                raise Refused(_SHUT_OUT)
            if standing := await inbox.decide(turn, approval_id, decision):
                raise Refused(
                    f"Too late: that request {'has' if standing == 'expired' else 'was'} already {standing}."
                )
            context.pool.wake(turn.incoming.conversation)
            return CommandReply(f"{decision.capitalize()}.")

    if waiting := await memory.waiting_run(context.where, approval_id, context.rules.retention):
        pending = PendingRun.model_validate_json(waiting)
        await _require_asker_or_admin(context, pending.incoming.author, "decide this")
        if decision == "approved" and not await _is_answered(context, pending.incoming.author, command=True):
            raise Refused(_SHUT_OUT)
        if await memory.take_waiting_run(context.where, approval_id):
            pending.decisions[approval_id] = decision
            return replace(await carry_out(context, pending), replaces=True)
    raise Refused("Too late: that request was already decided, or has expired.")


async def _is_answered(context: CommandContext, asker: Person, *, command: bool) -> bool:
    return (await context.access.check(asker, command=command)).answered


async def _require_asker_or_admin(context: CommandContext, asker: Person, action: str) -> None:
    if asker.id != context.call.author.id and not await context.is_admin():
        raise Refused(f"Only the person who asked, or an admin, can {action}.")


def _describe(outcome: Outcome) -> str:
    all_steps = list(walk(outcome.steps))
    room = max(_STEPS_CHARACTERS // (2 * len(all_steps) or 1), 60)
    lines = []
    for depth, step in all_steps:
        indent, status = "    " * depth, STATUS_WORDS[step.status]
        lines += [
            f"{indent}{one_line(step.tool, 64)} ({f'{status}, ' if status else ''}{step.ms:,} ms)",
            f"{indent}  in:  {one_line(json.dumps(step.input, ensure_ascii=False), room)}",
            f"{indent}  out: {one_line(step.output, room)}",
        ]
    usage = outcome.usage
    cost = "cost unknown" if usage.cost_usd is None else dollars(usage.cost_usd)
    totals = f"{count(usage.input_tokens, 'token')} in, {usage.output_tokens:,} out · {cost}"
    ran = code_block("\n".join(lines)) if lines else "No tools ran."
    if outcome.spans:  # older outcomes have none
        ran += f"\n{code_block(timeline_table(outcome.spans))}"
        totals = f"{seconds(max(span.end_ms for span in outcome.spans))} in all · {totals}"
    return f"{ran}\n{totals} · reference {inline_code(outcome.ref)}"
