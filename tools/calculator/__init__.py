"""Exact arithmetic with units, written the way people and small models write it."""

from pydantic import BaseModel, ConfigDict

from bot.tool import ToolError, tool
from tools.calculator.parser import calculate
from tools.calculator.tokens import tokenize

MAX_CHARACTERS = 10_000


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    expression: str


@tool
def calculator(arguments: Arguments) -> str:
    """Exact arithmetic and unit conversion, e.g. (12.5+3)*4^2, 15% of 80, sqrt(2), 5 miles in km"""
    if len(arguments.expression) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS:,} characters. Use the python tool.")
    return calculate(tokenize(arguments.expression))
