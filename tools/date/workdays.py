"""Working days and public holidays."""

import re
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from bot.tool import ToolError
from tools.date.places import find_region

if TYPE_CHECKING:
    from holidays import HolidayBase

MAX_WORKING_DAYS = 10_000
_DAY = timedelta(days=1)
_FIXED_DAYS = {
    "valentines": (2, 14),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "new years eve": (12, 31),
}


class Calendar:
    """One country's days off or, with no country, Saturdays and Sundays."""

    def __init__(self, country: str = "") -> None:
        self.country = country

    @cached_property
    def name(self) -> str:
        return "-".join(filter(None, (self._holidays.country, self._holidays.subdiv)))

    @property
    def basis(self) -> str:
        if self.country:
            return f"without weekends and public holidays in {self.name}"
        return "Monday to Friday; give a country to leave out holidays"

    def covers(self, year: int) -> bool:
        return not self.country or self._holidays.start_year <= year <= self._holidays.end_year

    def is_working_day(self, day: date) -> bool:
        if not self.country:
            return day.weekday() < 5
        self._load(day.year)
        return self._holidays.is_working_day(day)

    def add_working_days(self, day: date, count: int) -> date:
        if abs(count) > MAX_WORKING_DAYS:
            raise ToolError(f"Add at most {MAX_WORKING_DAYS:,} working days.")
        step = _DAY if count > 0 else -_DAY
        for _ in range(abs(count)):
            day += step
            while not self.is_working_day(day):
                day += step
        return day

    def count_working_days(self, first: date, last: date) -> int:
        return sum(self.is_working_day(first + n * _DAY) for n in range((last - first).days + 1))

    def holidays_in(self, year: int) -> list[tuple[date, str]]:
        self._load(year)
        return sorted((day, name) for day, name in self._holidays.items() if day.year == year)

    def _load(self, year: int) -> None:
        if not self.covers(year):
            known = self._holidays
            raise ToolError(f"Holidays in {self.name} are known from {known.start_year} to {known.end_year}.")
        self._holidays.get(date(year, 1, 1))  # asking about any day fills in its year

    @cached_property
    def _holidays(self) -> "HolidayBase":
        from holidays import country_holidays

        country, part = find_region(self.country)
        try:
            nation = country_holidays(country)
        except NotImplementedError:
            raise ToolError(f"No public holidays are known for '{self.country}'.") from None
        parts = {code: code for code in nation.subdivisions} | nation.subdivisions_aliases
        code = next((code for name, code in parts.items() if part and name.lower() == part.lower()), None)
        if part and not code:
            known = ", ".join(nation.subdivisions) or "none"
            raise ToolError(f"Unknown region '{part}'. The regions of {country} are: {known}.")
        # Bank holidays differ across the UK, and those common to all of it leave out Easter Monday.
        code = code or ("ENG" if country == "GB" else None)
        own = nation.default_language or "en"
        return country_holidays(country, subdiv=code, language=own if own.startswith("en") else "en_US")


def find_holiday(name: str, year: int, calendar: Calendar) -> tuple[date, str] | None:
    """The day of a holiday, and whose holiday it is. Looks in the given calendar first."""
    key = _key(name)
    if key in _FIXED_DAYS:
        return date(year, *_FIXED_DAYS[key]), ""
    if key in ("easter", "easter sunday"):
        friday = find_holiday("good friday", year, Calendar("GB"))
        return friday and (friday[0] + 2 * _DAY, "Western Easter")
    for source in (calendar, Calendar("US"), Calendar("GB")):
        for day, names in source.holidays_in(year) if source.country else ():
            for title in names.split("; "):
                if _is_called(title, key):
                    return day, f"{title} in {source.name}"
    return None


def _is_called(title: str, key: str) -> bool:
    """Takes "Diwali" for "Diwali (Deepavali)", and "Juneteenth" for its longer official name."""
    if "observed" in title:
        return False
    full = _key(title.partition(" (")[0])
    return key in (full, full.removesuffix("s")) or (len(key) > 7 and full.startswith(f"{key} "))


def _key(name: str) -> str:
    words = re.sub(r"['’.]", "", name.lower()).replace("labour", "labor").replace("xmas", "christmas")
    return words.removesuffix(" day")
