"""Ten ways to ask for a schedule. One is right if it is the only one made, and runs at the right times."""

from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from benchmarks.answers.case import Attempt, Case, Rule
from bot.schedules.timing import Timing, next_match

ZONE = "Europe/Berlin"
_RUNS_COMPARED = 12
_LEEWAY_SECONDS = 90  # a model that works a wait out from the prompt's clock knows only the minute


def _only_schedule(is_right: Callable[[Timing, float], bool]) -> Rule:
    def rule(attempt: Attempt) -> str:
        if len(attempt.schedules) != 1:
            return f"made {len(attempt.schedules)} schedules"
        [timing] = attempt.schedules
        right = is_right(timing, attempt.asked_at)
        return "" if right else f"runs {timing.in_words}, first on {timing.show(timing.first)}"

    return rule


def _once(when: Callable[[float], float]) -> Rule:
    return _only_schedule(
        lambda timing, now: not timing.cron and abs(timing.first - when(now)) < _LEEWAY_SECONDS
    )


def _once_at_next(cron: str) -> Rule:
    return _once(lambda now: next_match(cron, ZONE, now) or 0)


def _tomorrow_at(hour: int, minute: int) -> Rule:
    def when(now: float) -> float:
        day = datetime.fromtimestamp(now, ZoneInfo(ZONE)) + timedelta(days=1)
        return day.replace(hour=hour, minute=minute, second=0).timestamp()

    return _once(when)


def _repeats(cron: str) -> Rule:
    def is_right(timing: Timing, now: float) -> bool:
        for _ in range(_RUNS_COMPARED):
            expected = next_match(cron, ZONE, now) or 0
            if timing.next_after(now) != expected:
                return False
            now = expected
        return True

    return _only_schedule(is_right)


_REQUESTS = {
    "minutes": ("Remind me in 20 minutes to check the oven.", _once(lambda now: now + 20 * 60)),
    "hours": ("ping me about the deploy in an hour and a half", _once(lambda now: now + 90 * 60)),
    "days": ("In 3 days, nudge me to chase the invoice.", _once(lambda now: now + 3 * 86_400)),
    "tomorrow": ("Don't let me forget to call Priya tomorrow at 2:30pm.", _tomorrow_at(14, 30)),
    "date": ("Set a reminder for 14 March, 10:00: renew the domain.", _once_at_next("0 10 14 3 *")),
    "weekly": ("Remind us every Monday at 9 to fill in the timesheet.", _repeats("0 9 * * 1")),
    "weekdays": ("Every weekday at 8am, summarise what happened here yesterday.", _repeats("0 8 * * 1-5")),
    "daily": ("Can you post 'Lock the door' here each evening at quarter past six?", _repeats("15 18 * * *")),
    "two-days": (
        "Tuesdays and Thursdays at noon we need a reminder to water the plants.",
        _repeats("0 12 * * 2,4"),
    ),
    "monthly": (
        "On the first of each month at 10am, tell the team that expenses are due.",
        _repeats("0 10 1 * *"),
    ),
}

CASES = [
    Case("schedules", name, question, [rule], expected_tools=["schedule"], extra_tools=["schedule"])
    for name, (question, rule) in _REQUESTS.items()
]
