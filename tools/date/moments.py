"""Reads a day with its time and zone, such as "next Friday 3pm EST" or "10 days before May 3"."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from bot.tool import ToolError
from tools.date.clock import plain_clock
from tools.date.days import DayReader
from tools.date.places import find_zone, stated_fold
from tools.date.spans import Span, read_span, shift

_NOW = re.compile(
    r"(?:right )?now|(?:the )?(?:current(?: date)?(?: and)?(?: time)?|time|date)|today'?s date|"
)
_CLOCK = re.compile(
    r"(?:\bat |(?<=\d)t|(?<![\w:./+-]))(?:(?P<word>noon|midday|midnight)|(?P<hour>\d\d?)"
    r"(?=:|(?:\.\d\d)? ?[ap]\.?m\b)(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?)(?P<offset>z\b| ?[+-]\d\d(?::?\d\d)?$)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Moment:
    at: datetime
    timed: bool = False  # a time of day was given
    running: bool = False  # counted from the present, so that it has a time of day if one is wanted


@dataclass(frozen=True)
class MomentReader:
    now: datetime  # in the zone that applies unless the text names another
    days: DayReader
    zone_name: str = ""  # as it was written

    def read(self, text: str) -> Moment:
        tidy = text.lower().strip(" ?\"'").replace("’", "'")
        # A holiday comes last, since looking for one loads the holiday tables.
        if moment := self._in_any_zone(tidy, holidays=False) or self._in_any_zone(tidy, holidays=True):
            return moment
        raise ToolError(
            f"Cannot read the date '{text}'. Write it like 2021-05-03 or 2021-05-03 15:00, "
            "and put an offset in add, like -10 days."
        )

    def supposing(self, today: Moment) -> "MomentReader":
        """A reader for which `today` is the present day."""
        now = today.at if today.timed else datetime.combine(today.at.date(), self.now.timetz())
        return replace(self, now=now, days=replace(self.days, today=now.date()))

    def add(self, moment: Moment, text: str) -> Moment:
        if re.fullmatch(r"[+-]?\d+", text):
            text += " days"
            self.days.notes.append(f"Read the amount as {text}.")
        if span := read_span(text):
            return self._shifted(moment, span)
        if (
            day := replace(self.days, today=moment.at.date()).read(text.lower())
            if text[0].isalpha()
            else None
        ):
            return replace(
                moment, at=self._on_the_clock(datetime.combine(day, moment.at.timetz()), moment.timed)
            )
        raise ToolError(
            f"Cannot read the amount '{text}'. Write it like 3 days, -2 weeks or 1 year 6 months."
        )

    def _in_any_zone(self, text: str, *, holidays: bool) -> Moment | None:
        if moment := self._with_offset(text, holidays):
            return moment
        words = text.replace("(", "").replace(")", "").split(" ")
        for start in range(max(0, len(words) - 4), len(words)):
            if zone := find_zone(name := " ".join(words[start:])):
                rest = re.sub(r"(?:^| )in$", "", " ".join(words[:start]))
                if moment := self._in(zone, name)._with_offset(rest, holidays):
                    return replace(moment, timed=moment.timed or moment.running)
        return None

    def _in(self, zone: tzinfo, name: str) -> "MomentReader":
        now = self.now.astimezone(zone)
        return MomentReader(now, replace(self.days, today=now.date()), name)

    def _with_offset(self, text: str, holidays: bool) -> Moment | None:
        if span := read_span(text):
            return self._shifted(Moment(self.now, running=True), span)
        text = re.sub(r"^(?:the )?(?=(?:day|week|month|year) (?:before|after) )", "1 ", text)
        text = re.sub(r"^((?:a|one|two|\d+) weeks?) on ", r"\1 from ", text)
        for joint in re.finditer(r" (?:ago from|before|after|from) | ?\+| -| (?=plus |minus )", text):
            left, right = text[: joint.start()], text[joint.end() :]
            if joint[0].strip().isalpha() or "ago" in joint[0]:
                span, start = read_span(left), right
                span = span and (-span if joint[0] in (" ago from ", " before ") else span)
            else:
                span, start = read_span(text[joint.start() :].strip()), left
            if span and (moment := self._plain(start, holidays)):
                return self._shifted(moment, span)
        return self._plain(text, holidays)

    def _plain(self, text: str, holidays: bool) -> Moment | None:
        if text == "today" or _NOW.fullmatch(text):
            return Moment(self.now, running=True)
        if re.fullmatch(r"@?\d{10}(?:\d{3})?", text):
            self.days.notes.append(f"Read {text} as Unix time.")
            return Moment(datetime.fromtimestamp(int(text.lstrip("@")[:10]), self.now.tzinfo), timed=True)
        text = re.sub(r"^(?:at )?this time (?=\w)", f"{self.now:%H:%M} ", text)
        notes: list[str] = []
        text, days_later = plain_clock(text, notes)
        clock = _CLOCK.search(text)
        if clock:
            text = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,") or "today"
        day = self.days.read(text) or (self.days.holiday(text) if holidays else None)
        if not day and clock and not _CLOCK.search(text):  # in 2 days at 9am
            counted = self._with_offset(text, holidays)
            day = counted.at.date() if counted and not counted.timed else None
        if not day:
            return None
        self.days.notes.extend(notes)
        day += timedelta(days=days_later)
        return self._at(day, clock) if clock else Moment(datetime.combine(day, time(), self.now.tzinfo))

    def _at(self, day: date, clock: re.Match[str]) -> Moment:
        hour = int(clock["hour"] or (0 if clock["word"] == "midnight" else 12))
        minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
        if clock["half"] and hour <= 12:
            hour = hour % 12 + (12 if clock["half"] == "p" else 0)
        zone = find_zone(clock["offset"]) if clock["offset"] else self.now.tzinfo
        if hour > 23 or minute > 59 or second > 59 or not zone or (clock["half"] == "a" and hour > 12):
            raise ToolError(f"There is no such time as {clock[0].lstrip('t')}. Write it like 15:30.")
        return Moment(self._on_the_clock(datetime.combine(day, time(hour, minute, second), zone)), timed=True)

    def _shifted(self, moment: Moment, span: Span) -> Moment:
        if span.working_days:
            self.days.notes.append(f"Working days: {self.days.calendar.basis}.")
        timed = moment.timed or bool(span.seconds)
        at = shift(moment.at, span, self.days.calendar)
        return Moment(at if span.seconds else self._on_the_clock(at, timed), timed, moment.running)

    def _on_the_clock(self, at: datetime, timed: bool = True) -> datetime:
        """Says what was done about a time that a change of the clocks skips or repeats."""
        if not timed or at.replace(fold=0).utcoffset() == at.replace(fold=1).utcoffset():
            return at
        if (fold := stated_fold(at, self.zone_name)) is not None:
            return at.replace(fold=fold).astimezone(UTC).astimezone(at.tzinfo)
        real = at.replace(fold=0).astimezone(UTC).astimezone(at.tzinfo)
        if real.time() == at.time():
            self.days.notes.append(
                f"{at:%H:%M} comes twice on {at.date()}, as clocks go back; used the first."
            )
        else:
            self.days.notes.append(f"Clocks skip {at:%H:%M} on {at.date()}; used {real:%H:%M}.")
        return real
