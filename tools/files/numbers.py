"""Reads a number as people write it."""

import math
import re
from typing import NamedTuple

_CURRENCY = r"(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł"
_MEASURE = r"%|°[CF]?|[mk]?g|[mck]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|h|hrs?|min|m?s|days?|pcs|kWh?|[KMGT]B"
UNIT = re.compile(f"{_CURRENCY}|{_MEASURE}")

_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})")
_WRITTEN = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][-+][0-9]{1,3}|(?<=\.[0-9])[eE][0-9]{1,3})?"
    rf"(?:[.,]-| ?(?P<after>{UNIT.pattern})?(?P<end>[-)]?))"
)
_SIGNS = {("", ""): 1, ("+", ""): 1, ("-", ""): -1, ("", "-"): -1, ("(", ")"): -1}
_TYPOGRAPHY = str.maketrans("−–－’．，", "---'.,")
# Thousands come in threes, or in India's twos and a three.
_WITH_POINT = re.compile(
    r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_WITH_COMMA = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,[0-9]+)?")
_NO_GROUPS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|\+[0-9 ]{10,}")


class Number(NamedTuple):
    """Its value if the decimal mark is a point, and if it is a comma. None where that cannot be."""

    point: float | None
    comma: float | None
    unit: str = ""


def is_code(text: str) -> bool:
    """Digits that would lose something as a number: a postcode, a card number, a telephone number."""
    return _CODE.fullmatch(text) is not None


def read_number(cell: str | float) -> Number | None:
    if not isinstance(cell, str):
        return Number(cell, cell)
    if _PLAIN.fullmatch(cell):
        return Number(int(cell), int(cell))
    match = (
        _WRITTEN.fullmatch(cell if cell.isascii() else cell.translate(_TYPOGRAPHY))
        if len(cell) < 60
        else None
    )
    if not match or (match["before"] and match["after"]):
        return None
    sign = _SIGNS.get((match["sign"] + match["inner"], match["end"] or ""))
    if sign is None:
        return None

    def value(pattern: re.Pattern[str], mark: str) -> float | None:
        if not pattern.fullmatch(match["digits"]):
            return None
        number = sign * float(match["digits"].translate(_NO_GROUPS[mark]) + (match["exponent"] or ""))
        return whole_if_exact(number) if math.isfinite(number) else None

    number = Number(value(_WITH_POINT, "."), value(_WITH_COMMA, ","), match["before"] or match["after"] or "")
    return None if number.point is None and number.comma is None else number


def whole_if_exact(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
