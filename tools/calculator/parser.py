"""Reads and evaluates in one pass. Each method of `_Parser` binds more tightly than the one above it."""

import decimal
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from bot.tool import ToolError
from tools.calculator import numbers
from tools.calculator.functions import CONSTANTS, FUNCTIONS, call
from tools.calculator.notations import NOTATIONS
from tools.calculator.quantities import Quantity
from tools.calculator.tokens import FIND_IT_FIRST, Token
from tools.calculator.units import Unit, find_unit

_T = TypeVar("_T")

MAX_DEPTH = 50
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_CONVERSIONS = ("in", "to", "as")
_OPERATOR_WORDS = {*_CONVERSIONS, "of", "off", "more_than", "less_than", "mod", "choose"}
_WORDS = {*_OPERATOR_WORDS, *_SCALES, *CONSTANTS, *FUNCTIONS, *NOTATIONS}
_ALSO_UNITS = {"min", "degrees", "radians", "in"}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_PRODUCTS: dict[str, Callable[[Quantity, Quantity], Quantity]] = {
    "*": operator.mul,
    "of": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "mod": operator.mod,
    "choose": lambda n, k: call("comb", [n, k]),
}
_ONE, _HUNDRED = Quantity(Fraction(1)), Quantity(Fraction(100))


def calculate(tokens: list[Token]) -> str:
    parser = _Parser(tokens)
    try:
        with decimal.localcontext(numbers.CONTEXT):
            result = parser.answer()
    except ZeroDivisionError:
        raise ToolError("Division by zero is undefined.") from None
    except ArithmeticError:
        raise ToolError("A number in this calculation is too large or too small to compute.") from None
    return f"{result} ({'; '.join(dict.fromkeys(parser.notes))})" if parser.notes else result


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.notes: list[str] = []  # how anything with two common meanings was read
        self._tokens = tokens
        self._position = 0
        self._depth = 0

    def answer(self) -> str:
        value = self._conversion(self._sum().simplified())
        if sign := self._take(*_COMPARISONS):
            other = self._sum().to(value.units)
            result = str(_COMPARISONS[sign](numbers.add(value.amount, -other.amount), 0)).lower()
        elif self._take(*_CONVERSIONS):
            if not (notation := self._take(*NOTATIONS)):
                raise self._unexpected()
            result = NOTATIONS[notation](value.plain())
        else:
            result = str(value)
        if self._peek().kind != "end":
            raise self._unexpected()
        return result

    def _conversion(self, value: Quantity) -> Quantity:
        if self._peek().text.lower() not in _CONVERSIONS or self._peek(1).text.lower() in NOTATIONS:
            return value
        self._position += 1
        target = self._with_unit(_ONE)
        while sign := self._take("*", "/"):
            target = _PRODUCTS[sign](target, self._with_unit(_ONE))
        return value.to(target.units)

    def _sum(self) -> Quantity:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() if sign == "+" else -self._product()
        if word := self._take("off", "less_than", "more_than"):
            if word == "off" and self._peek().kind == "end":
                return value  # 80 - 15% off
            base = self._nested(self._sum)
            return base + value if word == "more_than" else base - value
        return value

    def _product(self) -> Quantity:
        value, divided = self._share(), False
        while True:
            if sign := self._take(*_PRODUCTS):
                per_unit = sign == "/" and self._unit_ahead()
                value = _PRODUCTS[sign](value, self._with_unit(_ONE) if per_unit else self._share())
                divided = sign not in ("*", "of")
            elif not self._implies_multiplication():
                return value
            elif divided:
                raise ToolError("a/b(c) is ambiguous. Write (a/b)*c or a/(b*c).")
            else:
                value *= self._share()

    def _share(self) -> Quantity:
        """Binds before division, so that 30 / 25% of 80 divides by 20."""
        value = self._signed()
        while value.percent and self._take("of"):
            share = self._signed()
            value = Quantity((value * share).amount, share.units, share.percent)
        return value

    def _signed(self) -> Quantity:
        if sign := self._take("-", "+"):
            value = self._nested(self._signed)
            return -value if sign == "-" else value
        return self._measure()

    def _measure(self) -> Quantity:
        value = self._power()
        while scale := self._take(*_SCALES):
            value *= Quantity(Fraction(_SCALES[scale]))
        if self._percent_ahead():
            if self._peek(-2).text == "^":
                raise ToolError("a^b% is ambiguous. Write a^(b%) or (a^b)%.")
            self._position += 1
            return Quantity((value / _HUNDRED).plain(), percent=True)
        if not self._unit_ahead():
            return value
        value = self._with_unit(value)
        while self._peek().kind == "number" and self._unit_ahead(1):  # 5 ft 10 in
            value += self._with_unit(self._atom())
        while self._unit_ahead():  # 3 kW h
            value = self._with_unit(value)
        while self._peek().text == "/" and self._unit_ahead(1):  # 90 km / 60 km/h divides by a speed
            self._position += 1
            value /= self._with_unit(_ONE)
        return value

    def _power(self) -> Quantity:
        value = self._atom()
        if self._take("!"):
            value = call("factorial", [value])
        return value ** self._nested(self._exponent) if self._take("^") else value

    def _exponent(self) -> Quantity:
        if sign := self._take("-", "+"):
            return -self._power() if sign == "-" else self._power()
        return self._power()

    def _atom(self) -> Quantity:
        token = self._peek()
        if token.kind == "number":
            is_fraction = self._fraction_ahead()
            self._position += 3 if is_fraction else 1
            value = Quantity(numbers.read(token.text))
            return value / Quantity(numbers.read(self._peek(-1).text)) if is_fraction else value
        if opening := self._take("(", "["):
            value = self._conversion(self._nested(self._sum))
            self._expect(")" if opening == "(" else "]")
            return value
        if name := self._take(*CONSTANTS):
            return Quantity(CONSTANTS[name])
        if name := self._take(*FUNCTIONS):
            return self._call(name)
        raise self._unexpected()

    def _call(self, name: str) -> Quantity:
        self._take("of")
        if self._take("("):
            arguments = self._nested(self._arguments)
            self._expect(")")
        else:
            arguments = [self._nested(self._signed)]
            if self._implies_multiplication():
                raise ToolError(f"Put the argument of {name} in parentheses.")
        if name == "log" and len(arguments) == 1:
            self.notes.append("log is base 10; ln is the natural logarithm")
        result = call(name, arguments)
        if name in ("sin", "cos", "tan") and not arguments[0].units and not -7 < arguments[0].amount < 7:
            self.notes.append("the angle is in radians; for degrees write 30 deg")
        return result

    def _arguments(self) -> list[Quantity]:
        values: list[Quantity] = []
        while not values or self._take(","):
            if self._take("["):
                values += self._nested(self._arguments)
                self._expect("]")
            else:
                values.append(self._conversion(self._sum()))
        return values

    def _with_unit(self, value: Quantity) -> Quantity:
        if not (unit := self._unit(self._peek())):
            raise self._unexpected()
        self._position += 1
        measure = Quantity(Fraction(1), {unit: 1})
        if self._take("^"):
            return value * measure ** self._nested(self._exponent)
        return value * measure if value.units else Quantity(value.amount, measure.units)

    def _unit(self, token: Token) -> Unit | None:
        word = token.text.lower()
        if token.kind != "word" or (word in _WORDS and word not in _ALSO_UNITS):
            return None
        return find_unit(token.text)

    def _unit_ahead(self, distance: int = 0) -> bool:
        token, following = self._peek(distance), self._peek(distance + 1)
        word = token.text.lower()
        if word in FUNCTIONS and (following.text == "(" or following.kind == "number"):
            return word == "min" and following.kind == "number"  # 5 min 30 s
        if word == "in":  # inches, unless what follows is something to convert to
            after_unit = self._unit(self._peek(distance - 1)) is not None
            converts = following.kind == "word" and following.text.lower() not in _CONVERSIONS
            return not (after_unit or converts or following.text == "%")
        return self._unit(token) is not None

    def _fraction_ahead(self) -> bool:
        """Whether this is like 1/2 cup, where the unit belongs to the whole fraction."""
        top, slash, bottom = (self._peek(distance) for distance in range(3))
        if slash.text != "/" or bottom.kind != "number" or slash.spaced or self._peek(-1).text == "^":
            return False
        return self._unit_ahead(3) and numbers.read(top.text) < numbers.read(bottom.text)

    def _percent_ahead(self) -> bool:
        """Whether a % here means percent, and not a remainder."""
        sign, following = self._peek(), self._peek(1)
        if sign.text != "%":
            return False
        if following.text == "-":
            return not (sign.spaced and following.spaced and not self._peek(2).spaced)  # 10 % -3
        if following.kind != "number" and following.text != "(":
            return following.text.lower() not in (*CONSTANTS, *FUNCTIONS)
        if not sign.spaced and (following.spaced or following.text == "("):
            raise ToolError("That % is ambiguous. Write 25% of 300 for a share, or 25 mod 3 for a remainder.")
        return False

    def _implies_multiplication(self) -> bool:
        token = self._peek()
        if token.kind == "number":
            return self._peek(-1).text == ")" and not token.spaced
        return token.text in ("(", "[") or token.text.lower() in CONSTANTS or token.text.lower() in FUNCTIONS

    def _nested(self, read: Callable[[], _T]) -> _T:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ToolError(f"The expression is nested more than {MAX_DEPTH} deep.")
        result = read()
        self._depth -= 1
        return result

    def _peek(self, distance: int = 0) -> Token:
        return self._tokens[min(self._position + distance, len(self._tokens) - 1)]

    def _take(self, *choices: str) -> str:
        text = self._peek().text.lower()
        if text not in choices:
            return ""
        self._position += 1
        return text

    def _expect(self, sign: str) -> None:
        if not self._take(sign):
            raise (
                ToolError(f"A closing {sign} is missing.")
                if self._peek().kind == "end"
                else self._unexpected()
            )

    def _unexpected(self) -> ToolError:
        token = self._peek()
        text = token.text[:40]
        if token.kind == "end":
            return ToolError("The expression ends too soon: a number or a unit is missing.")
        if token.kind == "number":
            return ToolError(f"An operator is missing before {text}. Use + - * / or ^.")
        if text == ",":
            return ToolError(
                "Give one expression at a time. For a list, write sum(1, 2, 3) or mean(1, 2, 3)."
            )
        if token.kind == "sign" or text.lower() in _WORDS:
            return ToolError(f"Unexpected '{text}'. Write the expression like 12 * (3 + 4).")
        if self._peek(1).text == "(":
            return ToolError(f"Unknown function '{text}'. Use the python tool for this.")
        return ToolError(f"Unknown name '{text}'. Use numbers only, or the python tool. {FIND_IT_FIRST}")
