"""Exact arithmetic with units, written the way people and small models write it."""

import asyncio

from pydantic import BaseModel, ConfigDict

from bot.tool import Tool, ToolContext, ToolError, ToolResult
from tools.calculator.parser import calculate, may_name_units
from tools.calculator.tokens import tokenize

MAX_CHARACTERS = 10_000
# Each operation is bounded, so a short expression costs less than handing it to a thread.
_INLINE_CHARACTERS = 100


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    expression: str


async def _run(arguments: Arguments, context: ToolContext) -> ToolResult:
    text = arguments.expression
    if len(text) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS:,} characters. Use the python tool.")
    if len(text) <= _INLINE_CHARACTERS and not may_name_units(tokens := tokenize(text)):
        return ToolResult(calculate(tokens))
    return ToolResult(await asyncio.to_thread(lambda: calculate(tokenize(text))))


calculator = Tool(
    "calculator",
    "Exact arithmetic and unit conversion, e.g. (12.5+3)*4^2, 15% of 80, sqrt(2), 5 miles in km",
    Arguments,
    _run,
)
