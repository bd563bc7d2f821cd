"""Finds the numbers in a lower-case text, and what each may have been rounded from."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from decimal import Decimal

from bot.verify.dates import RANGE, times_of
from bot.verify.figure import Figure
from bot.verify.numerals import (
    AND_A_HALF,
    CHINESE,
    DIGITS,
    SCALE,
    WORDS,
    chinese_value,
    digit_values,
    spelled_value,
)

_PERCENT = r"%|per ?cent\b|prozent\b|pct\b"
_DURATIONS = {
    r"min(?:ute[sn]?|s)?\b|分钟": ("minutes", 1),
    r"(?:hours?|hrs?|h|stunden?)\b|个?小时": ("minutes", 60),
    r"(?:days?|tag(?:en?)?)\b|天": ("minutes", 1440),
    r"(?:weeks?|wochen?)\b|周|个?星期": ("minutes", 10_080),
    r"(?:months?|monat(?:en?)?)\b|个月": ("months", 1),
    r"(?:years?|jahr(?:en?)?)\b|年": ("months", 12),
}
_UNIT = "|".join([*_DURATIONS, r"(?:dollars?|euros?|pounds?|eur|usd)\b|[€元岁]|[美欧]元"])
_AMOUNT = re.compile(
    rf"(?P<per_hundred>百分之)?"
    rf"(?:(?:(?P<and_a_half>{AND_A_HALF})|(?P<digits>{DIGITS})(?P<fraction> ?[¼½¾])?)(?P<scale>{SCALE})?"
    rf"|(?P<words>{WORDS})|(?P<chinese>{CHINESE}))(?: {{0,3}}(?P<percent>{_PERCENT}))?"
)
_UNIT_AFTER = re.compile(rf"[ -]{{0,3}}(?:(?:working|business|calendar) )?({_UNIT})")
_SCALE_OF_RANGE = re.compile(rf"{RANGE}[$€£]?{DIGITS}({SCALE})")
_RANGE_AFTER = re.compile(RANGE)
_BEFORE_AN_HOUR = re.compile(r"(?:\b(?:at|from|to|until|till|by|between|and|um|von|bis|ab) |-)$")
_BEFORE_AN_ID = re.compile(r"(?:[#!]|[a-z]-|\b(?:pr|issue|ticket|request) )$")
_IN_A_NAME = re.compile(r"(?<!usd|eur|gbp|chf|cny|rmb)(?<=[a-z_])")
_CURRENCY = r"[ ~]{0,4}(?:[a-z]{0,3}[$€£¥] ?)?$"
_ABOUT = re.compile(
    r"(?:\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|close to|under|less than|"
    rf"fewer than|etwa|rund|ca\.|circa|ungefähr|knapp|fast|unter)|[~≈约近]|大概|不到){_CURRENCY}"
)
_OVER = re.compile(rf"(?:\b(?:over|more than|above|upwards of|über|mehr als|gut)|超过|逾){_CURRENCY}")
_VAGUE = re.compile("[百千万萬亿億].?|[^十百千万萬亿億]{2}|hundred|hundert|thousand|tausend|dozen|dutzend")
_PARTS = {"third": 3, "drittel": 3, "quarter": 4, "viertel": 4, "fifth": 5, "fünftel": 5, "tenth": 10}
_FRACTION = re.compile(
    rf"\b(?P<count>a|one|two|three|four|nine|ein|zwei|drei|vier)[- ]?(?P<part>{'|'.join(_PARTS)})s?\b"
    r"|(?P<below>[二三四五十])分之(?P<above>[一二三四九])|\b(?:half\b|hälfte|halb)|一半"
)


def find_amounts(text: str) -> Iterator[Figure]:
    for found in _AMOUNT.finditer(text):
        digits = found["digits"]
        if found["and_a_half"]:
            yield _amount(found, [spelled_value(found["whole"] or "one") + Decimal("0.5")])
        elif found["words"]:
            yield _amount(found, [spelled_value(text[found.start() : _end_of_words(found)])])
        elif found["chinese"]:
            yield _amount(found, [chinese_value(found["chinese"])])
        elif values := digit_values(digits):
            fraction = Decimal(unicodedata.numeric(found["fraction"][-1]) if found["fraction"] else 0)
            yield _amount(found, [value + fraction for value in values])
        elif "," in digits:  # a row of them
            for cell in re.compile(r"[^,]+").finditer(text, *found.span("digits")):
                yield Figure(*cell.span(), digit_values(cell[0]) or [cell[0]])
        else:  # a version or an address
            yield Figure(*found.span(), [digits])


def fractions_in(text: str) -> Iterator[Decimal]:
    """A source's "half" vouches for an answer's "50%"."""
    for found in _FRACTION.finditer(text):
        if found["part"]:
            yield max(spelled_value(found["count"]), Decimal(1)) / _PARTS[found["part"]]
        elif found["below"]:
            yield spelled_value(found["above"]) / spelled_value(found["below"])
        else:
            yield Decimal("0.5")


def _end_of_words(found: re.Match[str]) -> int:
    return found.start("ordinal") if found["ordinal"] else found.end("words")


def _amount(found: re.Match[str], written: list[Decimal]) -> Figure:
    text, (start, end) = found.string, found.span()
    digits, scale = found["digits"] or "", found["scale"] or ""
    before, after = text[max(start - 24, 0) : start], text[end : end + 24]
    values = [spelled_value(scale, value) for value in written] if scale else written
    value = values[0]
    if scale in ("m", "b"):  # or metres and bytes
        values = values + written
    if not scale and (shared := _SCALE_OF_RANGE.match(after)):  # 5 to 10 million
        values = values + [spelled_value(shared[1], value) for value in written]

    meanings: list[Hashable] = [*values]
    implies: list[Hashable] = []
    implied_by: list[Hashable] = []
    ranges = [_rounded_from(value, before, after, bool(scale) or not digits) for value in values]
    if percent := found["percent"] or found["per_hundred"]:
        meanings.append(value / 100)
        ranges += [(low / 100, high / 100) for low, high in ranges]
    if re.match(r" ?(?:cents?\b|pence\b|¢)", after):
        meanings.append(value / 100)
    if scale and (written[0] >= 100 or written[0] != int(written[0])):  # from a table "in millions"
        implied_by += written
    if unit := _UNIT_AFTER.match(after):
        meanings += [(name, value * size) for of, (name, size) in _DURATIONS.items() if re.match(of, unit[1])]
    elif value in range(25) and (_BEFORE_AN_HOUR.search(before) or _RANGE_AFTER.match(after)):
        implies += times_of(int(value), kind="hour")
        implied_by += times_of(int(value))
    if re.fullmatch(r"1\d{3}|20\d\d", found[0]):
        meanings, ranges = [("year", value)], [] if not _ABOUT.search(before) else ranges
        implies += [("decade", value // 10), ("decade", value // 10 % 10)]
        implied_by.append(value)
    else:
        implied_by.append(("year", value))
    if re.match(r"'?s\b|er\b| ?年代", after):
        implied_by.append(("decade", value // 10))
    if re.fullmatch(r"\d{3}(?: [1-9]\d\d)+", digits):  # or the cells of a table
        implies += map(Decimal, digits.split())
    if len(digits) == 2 and (years := re.search(r"\b(1\d|20)\d\d ?[-/] ?$", before)):  # 1914-18
        meanings.append(("year", Decimal(years[1] + digits)))

    meanings += _short_date(before, digits, after)
    if clock := re.fullmatch(r"([01]?\d|2[0-3])\.([0-5]\d)", digits):
        implies += times_of(int(clock[1]), int(clock[2]))
    if _BEFORE_AN_ID.search(before):
        implied_by.append(("id", digits))

    if digits:
        is_claim = bool(percent) or (value not in (0, 1) and not _IN_A_NAME.match(text, start))
    else:
        is_claim = bool(percent) or (value > 1 and bool(unit)) or _is_large_count(found[0], value)
    return Figure(start, end, meanings, implies, implied_by, ranges, is_claim)


def _short_date(before: str, digits: str, after: str) -> list[Hashable]:
    """What "31.03." may be as a whole, or either half of "3/31". Without a year, they may be just numbers."""
    if after.startswith(".") and (dotted := re.fullmatch(r"(\d\d?)\.(\d\d?)", digits)):
        return [("date", int(dotted[2]), int(dotted[1]))]
    pairs = re.finditer(r"(?<![\d/.,])(\d\d?)/(\d\d?)(?![\d/])", before + digits + after[:4])
    return [
        ("date", int(pair[month]), int(pair[3 - month]))
        for pair in pairs
        if digits and len(before) in (pair.start(1), pair.start(2))
        for month in (1, 2)
    ]


def _is_large_count(written: str, value: Decimal) -> bool:
    """A small count in words is mostly the writer's own, and "hundred" or 千万 alone a figure of speech."""
    return (value > 10 or value != int(value)) and not _VAGUE.fullmatch(written)


def _rounded_from(value: Decimal, before: str, after: str, is_scaled: bool) -> tuple[Decimal, Decimal]:
    """Trailing zeros count as rounding only where the text says so: "30 days" is not 28, "about 30" is."""
    step = Decimal(1).scaleb(int(value.normalize().as_tuple().exponent))
    if _OVER.search(before) or after.startswith(("+", "多", "余")):
        return value, value + min(step, value / 4)
    if _ABOUT.search(before) or "左右" in after[:5]:
        margin = min(step / 2, value * Decimal("0.15"))
    else:
        margin = min((step if is_scaled else min(step, Decimal(1))) / 2, value / 20)
    return value - margin * Decimal("1.001"), value + margin * Decimal("1.001")  # a half rounds either way


def unit_end(text: str, end: int) -> int:
    """Where the unit after a number ends, so that a mark does not part the two."""
    unit = _UNIT_AFTER.match(text, end)
    return unit.end() if unit else end
