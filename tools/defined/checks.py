"""Finds what is wrong with an agent or a chain when it is defined, and not when somebody relies on it."""

from collections.abc import Collection, Mapping

from bot.common.errors import Refused
from bot.common.limits import AGENT_DEPTH
from bot.common.templates import RESERVED_NAMES, variables_in
from bot.common.wording import hint, one_line
from bot.tool import TOOL_NAME, Tool
from tools.defined.schema import AgentSpec, ChainSpec, ChainStep, DataSpec, Spec


def check_name(name: str) -> None:
    if not TOOL_NAME.fullmatch(name):
        raise Refused("A tool's name has 1 to 64 letters, digits, `_` or `-`, and no spaces.")


def check(
    name: str, specs: Mapping[str, Spec], tools: Mapping[str, Tool | None], variables: Collection[str]
) -> None:
    """Checks `specs[name]`. `tools` are all others that exist, with None where the schema is not known."""
    spec, known = specs[name], {**tools, **dict.fromkeys(specs)}
    if isinstance(spec, AgentSpec):
        _check_variables("The instructions use", variables_in(spec.instructions), variables)
        for used in spec.tools:
            _check_exists("The agent uses", used, known)
    elif isinstance(spec, ChainSpec):
        on_offer = [*RESERVED_NAMES, *variables]
        for number, step in enumerate(spec.steps, 1):
            label = f"Step {number}" + (f" (`{step.name}`)" if step.name else "")
            _check_variables(f"{label} uses", variables_in(str(step.prompt or step.input)), on_offer)
            if step.calls:
                _check_exists(f"{label} calls", step.calls, known)
                _check_input(label, step, known[step.calls])
            on_offer += [step.name] if step.name else []
    heights: dict[str, int] = {}
    for root in (name, *specs):  # a new definition can also make those that use it too deep
        if _height(root, specs, (), heights) > AGENT_DEPTH:
            raise Refused(f"`{root}` would nest agents and chains more than {AGENT_DEPTH} deep.")


def _check_variables(subject: str, wanted: Collection[str], on_offer: Collection[str]) -> None:
    for variable in wanted:
        if variable not in on_offer:
            offered = ", ".join(f"`{{{name}}}`" for name in dict.fromkeys(on_offer)) or "none"
            raise Refused(
                f"{subject} `{{{variable}}}`, which has no value. On offer: {offered}. "
                "`vars set` adds one, and so does [vars] in the operator's file."
            )


def _check_exists(subject: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise Refused(f"{subject} `{one_line(name, 64)}`, which is no tool here. {hint(name, known)}")


def _check_input(label: str, step: ChainStep, tool: Tool | None) -> None:
    if tool is None:
        return
    parameters = tool.schema.parameters
    takes = parameters.get("properties", {})
    given = step.input if isinstance(step.input, dict) else dict.fromkeys(list(takes)[:1])
    for argument in given:
        if argument not in takes:
            raise Refused(
                f"{label}: `{tool.name}` has no argument `{one_line(argument, 64)}`. {hint(argument, takes)}"
            )
    if missing := [argument for argument in parameters.get("required", ()) if argument not in given]:
        raise Refused(
            f"{label}: `{tool.name}` also needs `{missing[0]}`. Give `input` as a table of arguments."
        )


def _height(name: str, specs: Mapping[str, Spec], callers: tuple[str, ...], known: dict[str, int]) -> int:
    if name in callers:
        cycle = " → ".join(f"`{part}`" for part in (*callers[callers.index(name) :], name))
        raise Refused(f"That would be a cycle: {cycle}.")
    spec = specs.get(name)
    if spec is None or isinstance(spec, DataSpec):
        return 0
    if name not in known:
        known[name] = 1 + max(
            (_height(used, specs, (*callers, name), known) for used in spec.uses), default=0
        )
    return known[name]
