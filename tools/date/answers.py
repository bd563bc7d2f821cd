"""Works out what the arguments ask for, and words the result."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from bot.tool import ToolError
from tools.date.arguments import Arguments, Options
from tools.date.days import MONTHS, WEEKDAYS, DayReader
from tools.date.moments import Moment, MomentReader
from tools.date.places import country_of, find_region, find_zone, require_zone
from tools.date.spans import add_months, read_span
from tools.date.workdays import Calendar

_WORKING_DAYS_COUNTED_UP_TO = timedelta(days=20 * 366)
_MONTH_FIRST = (None, "US", "PH", "PR", "GU", "CN", "JP", "KR", "TW", "HU")
_HOLIDAYS = re.compile(
    r"(?:the )?(?P<next>next )?(?:public |bank )?holidays?(?: (?:in )?(?P<when>.+))?", re.IGNORECASE
)


def answer(arguments: Arguments, options: Options, channel_zone: str, now: datetime) -> str:
    home = ZoneInfo(channel_zone)
    if not arguments.to_zone:
        arguments = arguments.model_copy(update=_conversion(arguments.date))
    now = now.astimezone(require_zone(arguments.zone) if arguments.zone else home).replace(microsecond=0)
    calendar = Calendar(arguments.country or options.country)
    days = DayReader(now.date(), calendar, _date_order(options, calendar, home), notes=[])
    reader = MomentReader(now, days, arguments.zone)
    try:
        if arguments.today:
            today = reader.read(arguments.today)
            if _has_only_the_year_wrong(arguments.today, today.at, now.astimezone(home)):
                days.notes.clear()
            # A copy of the channel's date must not move the clock of a zone that is on another day.
            elif today.at.date() not in (now.date(), now.astimezone(home).date()):
                reader = reader.supposing(today)
                if arguments.date.lower() in ("", "today") and not today.timed:
                    arguments = arguments.model_copy(update={"date": str(today.at.date())})
        lines = _lines(arguments, reader)
    except OverflowError:
        raise ToolError("That date is outside the years 1 to 9999.") from None
    return "\n".join([*lines, *dict.fromkeys(days.notes)])


def _conversion(text: str) -> dict[str, str]:
    """Splits "9am to UTC" and "9am PT in Berlin". In "9am in Berlin", the zone is that of the time."""
    moment, _, target = text.rpartition(" to ")
    if not moment:
        moment, _, target = text.rpartition(" in ")
        words = moment.split()
        if not any(find_zone(" ".join(words[start:])) for start in range(1, len(words))):
            return {}
    return {"date": moment, "to_zone": target} if find_zone(target) else {}


def _has_only_the_year_wrong(written: str, read: datetime, now: datetime) -> bool:
    """Models copy the clock with the year of their training. The weekday gives that away."""
    same_day = (read.month, read.day) == (now.month, now.day)
    return same_day and read.weekday() != now.weekday() and WEEKDAYS[now.weekday()].lower() in written.lower()


def _date_order(options: Options, calendar: Calendar, zone: tzinfo) -> str:
    if options.date_order != "auto":
        return options.date_order
    country = find_region(calendar.country)[0] if calendar.country else country_of(zone)
    return "mdy" if country in _MONTH_FIRST else "dmy"


def _lines(arguments: Arguments, reader: MomentReader) -> list[str]:
    calendar = reader.days.calendar
    text = arguments.date
    if about_holidays := _HOLIDAYS.fullmatch(text):
        if not calendar.country:
            raise ToolError("Give a country to see its holidays, such as US or Germany.")
        text = about_holidays["when"] or ("" if about_holidays["next"] else "this year")
    if not (arguments.add or arguments.until) and (period := reader.days.period(text.lower())):
        return _period(*period, calendar)

    start = reader.read(text)
    if read_span(arguments.add) and _repeats(text, arguments.add):
        reader.days.notes.append(f"Counted {arguments.add} once, as date says the same.")
        start = reader.read("")
    result = reader.add(start, arguments.add) if arguments.add else start
    if arguments.until:
        return _between(result, arguments.until, reader)
    zoned = bool(arguments.zone or arguments.to_zone)
    timed = result.timed or (result.running and (zoned or result.at == reader.now))
    lines = [_spell_moment(result.at, timed)]
    if arguments.add:
        lines = [f"{lines[0]}, counted from {_spell_moment(start.at, timed)}"]
    if arguments.to_zone:
        zone = require_zone(arguments.to_zone)
        if not timed:
            lines.append(f"Give a time of day too, to convert it to {zone}.")
        elif arguments.add:
            lines.append(f"The result is {_spell_moment(result.at.astimezone(zone), timed)}")
        else:
            lines.append(f"is {_spell_moment(result.at.astimezone(zone), timed)}")
    if arguments.country or about_holidays:
        lines += _holiday_status(result.at.date(), calendar)
    return lines


def _repeats(text: str, amount: str) -> bool:
    """Small models give one offset twice: "a week ago" with "-7 days"."""
    return read_span(re.sub(r" from (?:today|now)$", "", text.lower())) == read_span(amount)


def _between(start: Moment, until: str, reader: MomentReader) -> list[str]:
    end = replace(reader, days=replace(reader.days, since=start.at.date())).read(until)
    timed = (start.timed or end.timed) and all(moment.timed or moment.running for moment in (start, end))
    ends = f"from {_spell_moment(start.at, timed)} to {_spell_moment(end.at, timed)}"
    if timed:
        seconds = int((end.at.astimezone(UTC) - start.at.astimezone(UTC)).total_seconds())
        hours, rest = divmod(abs(seconds), 3600)
        length = _amounts(hour=hours, minute=rest // 60, second=rest % 60) or "0 minutes"
        if hours >= 24:
            length += f" ({_amounts(day=hours // 24, hour=hours % 24)})"
        return [f"{length} {'back ' if seconds < 0 else ''}{ends}"]

    first, last = sorted((start.at.date(), end.at.date()))
    days = (last - first).days
    lines = [f"{_amounts(day=days) or '0 days'} {'back ' if first < start.at.date() else ''}{ends}"]
    months = (last.year - first.year) * 12 + last.month - first.month
    months -= add_months(first, months) > last
    spellings = (
        months
        and _amounts(year=months // 12, month=months % 12, day=(last - add_months(first, months)).days),
        days >= 7 and _amounts(week=days // 7, day=days % 7),
    )
    if any(spellings):
        lines.append(f"That is {', or '.join(spelling for spelling in spellings if spelling)}.")
    calendar = reader.days.calendar
    if (
        last - first <= _WORKING_DAYS_COUNTED_UP_TO
        and calendar.covers(first.year)
        and calendar.covers(last.year)
    ):
        both = calendar.count_working_days(first, last)
        after = both - calendar.is_working_day(first)
        counting = f", or {both} counting {first}" if both != after else ""
        lines.append(f"Working days: {after}{counting} ({calendar.basis}).")
    return lines


def _period(first: date, last: date, calendar: Calendar) -> list[str]:
    lines = [
        f"{(last - first).days + 1} days, from {_spell(first)} to {_spell(last)}",
        f"Working days: {calendar.count_working_days(first, last)} ({calendar.basis}).",
    ]
    if calendar.country:
        found = [
            f"{name}: {_spell(day)}" for day, name in calendar.holidays_in(first.year) if first <= day <= last
        ]
        lines += [f"Public holidays in {calendar.name}:{'' if found else ' none.'}", *found]
    return lines


def _holiday_status(day: date, calendar: Calendar) -> list[str]:
    holidays = dict(calendar.holidays_in(day.year))
    if calendar.covers(day.year + 1):
        holidays.update(calendar.holidays_in(day.year + 1))
    status = "a working day" if calendar.is_working_day(day) else "a weekend day, and no public holiday"
    if day in holidays:
        status = f"a public holiday: {holidays[day]}"
    coming = [f"Next holiday: {name}, {_spell(later)}" for later, name in holidays.items() if later > day]
    return [f"In {calendar.name} that is {status}.", *coming[:1]]


def _amounts(**counts: int) -> str:
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count)


def _words(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]}, {MONTHS[day.month - 1]} {day.day}, {day.year}"


def _spell(day: date) -> str:
    return f"{_words(day)} ({day})"


def _spell_moment(at: datetime, timed: bool) -> str:
    if not timed:
        return _spell(at.date())
    abbreviation = at.tzname() or ""
    zone = (
        f"{abbreviation} {at.tzinfo}"
        if abbreviation.isalpha() and abbreviation != str(at.tzinfo)
        else at.tzinfo
    )
    return f"{_words(at)}, {at:%H:%M} {zone} ({at.isoformat(timespec='seconds' if at.second else 'minutes')})"
