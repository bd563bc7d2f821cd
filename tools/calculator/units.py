"""What a unit's name means. pint supplies the definitions and never sees more than one checked word."""

import threading
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any


@dataclass(frozen=True)
class Unit:
    name: str
    label: str = field(compare=False)  # as it was typed
    scale: Fraction = field(compare=False)  # in base units
    dimensions: tuple[tuple[str, int], ...] = field(compare=False)
    zero: Fraction = field(compare=False, default=Fraction(0))  # in kelvin, for °C and °F


_KELVIN = (("kelvin", 1),)
_CELSIUS = Unit("celsius", "°C", Fraction(1), _KELVIN, Fraction("273.15"))
_FAHRENHEIT = Unit("fahrenheit", "°F", Fraction(5, 9), _KELVIN, Fraction("459.67") * 5 / 9)
_TEMPERATURES = {
    **dict.fromkeys(("c", "degc", "celsius", "centigrade"), _CELSIUS),
    **dict.fromkeys(("f", "degf", "fahrenheit"), _FAHRENHEIT),
}
# pint knows nearly every letter as something, but "2a + 3b" is algebra, and not years plus barns.
_LETTERS = frozenset("mgshdlLtKWVAJNB")
# Everyday spellings, which pint lacks or reads otherwise: to it, mb is a millibarn.
_SPELLINGS = {
    **{f"{prefix}b": f"{prefix.upper()}B" for prefix in "mgtp"},
    **{f"{prefix}b": f"{prefix}bit" for prefix in "MGT"},
    **dict.fromkeys(("kb", "KB"), "kB"),
    **dict.fromkeys(("acre", "acres"), "international_acre"),
    "Kb": "kbit",
    "mo": "month",
    "wk": "week",
    "wks": "week",
    "kwh": "kWh",
    "kw": "kW",
    "hz": "Hz",
    "mcg": "microgram",
    "Calorie": "kcal",
    "Calories": "kcal",
}
_AMERICAN = {"gallon", "quart", "pint", "cup", "fluid_ounce", "ton"}
_loading = threading.Lock()


@lru_cache(maxsize=512)
def find_unit(word: str) -> Unit | None:
    """Blocks for about a second the first time that pint is needed."""
    if word.lower() in _TEMPERATURES:
        return _TEMPERATURES[word.lower()]
    if len(word) > 40 or (len(word) == 1 and word not in _LETTERS):
        return None
    with _loading:
        return _ask_pint(word, word) or _ask_pint(word.lower(), word)


def _ask_pint(spelling: str, label: str) -> Unit | None:
    registry = _registry()
    readings = registry.parse_unit_name(_SPELLINGS.get(spelling, spelling))
    if not readings:
        return None
    prefix, name, _ = readings[0]
    try:
        if registry.Quantity(Fraction(0), prefix + name).to_root_units().magnitude:
            return None  # another scale with a shifted zero, or a logarithmic one
        scale, root = registry.get_root_units(prefix + name)
    except (TypeError, ValueError, AttributeError, ArithmeticError):
        return None
    powers = sorted(registry.Quantity(1, root).unit_items())
    if not powers or any(power != int(power) for _, power in powers):
        return None
    dimensions = tuple((base, int(power)) for base, power in powers)
    label = label.replace("_", " ")
    return Unit(prefix + name, f"US {label}" if name in _AMERICAN else label, Fraction(scale), dimensions)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    registry.define("international_acre = 43560 * foot ** 2")  # its own acre is the retired US survey one
    return registry
