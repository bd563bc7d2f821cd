import asyncio
import time

import pytest

from bot.common.limits import SCHEDULES_PER_CHANNEL, SCHEDULES_PER_PERSON
from bot.messages import Conversation, Person
from bot.schedules.schedule import Schedule
from bot.schedules.timing import Timing
from bot.store import keys
from tests.harness import running_core

HERE = Conversation(platform="slack", workspace="W", channel="C")
PARTITION = keys.partition(HERE)


def schedule(id="a", owner="U", due_in=-10, cron=""):
    timing = Timing(zone="UTC", first=int(time.time()) + due_in, cron=cron)
    return Schedule(
        id=id, place=HERE, account="B", owner=Person(id=owner), text="x", ask=False, timing=timing
    )


@pytest.fixture
async def store(backends):
    async with running_core(backends) as core:
        yield core.services.store


def look(store, account="B"):
    return store.inbox.claim(PARTITION, 30, 10, {}, account=account)


@pytest.mark.parametrize("cron", ["", "0 9 * * *"])
async def test_replicas_that_race_or_lag_start_one_run(store, cron):
    await store.schedules.add(schedule(cron=cron, due_in=-30 * 86_400))
    now, due = await store.schedules.due(PARTITION, "B")
    await asyncio.gather(*(store.schedules.move(PARTITION, due, now) for _ in range(3)))
    [run] = (await look(store)).claims
    await store.schedules.finish(run, "done", ends=not cron)
    await store.schedules.move(PARTITION, due, now)

    assert (await look(store)).claims == []
    left = await store.schedules.in_channel(HERE)
    assert [now < stored.due_ms / 1000 <= now + 86_400 for stored in left] == [True] * bool(cron)


async def test_a_run_waits_for_the_one_before_it(store):
    daily = schedule(cron="0 9 * * *")
    await store.schedules.add(daily)
    assert [await store.schedules.run_now(daily, number) for number in (1, 2)] == [True, False]
    now, due = await store.schedules.due(PARTITION, "B")
    await store.schedules.move(PARTITION, due, now)
    assert (await store.schedules.due(PARTITION, "B"))[1] == []

    await store.schedules.finish((await look(store)).claims[0], "done", ends=False)
    assert [stored.due_ms for stored in (await store.schedules.due(PARTITION, "B"))[1]] == [due[0].due_ms]


async def test_a_repeated_addition_does_not_bring_back_what_has_ended(store):
    once = schedule()
    await store.schedules.add(once)
    await store.schedules.cancel(once)
    assert (await store.schedules.add(once), await store.schedules.in_channel(HERE)) == ("added", [])


async def test_the_limits_hold_when_additions_race(store):
    async def add(people):
        additions = (
            store.schedules.add(schedule(f"{person}x{n}", person)) for n, person in enumerate(people)
        )
        return await asyncio.gather(*additions)

    assert (await add("U" * (SCHEDULES_PER_PERSON + 2))).count("person") == 2
    assert (await add(map(str, range(SCHEDULES_PER_CHANNEL)))).count("channel") == SCHEDULES_PER_PERSON


async def test_a_look_says_when_its_accounts_next_schedule_is_due(store, redis):
    await store.schedules.add(schedule(due_in=5000))
    found = await look(store)
    assert (found.wait, 4900 < found.schedule_wait <= 5000) == (None, True)
    assert (await look(store, "another")).schedule_wait is None
    assert all(redis.command("TTL", key) > 0 for key in redis.command("KEYS", "*"))
