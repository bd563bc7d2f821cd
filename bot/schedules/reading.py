"""Reads `at`, `after` and `cron` as people and models write them. What is unclear is refused."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from bot.common.limits import SCHEDULE_INTERVAL_MINUTES, SCHEDULE_YEARS_AHEAD
from bot.schedules.timing import CYCLES, STEP, Timing, next_match, show_moment

_DAY = 86_400
_START_OF_WORK = time(9)  # for a date with no time
_ZONE = r"[A-Za-z]+(?:/[\w+-]+)+|UTC|GMT"
_ZONE_AFTER = re.compile(rf"(.+?)(?:,? +[(\[]?| *[(\[])({_ZONE})[)\]]?")
_ZONE_BEFORE = re.compile(r"(?:CRON_)?TZ=(\S+) +(.+)")
_AT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d|today|tomorrow)?(?:(?:^|t|,? (?:at )?)"
    r"(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<offset>z|[+-]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_WAIT = re.compile(r"PT?\d", re.IGNORECASE)
_ISO_SHORT = re.compile(r"\d{4}-?\d\d-?\d\dt\d\d(?!:)")  # without colons, or without the minutes
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]+?)(?:, | and | |t?(?=\d)|$)", re.ASCII)
_UNITS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", _DAY),
        ("w week weeks", 7 * _DAY),
    )
    for name in names.split()
}
_MONTHS_OR_YEARS = re.compile(r"^p[^th]*\d[ym]|month|year")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_NUMBERED_WEEKDAY = re.compile(r"(?<!#)\d")
_EVERY_FEW_WEEKS = re.compile(r"(?:^|,)\w+/")  # MON/2 would be Monday, Wednesday, Friday and Sunday
_CRON_FORM = "Write minute, hour, day, month and weekday, as in `30 9 * * MON-FRI`."


class BadTime(ValueError):
    """The message says why, and what to write instead."""


def read_timing(*, at: str = "", after: str = "", cron: str = "", zone: str, now: float) -> Timing:
    at, after, cron = (" ".join(text.split()) for text in (at, after, cron))
    if sum(map(bool, (at, after, cron))) != 1:
        raise BadTime("Give exactly one of `at` (a time), `after` (a wait) and `cron` (to repeat).")
    if cron:
        return _read_cron(cron, zone, now)
    if _WAIT.match(at):  # it can be no time of day, so nothing is unclear
        at, after = "", at
    if named := _ZONE_AFTER.fullmatch(at):
        at, zone = named[1], _known(named[2])
    first = _read_at(at.lower(), zone, now) if at else now + _read_after(after.lower())
    if first > now + SCHEDULE_YEARS_AHEAD * 366 * _DAY:
        raise BadTime(f"That is more than {SCHEDULE_YEARS_AHEAD} years ahead.")
    if first <= now:
        advice = "Give a later one, or `cron` for something that repeats."
        raise BadTime(f"That time has passed. It is now {show_moment(now, zone)}. {advice}")
    return Timing(zone=zone, first=math.ceil(first))


def _known(zone: str) -> str:
    try:
        return ZoneInfo(zone).key
    except (KeyError, ValueError, OSError):
        raise BadTime("There is no such time zone. Write its name as in `Europe/Berlin`.") from None


def _read_at(text: str, zone: str, now: float) -> float:
    if _ISO_SHORT.match(text):
        with suppress(ValueError):
            text = datetime.fromisoformat(text.upper()).isoformat().lower()
    parts = _AT.fullmatch(text)
    if not parts or (parts["hour"] and not (parts["rest"] or parts["half"])):
        form = "Write `at` as YYYY-MM-DDTHH:MM"
        raise BadTime(f"{form}, or use `after` for a wait. It is now {show_moment(now, zone)}.")
    try:
        clock = _clock(parts)
        local = clock.tzinfo or ZoneInfo(zone)
        today = datetime.fromtimestamp(now, local).date()
        days = {None: today, "today": today, "tomorrow": today + timedelta(days=1)}
        moment = datetime.combine(days.get(parts["day"]) or date.fromisoformat(parts["day"]), clock, local)
    except ValueError as error:
        raise BadTime(f"There is no such time: {error}.") from None
    if not parts["day"] and moment.timestamp() <= now:
        moment += timedelta(days=1)
    # Of a time that comes twice, the first pass is meant, unless that is over.
    first, second = moment.timestamp(), moment.replace(fold=1).timestamp()
    if second < first:
        raise BadTime(f"There is no {moment:%H:%M on %Y-%m-%d} in {zone}, since the clocks go forward then.")
    return first if first > now else second


def _clock(parts: re.Match[str]) -> time:
    if not parts["hour"]:
        return _START_OF_WORK
    hour = int(parts["hour"])
    if parts["half"] and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    return time.fromisoformat(f"{hour:02}{parts['rest'] or ':00'}{(parts['offset'] or '').upper()}")


def _read_after(text: str) -> float:
    text = re.sub(r"^p(?:0+y)?(?:0+m)?", "p", text)  # as in P0Y0M0DT0H20M0S
    if _MONTHS_OR_YEARS.search(text):
        raise BadTime("Months and years differ in length, so use `at`. Five minutes are `PT5M`.")
    text = re.sub(r"^(?:in |\+|pt?)", "", text)
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNITS for _, unit in amounts):
        raise BadTime("Write `after` as a duration, such as `PT20M`, `PT2H` or `P3D`.")
    return sum(float(number) * _UNITS[unit] for number, unit in amounts)


def _read_cron(text: str, zone: str, now: float) -> Timing:
    if named := _ZONE_BEFORE.fullmatch(text):
        zone, text = _known(named[1]), named[2]
    fields = _NICKNAMES.get(text.lower(), text).upper().split()
    # One dialect ends with the year. It has a ? for the day or the weekday, and numbers weekdays otherwise.
    if len(fields) == 6 and "?" in (fields[2], fields[4]):
        if fields[5] != "*" or _NUMBERED_WEEKDAY.search(fields[4]):
            raise BadTime(f"`cron` has five fields. {_CRON_FORM}")
        del fields[5]
    # Dialects that begin with the seconds disagree on the weekdays' numbers, but not on their names.
    # `0 9 * * * *` may be hourly in such a dialect, or daily with one star too many.
    is_unclear = len(fields) == 6 and fields[1].isdigit() and fields[2] == "*"
    if len(fields) == 6 and fields[0] == "0" and not (is_unclear or _NUMBERED_WEEKDAY.search(fields[5])):
        del fields[0]
    if len(fields) != 5:
        raise BadTime(f"`cron` has five fields. {_CRON_FORM}")
    fields[4] = re.sub(r"(?<=[A-Z])-SUN", "-7", re.sub(r"([A-Z]{3})[A-Z]*DAY", r"\1", fields[4]))
    cron = " ".join(fields).replace("?", "*")
    try:
        rule = CronSim(cron, datetime.min)
    except CronSimError as error:
        raise BadTime(f"{error} in `cron`. {_CRON_FORM}") from None
    too_long = any(
        int(step) > cycle for part, cycle in zip(fields, CYCLES, strict=True) for step in STEP.findall(part)
    )
    if too_long or _EVERY_FEW_WEEKS.search(fields[4]):
        raise BadTime(
            "`cron` can't keep that interval, since a step starts anew each hour, day, week or month. "
            "Name fixed times or days."
        )
    minutes = sorted(60 * hour + minute for hour in rule.hours for minute in rule.minutes)
    if min(b - a for a, b in pairwise([*minutes, minutes[0] + 24 * 60])) < SCHEDULE_INTERVAL_MINUTES:
        raise BadTime(f"Runs must be at least {SCHEDULE_INTERVAL_MINUTES} minutes apart. {_CRON_FORM}")
    if (first := next_match(cron, zone, now)) is None:
        raise BadTime("No day ever matches that `cron`.")
    return Timing(zone=zone, first=first, cron=cron)
