"""An agent as a tool: the same loop on a path of its own, with its own instructions and fewer tools."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from bot.agent.scope import ScopedContext
from bot.common.templates import fill, variables_in
from bot.tool import Tool, ToolError, ToolResult, tool
from tools.defined.schema import AgentSpec

Request = Annotated[str, Field(description="The whole request, with every detail")]


def agent_tool(name: str, spec: AgentSpec) -> Tool:
    @tool(name=name, description=spec.description, return_direct=spec.direct, timeout=None, calls_tools=True)
    async def run(input: Request, context: ScopedContext) -> ToolResult:
        policy = await context.scope.turn.policy()
        instructions = filled(spec.instructions, policy.variables)
        return await context.scope.nested(spec.tools).converse(instructions, input)

    return run


def filled(template: str, values: Mapping[str, str]) -> str:
    for name in variables_in(template):
        if name not in values:  # removed since the definition was checked
            raise ToolError(
                f"{{{name}}} has no value in this channel. An admin can use `vars set {name} VALUE`."
            )
    return fill(template, values)
