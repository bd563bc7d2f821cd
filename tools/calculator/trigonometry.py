"""Trigonometry at the calculator's precision, which `decimal` lacks and floats cannot give."""

from decimal import Decimal

from bot.tool import ToolError
from tools.calculator.numbers import NOISE

PI = Decimal("3.141592653589793238462643383279502884197169399375105820974944592")
_LARGEST_ANGLE = 10**12


def sin(x: Decimal) -> Decimal:
    if abs(x) > _LARGEST_ANGLE:
        raise ToolError("That angle is too large for a reliable result.")
    term = total = angle = x.remainder_near(2 * PI)
    for n in range(2, 70, 2):
        term *= -angle * angle / (n * (n + 1))
        total += term
    return total if abs(total) > abs(x) * NOISE else Decimal(0)


def cos(x: Decimal) -> Decimal:
    return sin(abs(x) + PI / 2)


def tan(x: Decimal) -> Decimal:
    if not (cosine := cos(x)):
        raise ToolError("The tangent of a right angle is undefined.")
    return sin(x) / cosine


def atan(x: Decimal) -> Decimal:
    for _ in range(4):  # each pass halves the angle, so that the series converges quickly
        x /= 1 + (1 + x * x).sqrt()
    return 16 * sum(((-1) ** n * x ** (2 * n + 1) / (2 * n + 1) for n in range(30)), Decimal(0))


def atan2(y: Decimal, x: Decimal) -> Decimal:
    if not x:
        return PI / 2 * y.compare(0)
    return atan(y / x) + (0 if x > 0 else -PI if y < 0 else PI)


def asin(x: Decimal) -> Decimal:
    return atan2(x, _other_leg(x))


def acos(x: Decimal) -> Decimal:
    return atan2(_other_leg(x), x)


def _other_leg(x: Decimal) -> Decimal:
    if abs(x) > 1 + NOISE:
        raise ToolError("asin and acos take a number from -1 to 1.")
    return max(1 - x * x, Decimal(0)).sqrt()
