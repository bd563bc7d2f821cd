"""When a schedule runs. Moments are seconds since the epoch."""

from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from bot.messages import Record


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
        words = CronSim(self.cron, datetime.min).explain()
        return f"{words[0].lower()}{words[1:]}, in {self.zone}"

    def show(self, moment: float) -> str:
        return show_moment(moment, self.zone)


def next_match(cron: str, zone: str, moment: float) -> int | None:
    """A fixed time that the clocks skip comes right after the change, and one that they repeat comes once."""
    matches = (
        int(match.timestamp()) for match in CronSim(cron, datetime.fromtimestamp(moment, ZoneInfo(zone)))
    )
    # From within a repeated hour, the first match can lie in that hour's earlier pass.
    return next((match for match in matches if match > moment), None)


def show_moment(moment: float, zone: str) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(zone)):%A %Y-%m-%d %H:%M %Z}"
