"""The forms that a result can be asked for in, as in "255 in hex"."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from bot.tool import ToolError
from tools.calculator import numbers
from tools.calculator.numbers import Number


def _in_base(code: str) -> Callable[[Number], str]:
    return lambda x: format(numbers.whole(x, "A number in another base"), code)


def _fraction(x: Number) -> str:
    if not isinstance(x, Fraction):
        raise ToolError(f"The result, {numbers.show(x)}, is not known as an exact fraction.")
    return str(x)


NOTATIONS: dict[str, Callable[[Number], str]] = {
    "%": lambda x: f"{numbers.show(numbers.multiply(x, Fraction(100)))}%",
    "decimal": numbers.show,
    "binary": _in_base("#b"),
    "octal": _in_base("#o"),
    "hex": _in_base("#x"),
    "fraction": _fraction,
    "scientific": lambda x: f"{Decimal(numbers.show(x)).normalize():e}",
}
