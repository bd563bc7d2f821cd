"""Schedules that are asked for during a chaos run, and come due during it."""

import asyncio
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from tests.fakes.model import Call, tool_names, tool_results
from tests.fakes.model_rules import entries, text_of
from tests.fakes.platform import BotMessage, FakePlatform, Sent

_LAST_WORDS = re.compile(r"(Please schedule|Scheduled) s(\d+)$")
_RECURRING_NEEDS_SECONDS = 120  # since it waits for a whole minute


@dataclass
class Request:
    platform: FakePlatform
    number: int
    at: float  # seconds into the run
    wait: int
    ask: bool
    recurring: bool
    sent: Sent | None = None

    async def send(self, began: float) -> None:
        await asyncio.sleep(began + self.at - asyncio.get_running_loop().time())
        text, channel = f"Please schedule s{self.number}", f"schedule-{self.number}"
        self.sent = await self.platform.say(text, channel=channel, deliveries=2)

    def call(self) -> Call:
        due = datetime.now(UTC) + timedelta(seconds=self.wait + 60)
        when = {"cron": f"{due.minute} {due.hour} * * *"} if self.recurring else {"after": f"PT{self.wait}S"}
        return Call("schedule", text=f"Scheduled s{self.number}", ask=self.ask, **when)

    @property
    def messages(self) -> list[BotMessage]:
        return [*self.platform.replies(self.sent), *self.platform.posts(self.sent)] if self.sent else []

    @property
    def confirmations(self) -> int:
        return sum(message.text.count("**Scheduled**") for message in self.messages)

    @property
    def runs(self) -> int:
        return sum(message.footer.startswith(("Reminder", "Scheduled by")) for message in self.messages)


def plan_requests(platforms: list[FakePlatform], count: int, seconds: float, seed: int) -> list[Request]:
    dice = random.Random(f"schedules {seed}")
    return [
        Request(
            platforms[number % len(platforms)],
            number,
            at=dice.uniform(0, seconds / 2),
            wait=dice.randint(1, max(int(seconds / 10), 2)),
            ask=dice.random() < 0.5,
            recurring=dice.random() < 0.5 and seconds >= _RECURRING_NEEDS_SECONDS,
        )
        for number in range(count)
    ]


def with_schedules(requests: list[Request], others: Callable[[Any], object]) -> Callable[[Any], object]:
    """The stand-in model's `respond`."""

    def respond(body: dict[str, Any]) -> object:
        asked = [text_of(entry) for entry in entries(body) if entry.get("role") == "user"][-1]
        if not (tool_names(body) and (words := _LAST_WORDS.search(asked))):
            return others(body)
        return "Done." if words[1] == "Scheduled" or tool_results(body) else requests[int(words[2])].call()

    return respond
