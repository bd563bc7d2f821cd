"""Arithmetic at a bounded cost: a Fraction while the result is exact and of fair size, else a Decimal.

Everything here expects `CONTEXT` to be the current decimal context.
"""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from bot.tool import ToolError

Number = Fraction | Decimal

EXACT_DIGITS = 4_000
EXACT_BITS = int(EXACT_DIGITS * math.log2(10))
TRUSTED_DIGITS = 45  # of the 60 that are computed; the rest absorb rounding errors
NOISE = Decimal(f"1e-{TRUSTED_DIGITS}")
CONTEXT = decimal.Context(
    prec=60,
    Emax=999_999,
    Emin=-999_999,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow],
)
_SHOWN_DIGITS = 17
_SHOWN_EXACT_DIGITS = 40


def read(text: str) -> Number:
    if len(text) > EXACT_DIGITS:
        raise ToolError(f"A number can have at most {EXACT_DIGITS:,} digits.")
    if text[:2] in ("0x", "0o", "0b"):
        return _bounded(Fraction(int(text, 0)))
    value = Decimal(text)
    return _bounded(Fraction(value)) if abs(value.adjusted()) < EXACT_DIGITS else +value


def approximate(x: Number) -> Decimal:
    return x if isinstance(x, Decimal) else Decimal(x.numerator) / x.denominator


def settle(x: Number) -> Fraction:
    """Drops rounding noise, for steps that it would throw off: floor(sqrt(2)^2) must be 2."""
    if isinstance(x, Fraction):
        return x
    if x and not -EXACT_DIGITS < x.adjusted() < TRUSTED_DIGITS - 5:
        raise ToolError("That number is too large or too small for its last digits to be known.")
    return Fraction(decimal.Context(prec=TRUSTED_DIGITS).plus(x))


def whole(x: Number, what: str) -> int:
    exact = settle(x)
    if exact.denominator != 1:
        raise ToolError(f"{what} must be a whole number.")
    return exact.numerator


def add(a: Number, b: Number) -> Number:
    total = _combine(lambda x, y: x + y, a, b)
    if isinstance(total, Decimal) and abs(total) < abs(approximate(a)) * NOISE:
        return Decimal(0)
    return total


def multiply(a: Number, b: Number) -> Number:
    return _combine(lambda x, y: x * y, a, b)


def divide(a: Number, b: Number) -> Number:
    if not b:
        raise ZeroDivisionError
    return _combine(lambda x, y: x / y, a, b)


def modulo(a: Number, b: Number) -> Number:
    return _bounded(settle(a) % settle(b))


def power(base: Number, exponent: Number) -> Number:
    if not exponent:
        return Fraction(1)
    if not base:
        if exponent < 0:
            raise ZeroDivisionError
        return base
    if base < 0:
        ratio = settle(exponent)
        if ratio.denominator % 2 == 0:
            raise ToolError("A negative number has no real even root.")
        size = power(-base, exponent)
        return -size if ratio.numerator % 2 else size
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        root = _exact_root(base, exponent.denominator)
        if root is not None and (_bits(root) - 1) * abs(exponent.numerator) <= EXACT_BITS:
            return _bounded(root**exponent.numerator)
    near = approximate(base)
    if base != 1 and abs(near - 1) < Decimal("1e-40") and abs(approximate(exponent)) > Decimal("1e20"):
        raise ToolError("The base is too close to 1 for so large an exponent to give a reliable result.")
    return near ** approximate(exponent)


def show(x: Number) -> str:
    if not x:
        return "0"
    digits = _SHOWN_DIGITS
    if isinstance(x, Fraction):
        if x.denominator == 1:
            return str(x.numerator)
        short = decimal.Context(prec=_SHOWN_EXACT_DIGITS).divide(x.numerator, x.denominator)
        if short == x:
            digits = _SHOWN_EXACT_DIGITS
        elif short.adjusted() < _SHOWN_EXACT_DIGITS:
            digits = max(digits, short.adjusted() + 5)  # the whole part in full, and four decimals
    rounded = approximate(x).normalize(decimal.Context(prec=digits))
    return f"{rounded:f}" if -20 < rounded.adjusted() < digits else f"{rounded:e}"


def _combine(operation: Callable[[Any, Any], Number], a: Number, b: Number) -> Number:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return _bounded(operation(a, b))
    return operation(approximate(a), approximate(b))


def _bounded(x: Number) -> Number:
    return approximate(x) if isinstance(x, Fraction) and _bits(x) > EXACT_BITS else x


def _bits(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def _exact_root(x: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return x
    if degree == 2:
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
    elif degree <= _bits(x) <= 128:  # small enough for a float to find the only candidate
        root = Fraction(round(x.numerator ** (1 / degree)), round(x.denominator ** (1 / degree)))
    else:
        return None
    return root if root**degree == x else None
