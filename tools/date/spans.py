"""Lengths of time, such as "1 year and 2 months", and moving a moment by them."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import TypeVar

from bot.tool import ToolError
from tools.date.workdays import Calendar

_Day = TypeVar("_Day", bound=date)

_UNITS = {
    "centur(?:y|ies)": ("months", 1200),
    "decades?": ("months", 120),
    "y|yrs?|years?": ("months", 12),
    "quarters?": ("months", 3),
    "mos?|months?": ("months", 1),
    "fortnights?": ("days", 14),
    "w|wks?|weeks?": ("days", 7),
    "(?:working|business|work|week) ?days?": ("working_days", 1),
    "d|(?:calendar )?days?": ("days", 1),
    "h|hrs?|hours?": ("seconds", 3600),
    "mins?|minutes?": ("seconds", 60),
    "s|secs?|seconds?": ("seconds", 1),
}
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PART = re.compile(
    rf"(?:,| |and )*(?P<sign>[+-])? ?(?P<count>\d+(?:,\d{{3}})*(?:\.\d+)?|(?:an?|{'|'.join(_COUNTS)})(?= )) ?"
    rf"(?P<unit>{'|'.join(_UNITS)})(?![a-z])",
    re.ASCII,
)


@dataclass(frozen=True)
class Span:
    months: int = 0
    days: int = 0
    working_days: int = 0
    seconds: int = 0

    def __neg__(self) -> "Span":
        return Span(-self.months, -self.days, -self.working_days, -self.seconds)


def read_span(text: str) -> Span | None:
    """A sign holds until the next one, so "-1 year 2 months" goes back fourteen months."""
    text = re.sub(r"\b(?:minus|subtract|back) |−", "-", text.lower())
    text = re.sub(r"\b(?:plus|add) ", "+", text)
    text = re.sub(r"\bhalf an? (?=hour|day|year)", "0.5 ", text)
    text = re.sub(r"(\dh ?\d+)m\b", r"\1min", text)  # a lone m might be months
    backwards = re.search(r" (?:ago|earlier|before|back)$", text)
    text = re.sub(r"^in | (?:ago|earlier|before|back|later|after|ahead)$", "", text)
    totals = dict.fromkeys(("months", "days", "working_days", "seconds"), Fraction(0))
    position, sign = 0, -1 if backwards else 1
    while part := _PART.match(text, position):
        if part["sign"] and not backwards:
            sign = -1 if part["sign"] == "-" else 1
        field, size = next((unit for name, unit in _UNITS.items() if re.fullmatch(name, part["unit"])))
        totals[field] += sign * size * _count(part["count"])
        position = part.end()
    if not text or position < len(text):
        return None
    if totals["months"] % 1 or totals["working_days"] % 1:
        raise ToolError("Months and working days must be whole. Give the rest in days or hours.")
    days = int(totals["days"])
    seconds = totals["seconds"] + (totals["days"] - days) * 86_400
    return Span(int(totals["months"]), days, int(totals["working_days"]), round(seconds))


def shift(moment: datetime, span: Span, calendar: Calendar) -> datetime:
    """Months and days keep the time on the clock. Hours and minutes are time that really passes."""
    if span.months or span.days or span.working_days:
        day = add_months(moment.date(), span.months) + timedelta(days=span.days)
        moment = datetime.combine(calendar.add_working_days(day, span.working_days), moment.timetz())
    if span.seconds:
        moment = (moment.astimezone(UTC) + timedelta(seconds=span.seconds)).astimezone(moment.tzinfo)
    return moment


def add_months(day: _Day, months: int) -> _Day:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not date.min.year <= year <= date.max.year:
        raise OverflowError
    return day.replace(year=year, month=month + 1, day=min(day.day, monthrange(year, month + 1)[1]))


def _count(text: str) -> Fraction:
    if text[0].isdigit():
        return Fraction(text.replace(",", ""))
    return Fraction(_COUNTS.index(text) if text in _COUNTS else 1)
