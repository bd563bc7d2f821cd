"""Numbers that carry units."""

from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction

from bot.tool import ToolError
from tools.calculator import numbers
from tools.calculator.numbers import Number
from tools.calculator.units import Unit

_LARGEST_UNIT_POWER = 12


@dataclass(frozen=True)
class Quantity:
    amount: Number
    units: dict[Unit, int] = field(default_factory=dict)  # each with its power
    percent: bool = False  # written with %, so that 200 + 10% is 220

    def __neg__(self) -> "Quantity":
        return replace(self, amount=-self.amount)

    def __add__(self, other: "Quantity") -> "Quantity":
        _refuse_temperatures(self, other)
        if other.percent and not self.percent:
            other = self * other
        total = numbers.add(self.amount, other.to(self.units).amount)
        return Quantity(total, self.units, self.percent and other.percent)

    def __sub__(self, other: "Quantity") -> "Quantity":
        return self + -other

    def __mul__(self, other: "Quantity") -> "Quantity":
        return Quantity(numbers.multiply(self.amount, other.amount), self._units_with(other, 1))

    def __truediv__(self, other: "Quantity") -> "Quantity":
        return Quantity(numbers.divide(self.amount, other.amount), self._units_with(other, -1))

    def __floordiv__(self, other: "Quantity") -> "Quantity":
        return Quantity(Fraction(numbers.settle((self / other).plain()) // 1))

    def __mod__(self, other: "Quantity") -> "Quantity":
        _refuse_temperatures(self, other)
        return Quantity(numbers.modulo(self.amount, other.to(self.units).amount), self.units)

    def __pow__(self, other: "Quantity") -> "Quantity":
        _refuse_temperatures(self)
        base, exponent = self.simplified(), other.plain()
        units = {
            unit: numbers.whole(numbers.multiply(exponent, Fraction(power)), "The power of a unit")
            for unit, power in base.units.items()
        }
        return Quantity(numbers.power(base.amount, exponent), _checked(units))

    def plain(self) -> Number:
        return self.to({}).amount

    def to(self, units: dict[Unit, int]) -> "Quantity":
        if units == self.units:
            return Quantity(self.amount, units)
        if _dimensions(units) != _dimensions(self.units):
            have, want = (_label(side) or "a plain number" for side in (self.units, units))
            raise ToolError(f"Cannot convert {have} to {want}. Use matching units, or numbers only.")
        shift = sum(unit.zero for unit in self.units) - sum(unit.zero for unit in units)
        base = numbers.add(numbers.multiply(self.amount, _scale(self.units)), Fraction(shift))
        return Quantity(numbers.divide(base, _scale(units)), units)

    def simplified(self) -> "Quantity":
        """Merges units of one kind into the first of them: miles/hour times minutes is miles."""
        if not _dimensions(self.units):
            return self.to({})
        first: dict[object, Unit] = {}
        merged: Counter[Unit] = Counter()
        for unit, power in self.units.items():
            merged[first.setdefault(unit.dimensions, unit)] += power
        return self.to(_checked(merged))

    def __str__(self) -> str:
        return f"{numbers.show(self.amount)} {_label(self.units)}".rstrip()

    def _units_with(self, other: "Quantity", sign: int) -> dict[Unit, int]:
        _refuse_temperatures(self, other)
        units = dict(self.units)
        for unit, power in other.units.items():
            units[unit] = units.get(unit, 0) + sign * power
        return _checked(units)


def _refuse_temperatures(*quantities: Quantity) -> None:
    # A difference of 20 °F and a reading of 20 °F convert differently, and nothing says which is meant.
    if any(unit.zero for quantity in quantities for unit in quantity.units):
        raise ToolError("°C and °F can only be converted, as in (70 + 2) F in C. Calculate without the unit.")


def _checked(units: dict[Unit, int]) -> dict[Unit, int]:
    if sum(map(abs, units.values())) > _LARGEST_UNIT_POWER:
        raise ToolError("That is too many units multiplied together. Use numbers only.")
    return {unit: power for unit, power in units.items() if power}


def _dimensions(units: dict[Unit, int]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for unit, power in units.items():
        total.update({base: power * times for base, times in unit.dimensions})
    return {base: power for base, power in total.items() if power}


def _scale(units: dict[Unit, int]) -> Fraction:
    scale = Fraction(1)
    for unit, power in units.items():
        scale *= unit.scale**power
    return scale


def _label(units: dict[Unit, int]) -> str:
    above: list[str] = []
    below: list[str] = []
    for unit, power in units.items():
        (above if power > 0 else below).append(unit.label + (f"^{abs(power)}" if abs(power) > 1 else ""))
    if below and not above:
        return "per " + " per ".join(below)
    return "/".join(["*".join(above), *below])
