"""Reads a calendar day, written in full or relative to another."""

import re
from calendar import month_name, monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from bot.tool import ToolError
from tools.date.spans import add_months
from tools.date.workdays import Calendar, find_holiday

MONTHS = tuple(month_name[1:])
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?".lower() for name in MONTHS) + "|sept)"
_WEEKDAY = (
    "(?P<weekday>" + "|".join(f"{name[:3]}(?:{name[3:]})?".lower() for name in WEEKDAYS) + "|tues|thurs?)"
)
_NEAR = {"today": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2, "day before yesterday": -2}
_DIRECTIONS = {"this": 0, "next": 1, "coming": 1, "last": -1, "previous": -1}
_DIRECTION = f"(?P<direction>{'|'.join(_DIRECTIONS)})"
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_END_OF_DAY = re.compile(
    r"\b(?:eod|cob|end of (?:day(?! after| before)|(?=today|tomorrow))|close of business)\b"
)
_YEAR = r"(?P<year>\d{4}|(?:(?:this|next|last) )?year)"
_PARTS_OF_YEAR = (
    rf"(?P<unit>[qh]|quarter )(?P<nth>[1-9])(?:(?: of | in |[ /-]){_YEAR})?",
    rf"{_YEAR}[ /-]?(?P<unit>[qh])(?P<nth>[1-9])",
    rf"(?P<nth>[1-5]|last|{'|'.join(_ORDINALS)}) ?(?P<unit>q|quarter|half)(?: of| in)? {_YEAR}",
    rf"(?P<nth>{'|'.join(_ORDINALS)}) (?P<unit>quarter|half)(?P<year>)",
)
_WRITTEN = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_MONTH}[ -]?(?P<day>\d\d?)(?:[ -](?P<year>\d{{4}}))?",
    rf"(?P<day>\d\d?)(?: of |[ -])?{_MONTH}(?:[ -]?(?P<year>\d{{4}}))?",
    rf"(?P<year>\d{{4}})[ -]{_MONTH}[ -](?P<day>\d\d?)",
)


