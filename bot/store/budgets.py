"""What a budget is. Days and months are those of UTC, so that every replica and channel agrees."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from bot.common.wording import count, dollars, duration

Period = Literal["day", "month"]
Unit = Literal["usd", "tokens"]


@dataclass(frozen=True)
class Budget:
    amount: float
    unit: Unit
    period: Period
    per_person: bool
    workspace: bool

    def describe(self) -> str:
        place = "the workspace" if self.workspace else "this channel"
        holder = f"each person in {place}" if self.per_person else place
        return f"{self.spell(self.amount)} a {self.period} for {holder}"

    def spell(self, amount: float) -> str:
        return dollars(amount) if self.unit == "usd" else count(round(amount), "token")

    def resets(self) -> str:
        now = datetime.now(UTC)
        start = now.replace(hour=0, minute=0, second=0, microsecond=0)
        if self.period == "day":
            reset = start + timedelta(days=1)
        else:
            reset = (start.replace(day=1) + timedelta(days=32)).replace(day=1)
        return f"resets on {reset:%Y-%m-%d} at 00:00 UTC, in {duration((reset - now).total_seconds())}"
