"""A place within a turn, and the one way in which tools are called: by the model, a chain or a program."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from bot.agent.arguments import validate_arguments
from bot.agent.context import Approval, ApprovalNeeded, Grant, LoopContext, Policy, TurnInterrupted
from bot.agent.files import keep_files
from bot.agent.prompt import cut
from bot.agent.state import Step, TurnState
from bot.common.errors import Refused, StoreUnavailable
from bot.common.limits import AGENT_DEPTH, TOOL_OUTPUT_CHARACTERS
from bot.common.redaction import clean
from bot.common.wording import duration, one_line
from bot.messages import Attachment, Source
from bot.model.protocol import ModelError
from bot.telemetry.timeline import rename_span, timed
from bot.tool import Tool, ToolContext, ToolError, ToolResult

log = logging.getLogger(__name__)

_UNCUT_CHARACTERS = 1_000_000
OUTCOME_UNKNOWN = "This call was interrupted, so it is unknown whether it took effect. It is not run again."
_NOT_APPROVED = {
    "denied": "The person denied this call, so it did not run. Tell them so, and do not try again.",
    "expired": "Nobody approved this call in time, so it did not run. Tell them so, and do not try again.",
}


@dataclass(frozen=True)
class Scope:
    turn: LoopContext
    path: str = ""
    allowed: frozenset[str] | None = None  # narrows the channel's tools; never widens them
    depth: int = 0

    @property
    def attachments(self) -> Sequence[Attachment]:
        return self.turn.attachments

    async def load_attachment(self, name: str) -> bytes:
        return await self.turn.load_attachment(name)

    def grants(self, policy: Policy) -> dict[str, Grant]:
        return {
            name: grant
            for name, grant in policy.grants.items()
            if (self.allowed is None or name in self.allowed)
            and (self.attachments or not grant.tool.needs_attachments)
        }

    async def tools_for_programs(self) -> Mapping[str, Tool]:
        return {
            name: grant.tool
            for name, grant in self.grants(await self.turn.policy()).items()
            if not (grant.ask or grant.tool.side_effects or grant.tool.calls_tools)
        }

    def nested(self, tools: Collection[str]) -> "Scope":
        """The scope of an agent or chain that may use `tools`."""
        if self.depth >= AGENT_DEPTH:
            raise ToolError(f"Agents and chains can be nested {AGENT_DEPTH} deep, and this is deeper.")
        return replace(self, allowed=frozenset(tools), depth=self.depth + 1)

    async def call(self, name: str, arguments: Mapping[str, Any], key: str) -> Step:
        """Calls a tool, if the channel allows it at this moment. `key` is unique within this scope."""
        return await self.step(name, arguments, key, lambda inner: inner._run_tool(name, arguments))

    def record_failure(self, name: str, key: str, reason: str) -> Step:
        """For a call that could not even be read."""
        step = self.turn.state.steps[f"{self.path}/{key}"] = Step(tool=name, input={})
        return step.end("failed", reason)

    async def step(
        self,
        label: str,
        arguments: Mapping[str, Any],
        key: str,
        work: Callable[["Scope"], Awaitable[ToolResult]],
    ) -> Step:
        """Records `work` as a step. A resumed turn gets the earlier result instead of a second run."""
        path = f"{self.path}/{key}"
        steps = self.turn.state.steps
        if earlier := steps.get(path):
            if earlier.began_side_effect and not earlier.settled:
                return earlier.end("unknown", OUTCOME_UNKNOWN)
            same = (earlier.tool, earlier.input) == (label, arguments)
            if earlier.settled and (same or earlier.began_side_effect):
                return earlier

        step = steps[path] = Step(tool=label, input=dict(arguments))
        if earlier and earlier.input == step.input:
            step.ms, step.defaults = earlier.ms, earlier.defaults
        self.turn.show_progress()
        try:
            with timed("tool", label) as span:
                span.input = step.input
                await replace(self, path=path)._attempt(step, work)
                span.output = step.output if step.storable else None
                span.error = "" if step.ok else step.status
        finally:
            step.ms += span.ms
            self.turn.show_progress()
        if step.began_side_effect:
            await self.turn.save()
        return step

    async def _attempt(self, step: Step, work: Callable[["Scope"], Awaitable[ToolResult]]) -> None:
        try:
            _record(step, await work(self), self.turn.state)
        except ApprovalNeeded:
            step.status = "waiting"
            raise
        except (TurnInterrupted, ModelError, Refused, StoreUnavailable):
            raise
        except _StepEnded:
            pass
        except ToolError as error:
            step.end("failed", _tidy(str(error)))
        except (Exception, SystemExit) as error:
            log.exception("tool crashed", extra={"tool": step.tool})
            step.end(
                "failed", f"The tool crashed ({type(error).__name__}; reference {self.turn.incoming.ref})."
            )

    async def _run_tool(self, name: str, given: Mapping[str, Any]) -> ToolResult:
        step = self.turn.state.steps[self.path]
        policy = await self.turn.policy()
        grants = self.grants(policy)
        if name not in grants:
            rename_span("unknown")  # the model wrote this name, so it may quote anything
            offered = ", ".join(grants) or "none"
            raise ToolError(f"No tool named {one_line(name, 64)} is enabled here. The tools are: {offered}.")
        grant = grants[name]
        tool = grant.tool
        arguments = validate_arguments(tool, given)
        if grant.ask:
            arguments = self._approved(step, tool, arguments)
        if tool.side_effects and not tool.deferred:
            # Saved before it runs, so that whoever resumes this turn knows not to run it again.
            step.began_side_effect = True
            await self.turn.save()

        asked = self.turn.incoming
        context = ScopedContext(asked.conversation, asked.author, policy.timezone, grant.options, scope=self)
        step.direct = tool.return_direct
        try:
            async with asyncio.timeout(tool.timeout) as deadline:
                return await tool.run(arguments, context)
        except TimeoutError:
            if not deadline.expired():
                raise
            late = f"{name} gave no result within {duration(tool.timeout or 0)}."
            if tool.side_effects:
                step.end("unknown", f"{late} {OUTCOME_UNKNOWN}")
                raise _StepEnded from None
            raise ToolError(late) from None

    def require_approval(self, tool: Tool, arguments: BaseModel) -> None:
        """For a deferred tool that only sometimes needs it. Returns only once this call is approved."""
        self._approved(self.turn.state.steps[self.path], tool, arguments)

    def _approved(self, step: Step, tool: Tool, arguments: BaseModel) -> BaseModel:
        """The arguments as the person saw them."""
        given = arguments.model_dump(mode="json", by_alias=True, exclude_unset=True)
        shown = arguments.model_dump(mode="json", by_alias=True)
        defaults = {name: value for name, value in shown.items() if name not in given}
        if step.defaults and step.defaults != defaults:
            arguments = validate_arguments(tool, step.defaults | given)
        step.defaults = step.defaults or defaults
        call = json.dumps([self.path, step.tool, given], sort_keys=True)
        digest = hashlib.blake2s(call.encode(), digest_size=8).hexdigest()
        approval = Approval(id=f"{self.turn.incoming.ref}-{digest}", tool=step.tool, arguments=shown)
        decision = self.turn.decisions.get(approval.id)
        if decision is None:
            raise ApprovalNeeded(approval)
        if decision != "approved":
            step.end("denied", _NOT_APPROVED[decision])
            raise _StepEnded
        return arguments


@dataclass(frozen=True, kw_only=True)
class ScopedContext(ToolContext):
    """The context as built-in tools may ask for it, with their place in the turn."""

    scope: Scope


class _StepEnded(Exception):
    """The step has been given its status already."""


def _record(step: Step, result: ToolResult, state: TurnState) -> None:
    step.end("done", _tidy(result.text) or "(no output)")
    step.sources = tuple(
        Source(title=_tidy(source.title), url=_tidy(source.url))
        for source in result.sources
        if not source.url or source.url.startswith(("https://", "http://"))
    )
    step.status = "empty" if result.empty else "done"
    step.storable, step.evidence = result.storable, result.evidence
    step.direct = step.direct if result.direct is None else result.direct
    unsent = keep_files(step, result.files, state.steps.values())
    state.notices += unsent
    if unsent and not step.direct:  # or the model would say that it is attached
        step.output += f"\n{unsent[0]}"
    step.display = result.display and clean(result.display)
    if len(result.text) > TOOL_OUTPUT_CHARACTERS:
        step.uncut = cut(clean(result.text), _UNCUT_CHARACTERS)
    if step.direct and step.display is None:
        step.display = step.uncut


def _tidy(text: str) -> str:
    return cut(clean(text), TOOL_OUTPUT_CHARACTERS)
