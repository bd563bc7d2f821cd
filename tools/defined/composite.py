"""Agents and chains as tools. An agent is the same loop with its own instructions; a chain is fixed steps."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from bot.agent.loop import converse
from bot.agent.prompt import Prompt, as_data, sub_agent_prompt
from bot.agent.scope import Scope, ScopedContext
from bot.agent.state import Step
from bot.common.templates import RESERVED_NAMES, fill, variables_in
from bot.common.wording import one_line
from bot.tool import Tool, ToolError, ToolResult, tool
from tools.defined.schema import AgentSpec, ChainSpec, ChainStep, Transform

# Not the 2 of m^2 or m2.
_NUMBER = re.compile(r"(?<![\w^.])-?[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class _Output(NamedTuple):
    text: str
    from_tool: bool = False  # and so marked as data in a prompt


def _last_number(text: str) -> str:
    numbers: list[str] = _NUMBER.findall(text)
    if not numbers:
        raise ToolError(f"There is no number in: {one_line(text, 200)}")
    return numbers[-1].replace(",", "")


_TRANSFORMS: dict[Transform, Callable[[str], str]] = {
    "tidy": lambda text: " ".join(text.split()),
    "lower": str.lower,
    "upper": str.upper,
    "first_line": lambda text: text.strip().partition("\n")[0].strip(),
    "last_line": lambda text: text.strip().rpartition("\n")[2].strip(),
    "number": _last_number,
    "text": lambda text: text,
}


def composite_tool(name: str, spec: AgentSpec | ChainSpec) -> Tool:
    @tool(name=name, description=spec.description, return_direct=spec.direct, timeout=None, calls_tools=True)
    async def run(
        input: Annotated[str, Field(description="The whole request, with every detail")],
        context: ScopedContext,
    ) -> ToolResult:
        if isinstance(spec, ChainSpec):
            return await _run_chain(context.scope.nested(spec.uses), name, spec, input)
        policy = await context.scope.turn.policy()
        instructions = _fill_all(spec.instructions, policy.variables)
        prompt = sub_agent_prompt(instructions, input, policy.timezone)
        return await _ask_model(context.scope.nested(spec.uses), prompt)

    return run


async def _ask_model(scope: Scope, prompt: Prompt) -> ToolResult:
    answer = await converse(scope, prompt)
    if answer.cut_short:
        raise ToolError(f"The reply was cut short at the model's output limit:\n{answer.text}")
    return ToolResult(answer.text, files=answer.files)


async def _run_chain(scope: Scope, name: str, spec: ChainSpec, request: str) -> ToolResult:
    """A resumed turn replays the steps that are done from their records."""
    outputs = dict.fromkeys(RESERVED_NAMES, _Output(request))
    for number, link in enumerate(spec.steps, 1):
        step = await _run_step(scope, link, outputs, key=str(number))
        if not step.ok:
            raise ToolError(f"Step {number} ({link.name or step.tool}) of {name} failed: {step.output}")
        sources = variables_in(str(link.input)) if link.transform else []
        from_tool = bool(link.tool) or any(outputs[used].from_tool for used in sources if used in outputs)
        output = _Output(step.uncut or step.output, from_tool)
        outputs |= dict.fromkeys(filter(None, ("previous", link.name)), output)
    return ToolResult(output.text, display=step.display, files=step.files)


async def _run_step(scope: Scope, link: ChainStep, outputs: Mapping[str, _Output], key: str) -> Step:
    policy = await scope.turn.policy()
    texts = {
        name: as_data(text) if from_tool and link.prompt else text
        for name, (text, from_tool) in outputs.items()
    }
    given = _fill_all(link.prompt or link.input, {**policy.variables, **texts})
    if link.calls:
        if not isinstance(given, dict):
            grant = policy.grants.get(link.calls)
            first = grant.tool.first_argument if grant else "input"
            given = {first: given} if first else {}
        return await scope.call(link.calls, given, key)

    async def work(inner: Scope) -> ToolResult:
        if link.transform:
            return ToolResult(_TRANSFORMS[link.transform](given))
        prompt = (
            sub_agent_prompt("", given, "UTC") if "<data>" in given else Prompt(system="", question=given)
        )
        return await _ask_model(replace(inner, allowed=frozenset()), replace(prompt, clock=""))  # no tools

    return await scope.step(link.transform or "prompt", {"text": given}, key, work)


def _fill_all(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _fill_all(item, values) for name, item in value.items()}
    if isinstance(value, list):
        return [_fill_all(item, values) for item in value]
    if not isinstance(value, str):
        return value
    for name in variables_in(value):
        if name not in values:  # removed since the definition was checked
            raise ToolError(
                f"{{{name}}} has no value in this channel. An admin can use `vars set {name} VALUE`."
            )
    return fill(value, values)
