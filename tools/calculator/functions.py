"""The functions and constants that an expression can name."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from operator import add, mul

from bot.tool import ToolError
from tools.calculator import numbers, trigonometry
from tools.calculator.numbers import Number, approximate, settle, whole
from tools.calculator.quantities import Quantity

LARGEST_FACTORIAL = 1_400  # just under numbers.EXACT_DIGITS
_PI = trigonometry.PI
CONSTANTS = {
    "pi": _PI,
    "tau": numbers.CONTEXT.multiply(_PI, 2),
    "e": numbers.CONTEXT.exp(1),
}


@dataclass(frozen=True)
class Function:
    apply: Callable[..., Quantity]
    fewest: int = 1
    most: int | None = 1


def call(name: str, arguments: list[Quantity]) -> Quantity:
    function = FUNCTIONS[name]
    if not function.fewest <= len(arguments) <= (function.most or len(arguments)):
        wanted = {function.fewest: "", None: " or more"}.get(function.most, f" or {function.most}")
        raise ToolError(f"{name} takes {function.fewest}{wanted} argument(s), and got {len(arguments)}.")
    return function.apply(*arguments)


def _of(numerator: int, denominator: int = 1) -> Quantity:
    return Quantity(Fraction(numerator, denominator))


def _real(function: Callable[..., Decimal]) -> Callable[..., Quantity]:
    return lambda *values: Quantity(function(*(approximate(value.plain()) for value in values)))


def _of_angle(function: Callable[[Decimal], Decimal]) -> Callable[[Quantity], Quantity]:
    return lambda angle: Quantity(function(approximate(_radians(angle))))


def _radians(angle: Quantity) -> Number:
    for unit, power in angle.units.items():
        if len(angle.units) == power == 1 and unit.dimensions == (("radian", 1),):
            return numbers.multiply(angle.amount, unit.scale)
    return angle.plain()


def _counting(function: Callable[..., int]) -> Callable[..., Quantity]:
    return lambda *values: _of(function(*(whole(value.plain(), "Each argument") for value in values)))


def _rounding(function: Callable[[Fraction], int]) -> Callable[..., Quantity]:
    def apply(value: Quantity, places: Quantity | None = None) -> Quantity:
        digits = whole(places.plain(), "The number of decimal places") if places else 0
        if abs(digits) > 40:
            raise ToolError("Round to at most 40 places.")
        value, step = value.simplified(), Fraction(10) ** -digits
        return Quantity(numbers.multiply(Fraction(function(settle(value.amount) / step)), step), value.units)

    return apply


def _to_multiple(function: Callable[[Fraction], int]) -> Callable[[Quantity, Quantity], Quantity]:
    def apply(value: Quantity, step: Quantity) -> Quantity:
        value = value.to(step.units) if step.units else value.simplified()
        count = function(settle(value.amount) / settle(step.amount))
        return Quantity(numbers.multiply(Fraction(count), step.amount), value.units)

    return apply


def _to_figures(value: Quantity, figures: Quantity) -> Quantity:
    count, value = whole(figures.plain(), "The number of significant figures"), value.simplified()
    if not 1 <= count <= 40:
        raise ToolError("Round to between 1 and 40 significant figures.")
    last_place = approximate(settle(value.amount)).adjusted() + 1 - count
    return _to_multiple(_half_away_from_zero)(value, Quantity(Fraction(10) ** last_place))


def _half_away_from_zero(x: Fraction) -> int:
    return math.trunc(x + Fraction(1 if x > 0 else -1, 2))


def _factorial(n: int) -> int:
    if not 0 <= n <= LARGEST_FACTORIAL:
        raise ToolError(f"A factorial takes a whole number from 0 to {LARGEST_FACTORIAL:,}.")
    return math.factorial(n)


def _selections(n: int, k: int, *, ordered: bool) -> int:
    if n < 0 or k < 0:
        raise ToolError("comb and perm take numbers that are not negative.")
    factors = k if ordered else min(k, n - k)
    if k <= n and factors * n.bit_length() > numbers.EXACT_BITS:
        raise OverflowError
    return math.perm(n, k) if ordered else math.comb(n, k)


def _lcm(*values: int) -> int:
    result = 1
    for value in values:
        result = math.lcm(result, value)
        if result.bit_length() > numbers.EXACT_BITS:
            raise OverflowError
    return result


def _log(x: Decimal, base: Decimal | None = None) -> Decimal:
    if x <= 0 or (base is not None and (base <= 0 or base == 1)):
        raise ToolError("A logarithm takes a positive number, and a positive base other than 1.")
    return x.ln() / base.ln() if base else x.ln()


def _sum(*values: Quantity) -> Quantity:
    return reduce(add, (Quantity(value.amount, value.units) for value in values))


def _mean(*values: Quantity) -> Quantity:
    return _sum(*values) / _of(len(values))


def _sorted(values: tuple[Quantity, ...]) -> list[Quantity]:
    return sorted(values, key=lambda value: value.to(values[0].units).amount)


def _median(*values: Quantity) -> Quantity:
    return _mean(*_sorted(values)[(len(values) - 1) // 2 : len(values) // 2 + 1])


def _variance(*values: Quantity, sample: bool) -> Quantity:
    mean = _mean(*values)
    return _sum(*((_sum(value, -mean)) ** _of(2) for value in values)) / _of(len(values) - sample)


FUNCTIONS = {
    "sqrt": Function(lambda x: x ** _of(1, 2)),
    "cbrt": Function(lambda x: x ** _of(1, 3)),
    "root": Function(lambda x, degree: x ** (_of(1) / degree), 2, 2),
    "pow": Function(lambda x, y: x**y, 2, 2),
    "mod": Function(lambda x, y: x % y, 2, 2),
    "abs": Function(lambda x: -x if x.amount < 0 else x),
    "float": Function(lambda x: x),
    "round": Function(_rounding(_half_away_from_zero), 1, 2),
    "floor": Function(_rounding(math.floor)),
    "ceil": Function(_rounding(math.ceil)),
    "mround": Function(_to_multiple(_half_away_from_zero), 2, 2),
    "mfloor": Function(_to_multiple(math.floor), 2, 2),
    "mceil": Function(_to_multiple(math.ceil), 2, 2),
    "sigfig": Function(_to_figures, 2, 2),
    "trunc": Function(_rounding(math.trunc)),
    "exp": Function(_real(Decimal.exp)),
    "ln": Function(_real(_log), 1, 2),
    "log": Function(_real(lambda x, base=Decimal(10): _log(x, base)), 1, 2),
    "log10": Function(_real(lambda x: _log(x, Decimal(10)))),
    "log2": Function(_real(lambda x: _log(x, Decimal(2)))),
    "sin": Function(_of_angle(trigonometry.sin)),
    "cos": Function(_of_angle(trigonometry.cos)),
    "tan": Function(_of_angle(trigonometry.tan)),
    "asin": Function(_real(trigonometry.asin)),
    "acos": Function(_real(trigonometry.acos)),
    "atan": Function(_real(trigonometry.atan)),
    "atan2": Function(_real(trigonometry.atan2), 2, 2),
    "sinh": Function(_real(lambda x: (x.exp() - (-x).exp()) / 2)),
    "cosh": Function(_real(lambda x: (x.exp() + (-x).exp()) / 2)),
    "tanh": Function(_real(lambda x: 1 - 2 / ((2 * x).exp() + 1))),
    "degrees": Function(_of_angle(lambda x: x * 180 / _PI)),
    "radians": Function(_real(lambda x: x * _PI / 180)),
    "hypot": Function(lambda *sides: _sum(*(side * side for side in sides)) ** _of(1, 2), 2, None),
    "factorial": Function(_counting(_factorial)),
    "comb": Function(_counting(partial(_selections, ordered=False)), 2, 2),
    "perm": Function(_counting(partial(_selections, ordered=True)), 2, 2),
    "gcd": Function(_counting(math.gcd), 2, None),
    "lcm": Function(_counting(_lcm), 2, None),
    "sum": Function(_sum, 1, None),
    "product": Function(lambda *values: reduce(mul, values), 1, None),
    "min": Function(lambda *values: _sorted(values)[0], 1, None),
    "max": Function(lambda *values: _sorted(values)[-1], 1, None),
    "len": Function(lambda *values: _of(len(values)), 1, None),
    "mean": Function(_mean, 1, None),
    "median": Function(_median, 1, None),
    "variance": Function(partial(_variance, sample=True), 2, None),
    "pvariance": Function(partial(_variance, sample=False), 1, None),
    "stdev": Function(lambda *values: _variance(*values, sample=True) ** _of(1, 2), 2, None),
    "pstdev": Function(lambda *values: _variance(*values, sample=False) ** _of(1, 2), 1, None),
}
_SYNONYMS = {
    "average": "mean",
    "avg": "mean",
    "prod": "product",
    "minimum": "min",
    "maximum": "max",
    "int": "trunc",
    "ceiling": "ceil",
    "power": "pow",
    "fabs": "abs",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "ncr": "comb",
    "npr": "perm",
}
FUNCTIONS |= {synonym: FUNCTIONS[name] for synonym, name in _SYNONYMS.items()}
