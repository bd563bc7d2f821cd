"""When a schedule runs. Moments are seconds since the epoch."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from bot.messages import Record

CYCLES = (60, 24, 31, 12, 7)  # how many values each of cron's fields has
STEP = re.compile(r"/(\d+)")
_MOST_LISTED = 12
_ENDINGS = {"1": "1st", "2": "2nd", "3": "3rd"}  # cronsim writes "21th"


class Timing(Record):
    zone: str
    first: int
    cron: str = ""  # empty for a single run

    def next_after(self, moment: float) -> int | None:
        return next_match(self.cron, self.zone, moment) if self.cron else None

    @property
    def in_words(self) -> str:
        if not self.cron:
            return f"once, in {self.zone}"
        words = _without_uneven_steps(self.cron).explain()
        words = re.sub(r"(?<=[2-5])([123])th", lambda ordinal: _ENDINGS[ordinal[1]], words)
        return f"{words[0].lower()}{words[1:]}, in {self.zone}"

    def show(self, moment: float) -> str:
        return show_moment(moment, self.zone)


def _without_uneven_steps(cron: str) -> CronSim:
    """A step starts anew each hour, day or month, so `*/45` is told as the minutes 0 and 45."""
    rule, fields = CronSim(cron, datetime.min), cron.split()
    for index, values in enumerate((rule.minutes, rule.hours, rule.days, rule.months)):
        step = STEP.search(fields[index])
        if step and CYCLES[index] % int(step[1]) and len(values) <= _MOST_LISTED and min(values) >= 0:
            fields[index] = ",".join(map(str, sorted(values)))
    listed = CronSim(" ".join(fields), datetime.min)
    # Without its star, the day would become an alternative to the weekday.
    return listed if listed.day_and == rule.day_and else rule


def next_match(cron: str, zone: str, moment: float) -> int | None:
    """A fixed time that the clocks skip comes right after the change, and one that they repeat comes once."""
    matches = (
        int(match.timestamp()) for match in CronSim(cron, datetime.fromtimestamp(moment, ZoneInfo(zone)))
    )
    # From within a repeated hour, the first match can lie in that hour's earlier pass.
    return next((match for match in matches if match > moment), None)


def show_moment(moment: float, zone: str) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(zone)):%A %Y-%m-%d %H:%M %Z}"
