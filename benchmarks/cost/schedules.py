"""What 10,000 schedules cost an idle bot, and how soon 1,000 that are due together enter the inbox."""

import asyncio
import math
import time
from collections.abc import AsyncIterator

from benchmarks.cost.figures import Figure, amount, at_most, scaled
from benchmarks.cost.processes import cpu_seconds
from benchmarks.cost.rig import Rig, running, scripted_model
from bot.messages import Conversation, Person
from bot.schedules.schedule import Schedule
from bot.schedules.timing import Timing
from bot.store import keys
from tests.fakes.platform import eventually
from tests.fakes.slack.state import BOT_USER

_IDLE_SECONDS = 30
_NOTICE_SECONDS = 5  # in which a replica hears of a change
_PER_CHANNEL = 10


async def measure(size: float) -> AsyncIterator[Figure]:
    waiting, together = scaled(10_000, size), scaled(1000, size)
    async with scripted_model() as model, running(model.url) as rig:
        before = await _idle(rig, size)
        await _add(rig, "later", waiting, int(time.time()) + 86_400)
        after = await _idle(rig, size)
        for name, (share, commands) in (("no", before), (f"{waiting:,}", after)):
            yield Figure(f"idle with {name} schedules: share of a core", amount(share, "%"))
            yield Figure(f"idle with {name} schedules: Redis commands", amount(commands, "a second"))
        yield at_most("Redis commands that they add", max(after[1] - before[1], 0), 0.2, "a second")

        due = math.ceil(time.time() + _NOTICE_SECONDS + together / 200)
        await _add(rig, "now", together, due)
        await asyncio.sleep(due - time.time())
        await eventually(lambda: rig.redis.calls()["xadd"] >= together, 60, "the runs to enter the inbox")
        yield at_most(f"{together:,} due in one second: the last enters the inbox", time.time() - due, 2, "s")
        await eventually(lambda: len(rig.slack.state.messages) >= together, 120, "the reminders")
        yield Figure("the last is posted", amount(time.time() - due, "s"))


async def _idle(rig: Rig, size: float) -> tuple[float, float]:
    """The bot's share of a core in percent, and Redis commands a second."""
    seconds = max(_IDLE_SECONDS * size, 6)
    await asyncio.sleep(_NOTICE_SECONDS)
    cpu, calls = cpu_seconds(rig.bot_pid), rig.redis.calls()
    await asyncio.sleep(seconds)
    return 100 * (cpu_seconds(rig.bot_pid) - cpu) / seconds, (rig.redis.calls() - calls).total() / seconds


async def _add(rig: Rig, name: str, count: int, due: int) -> None:
    for number in range(count):
        channel = rig.slack.state.channel(f"{name}-{number // _PER_CHANNEL}", "main", "")
        schedule = Schedule(
            id=f"{name}{number}",
            place=Conversation(platform="slack", workspace=channel.team, channel=channel.id),
            account=f"{channel.team}.{BOT_USER}",
            owner=Person(id=rig.slack.user_id("alice"), name="alice"),
            text="Stand-up",
            ask=False,
            timing=Timing(zone="Europe/Berlin", first=due, cron="0 9 1 1 *"),
        )
        await rig.store.schedules.add(schedule)
    for partition in keys.partitions("slack"):
        await rig.store.inbox.announce(partition)
