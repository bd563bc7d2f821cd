"""Short programs, run in a sandbox."""

import asyncio
from contextlib import AsyncExitStack

from pydantic import BaseModel, ConfigDict

from bot.agent.scope import ScopedContext
from bot.tool import Tool, tool
from tools.python.functions import ToolFunctions
from tools.python.program import prepare
from tools.python.sandbox import Sandbox

DESCRIPTION = (
    "Run a short Python program, for sorting, counting and problems of many steps. "
    "Name a variable for each step, and print() the answer. "
    "No files, network or packages. Other tools can be called as functions."
)
TIMEOUT = 120.0  # with the wait for a free worker, and for the tools that the program calls


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    code: str


def python_tool(stack: AsyncExitStack) -> Tool:
    """The sandbox starts on first use, and stops when `stack` closes."""
    sandbox = Sandbox()
    stack.push_async_callback(sandbox.close)

    @tool(description=DESCRIPTION, timeout=TIMEOUT, calls_tools=True)
    async def python(arguments: Arguments, context: ScopedContext) -> str:
        program = await asyncio.to_thread(prepare, arguments.code)
        return await sandbox.run(program, ToolFunctions(context.scope), context.timezone)

    return python