@dataclass(frozen=True)
class DayReader:
    today: date
    calendar: Calendar
    order: str  # mdy, dmy or strict
    notes: list[str]  # how anything with two meanings was read
    since: date | None = None  # a day with no year is the first such from here, and not this year's

    def read(self, text: str) -> date | None:
        text = _tidy(text)
        if _END_OF_DAY.search(text):
            text = _tidy(_END_OF_DAY.sub("", text)) or "today"
        if text in _NEAR:
            return self.today + timedelta(days=_NEAR[text])
        if (named := re.fullmatch(rf"{_WEEKDAY} (.*\d.*)", text)) and (day := self._written(named[2])):
            if day.weekday() != _index(WEEKDAYS, named["weekday"]):
                self.notes.append(f"{day} is a {WEEKDAYS[day.weekday()]}, not the weekday given.")
            return day
        return self._written(text) or self._relative(text) or self._within_period(text)

    def period(self, text: str) -> tuple[date, date] | None:
        """The first and last day of a month, quarter, half or year."""
        text, year, month = _tidy(text), self.today.year, 0
        if months_of_it := self._part_of_year(text):
            return months_of_it
        if match := re.fullmatch(rf"(?:{_DIRECTION} )?(?P<unit>month|year)", text):
            months = _DIRECTIONS[match["direction"] or "this"] * (1 if match["unit"] == "month" else 12)
            day = add_months(self.today, months)
            year, month = day.year, day.month if match["unit"] == "month" else 0
        elif match := re.fullmatch(rf"{_MONTH}(?: (?:of |in )?(?P<year>\d{{4}}))?", text):
            year, month = int(match["year"] or year), _index(MONTHS, match["month"]) + 1
        elif match := re.fullmatch(rf"{_DIRECTION} {_MONTH}", text):
            month, direction = _index(MONTHS, match["month"]) + 1, _DIRECTIONS[match["direction"]]
            year += direction * (direction * (month - self.today.month) <= 0)
        elif match := re.fullmatch(rf"{_MONTH} (?:of )?{_DIRECTION} year", text):
            year, month = year + _DIRECTIONS[match["direction"]], _index(MONTHS, match["month"]) + 1
        elif match := re.fullmatch(r"(\d{4})(?:-(0[1-9]|1[0-2]))?", text):
            year, month = int(match[1]), int(match[2] or 0)
        else:
            return None
        first = _checked(year, month or 1, 1)
        return first, date(year, month or 12, monthrange(year, month or 12)[1])

    def _part_of_year(self, text: str) -> tuple[date, date] | None:
        if match := re.fullmatch(rf"(?:{_DIRECTION} )?quarter", text):
            length, year = 3, self.today.year
            index = (self.today.month - 1) // 3 + _DIRECTIONS[match["direction"] or "this"]
        elif match := next(filter(None, (re.fullmatch(form, text) for form in _PARTS_OF_YEAR)), None):
            length = 3 if match["unit"][0] == "q" else 6
            index = 12 // length - 1 if match["nth"] == "last" else _position(match["nth"])
            if index * length >= 12:
                raise ToolError(f"There is no {text}: a year has Q1 to Q4, or H1 and H2.")
            if not (whole := self.period(match["year"] or "year")):
                return None
            year = whole[0].year
        else:
            return None
        first = add_months(date(year, 1, 1), index * length)
        return first, add_months(first, length) - timedelta(days=1)

    def _week(self, text: str) -> tuple[date, date] | None:
        if not (match := re.fullmatch(rf"(?:{_DIRECTION} )?week", text)):
            return None
        self.notes.append("A week runs from Monday to Sunday.")
        weeks = _DIRECTIONS[match["direction"] or "this"]
        monday = self.today + timedelta(weeks=weeks, days=-self.today.weekday())
        return monday, monday + timedelta(days=6)

    def _relative(self, text: str) -> date | None:
        text = re.sub(rf"^{_DIRECTION} week(?:'s)? (\w+)$", r"\2 \1 week", text).replace(
            "this coming", "coming"
        )
        if match := re.fullmatch(rf"(?:{_DIRECTION} )?weekend", text):
            self.notes.append("That is the weekend's Saturday.")
            text = f"saturday {match['direction'] or 'this'} week".replace("coming", "this")
        if (match := re.fullmatch(rf"({_WEEKDAY}|week) after next", text)) and (
            following := self._relative(f"next {match[1]}")
        ):
            return following + timedelta(weeks=1)
        if match := re.fullmatch(rf"(?:{_DIRECTION} )?{_WEEKDAY}", text):
            direction = _DIRECTIONS[match["direction"] or "this"]
            ahead = (_index(WEEKDAYS, match["weekday"]) - self.today.weekday()) % 7
            return self.today + timedelta(days={0: ahead, 1: ahead or 7, -1: ahead - 7}[direction])
        if match := re.fullmatch(rf"{_WEEKDAY} (?:of )?{_DIRECTION} week", text):
            ahead = _index(WEEKDAYS, match["weekday"]) - self.today.weekday()
            return self.today + timedelta(weeks=_DIRECTIONS[match["direction"]], days=ahead)
        if match := re.fullmatch(rf"{_DIRECTION} (day|week|month|year|(?:working|business) day)", text):
            count, unit = _DIRECTIONS[match["direction"]], match[2]
            if unit in ("month", "year"):
                return add_months(self.today, count if unit == "month" else 12 * count)
            if unit in ("day", "week"):
                return self.today + timedelta(days=count if unit == "day" else 7 * count)
            return self.calendar.add_working_days(self.today, count)
        return None

    def holiday(self, text: str) -> date | None:
        match = re.fullmatch(r"(?:next )?(\D{4,}?)(?: (?:in )?([1-9]\d{3}))?", _tidy(text))
        if not match:
            return None
        since = (self.since or self.today) + timedelta(days=text.startswith("next "))
        for year in [int(match[2])] if match[2] else [since.year, since.year + 1]:
            found = find_holiday(match[1], year, self.calendar)
            if found and (match[2] or found[0] >= since):
                if found[1]:
                    self.notes.append(f"{found[0]} is {found[1]}.")
                return found[0]
        return None

    def _written(self, text: str) -> date | None:
        for pattern in _WRITTEN:
            if match := re.fullmatch(pattern, text):
                name = match["month"]
                month = int(name) if name.isdigit() else _index(MONTHS, name) + 1
                return self._day(match["year"], month, int(match["day"]))
        match = re.fullmatch(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d{4}|\d\d))?", text)
        if not match:
            return None
        first, second, year = int(match[1]), int(match[3]), match[4]
        if year and len(year) == 2:
            raise ToolError(f"Write the year of {text} in full, as YYYY-MM-DD.")
        if first > 12 or second > 12 or first == second:
            return self._day(year, min(first, second), max(first, second))
        by_month, by_day = self._day(year, first, second), self._day(year, second, first)
        if self.order == "strict":
            raise ToolError(f"{text} is ambiguous. Write {by_month} (month first) or {by_day} (day first).")
        month_first = self.order == "mdy" and match[2] != "."
        self.notes.append(f"Read {text} as {'month/day' if month_first else 'day/month'}.")
        return by_month if month_first else by_day

    def _day(self, year: str | None, month: int, day: int) -> date:
        if year or not self.since:
            return _checked(int(year or self.today.year), month, day)
        return _checked(self.since.year + ((month, day) < (self.since.month, self.since.day)), month, day)

    def _within_period(self, text: str) -> date | None:
        text = re.sub(r"^(.+)[ -]end$", r"end of \1", text)
        text = re.sub(r"^(?:start|beginning) of", "first day of", re.sub(r"^end of", "last day of", text))
        match = re.fullmatch(
            rf"(?P<nth>last|[1-5]|{'|'.join(_ORDINALS)}) (?:day|(?P<working>working|business) day|{_WEEKDAY})"
            r" (?:of|in) (?P<period>.+)",
            text,
        )
        if not match or not (period := self.period(match["period"]) or self._week(match["period"])):
            return None
        days = [period[0] + timedelta(days=n) for n in range((period[1] - period[0]).days + 1)]
        if match["weekday"]:
            days = [day for day in days if day.weekday() == _index(WEEKDAYS, match["weekday"])]
        elif match["working"]:
            days = list(filter(self.calendar.is_working_day, days))
        index = _position(match["nth"])
        if index >= len(days):
            raise ToolError(f"There is no {text}: there are only {len(days)}.")
        return days[index]


def _tidy(text: str) -> str:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:the|on|by) |(?<=[a-z])\.|\.(?= |$)", "", text)
    return " ".join(text.replace(",", " ").split())


def _position(nth: str) -> int:
    return -1 if nth == "last" else int(nth) - 1 if nth.isdigit() else _ORDINALS.index(nth)


def _index(names: tuple[str, ...], text: str) -> int:
    return [name[:3].lower() for name in names].index(text[:3])


def _checked(year: int, month: int, day: int) -> date:
    if not year or not 1 <= month <= 12:
        raise ToolError(f"There is no month {month} of the year {year}. Write the date as YYYY-MM-DD.")
    length = monthrange(year, month)[1]
    if not 1 <= day <= length:
        raise ToolError(f"There is no such day: {MONTHS[month - 1]} {year} has {length} days.")
    return date(year, month, day)
