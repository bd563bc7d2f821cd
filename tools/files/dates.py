"""Reads a date or a time of day as people write it, into ISO 8601."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import NamedTuple

# English, German, French, Spanish, Italian, Portuguese and Dutch. A name may be cut to three letters or more.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_DAY, _YEAR, _NAME = r"(?P<a>\d\d?)", r"(?P<year>\d{4}|\d\d)", r"(?P<name>[^\W\d]{3,10})\.?"
_SUFFIX = r"(?:st|nd|rd|th|er|\.)?"
_ZONE = r"(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)"
_CLOCK = rf"(?:(?:T|,? (?:at )?)(?P<clock>\d\d?[:\d.]* ?(?:[ap]\.?m\.?)?) ?{_ZONE}?)?"
_DATES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?{form}{_CLOCK}", re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月]{_DAY}日?",
        rf"{_DAY}[-/](?P<b>\d\d?)[-/]{_YEAR}",
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$){_DAY}\. ?(?P<b>\d\d?)\. ?{_YEAR}",  # 1.2.10 is a version
        rf"{_DAY}{_SUFFIX}[-/ ]?(?:of |de )?{_NAME},?[-/ ]?(?:de )?{_YEAR}",
        rf"{_NAME}[- ]{_DAY}{_SUFFIX},?[- ]{_YEAR}",
    )
]
_TIME = re.compile(r"(\d\d?)(?::([0-5]\d)(:[0-5]\d(?:\.\d+)?)?)? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_FIRST_YEAR_OF_LAST_CENTURY = 50
_MOMENT_LABEL = re.compile(
    r"(?:^|[_ .]|(?-i:(?<=[a-z])(?=[A-Z])))"
    r"(?:date|datum|fecha|(?:date)?time|timestamp|at|on|ts|dt|when|(?:birth)?day|dob|month|start|end|born|"
    r"created|updated|modified|index)(?:_?(?:ms|utc))?$|^(?:date|due$)",
    re.IGNORECASE,
)
_EPOCH_SECONDS = (5e8, 4.2e9)  # 1985 to 2103
_DAY_MILLISECONDS = 86_400_000


class Date(NamedTuple):
    """The date if the day comes first, and if the month does. None where that cannot be."""

    dmy: str | None
    mdy: str | None
    short_year: bool = False


def read_time(text: str) -> str | None:
    match = _TIME.fullmatch(text)
    if not match or not (match[2] or match[4]):
        return None
    hour = int(match[1])
    if match[4]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match[4] in "pP" else 0)
    seconds = match[3] if match[3] and float(match[3][1:]) else ""
    return f"{hour:02}:{match[2] or '00'}{seconds}" if hour <= 24 else None


def read_date(text: str) -> Date | None:
    match = next(filter(None, (form.fullmatch(text) for form in _DATES)), None) if len(text) < 60 else None
    if not match:
        return None
    parts = match.groupdict()
    clock = _clock(parts["clock"], parts["zone"])
    if clock is None:
        return None
    year, short_year = int(parts["year"]), len(parts["year"]) == 2
    if short_year:
        year += 1900 if year >= _FIRST_YEAR_OF_LAST_CENTURY else 2000

    def iso(month: int, day: int) -> str | None:
        try:
            return date(year, month, day).isoformat() + clock
        except ValueError:
            return None

    first = int(parts["a"])
    if "b" in parts:
        dmy, mdy = iso(int(parts["b"]), first), iso(first, int(parts["b"]))
    else:
        dmy = mdy = iso(
            _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"]), first
        )
    return Date(dmy, mdy, short_year) if dmy or mdy else None


def _clock(written: str | None, zone: str | None) -> str | None:
    if not written:
        return ""
    time = read_time(written.strip())
    if time is None:
        return None
    offset = "" if not zone else "Z" if zone.isalpha() else f"{zone[:3]}:{zone[3:][-2:] or '00'}"
    return f" {time if len(time) > 5 else time + ':00'}{offset}"


def from_serial(days: float) -> str:
    """A spreadsheet's day number as a date."""
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(days * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def from_epoch(label: str, numbers: Collection[int]) -> dict[int, str]:
    """Counts since 1970 as moments in UTC, if the label or their roundness shows that they are such."""
    named, largest = bool(_MOMENT_LABEL.search(label)), max(map(abs, numbers), default=0)
    low, high = _EPOCH_SECONDS
    per_second = next((10**power for power in (0, 3, 6, 9) if low <= largest / 10**power <= high), 0)

    def all_whole(unit: int) -> bool:
        return all(number % unit == 0 for number in numbers)

    is_round = per_second > 1 and all_whole(60 * per_second) and not all_whole(10**5 * per_second)
    if all_whole(_DAY_MILLISECONDS) and (0 if named else 1e10) < largest < high * 1000:
        per_second = 1000
    elif not per_second or not (named or is_round) or (per_second == 1 and min(numbers) < low):
        return {}
    start = datetime(1970, 1, 1)
    return {n: (start + timedelta(microseconds=n * 10**6 // per_second)).isoformat(" ") for n in numbers}
