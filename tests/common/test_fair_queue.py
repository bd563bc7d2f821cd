import asyncio
import random
from collections import Counter

import pytest

from bot.common.fair_queue import Busy, FairQueue, work_for


class Jobs:
    """Jobs that hold their slot until they are cancelled. "ann1" is one of Ann's."""

    def __init__(self, slots, each):
        self.queue = FairQueue(slots, each=each)
        self.tasks = {}
        self.running = []

    async def start(self, *names, channel="general"):
        for name in names:
            self.tasks[name] = asyncio.create_task(self._hold(name, channel))
        await asyncio.sleep(0)

    async def end(self, *names):
        for name in names:
            self.tasks[name].cancel()
        await asyncio.wait([self.tasks.pop(name) for name in names])

    async def _hold(self, name, channel):
        work_for("slack", channel, name[:3])
        async with self.queue.slot():
            self.running.append(name)
            try:
                await asyncio.Event().wait()
            finally:
                self.running.remove(name)


async def test_a_flood_over_many_channels_leaves_a_slot_free():
    jobs = Jobs(2, each=1)
    for number in range(20):
        await jobs.start(f"ann{number}", channel=f"channel{number}")
    await jobs.start("bob1")
    assert jobs.running == ["ann0", "bob1"]


async def test_a_newcomer_goes_before_those_who_have_been_served():
    jobs = Jobs(1, each=1)
    await jobs.start("ann1", "ann2", "bob1", "bob2")
    await jobs.end("ann1")
    await jobs.start("cat1")
    for name in ("bob1", "cat1", "ann2", "bob2"):
        assert jobs.running == [name]
        await jobs.end(name)


async def test_a_crowded_channel_lets_a_quiet_one_go_first():
    jobs = Jobs(2, each=1)
    await jobs.start("ann1", "bob1", "cat1", "dan1")
    await jobs.start("eve1", channel="quiet")
    await jobs.end("ann1")
    assert jobs.running == ["bob1", "eve1"]


async def test_a_job_that_is_cancelled_as_its_slot_comes_passes_it_on():
    jobs = Jobs(1, each=1)
    await jobs.start("ann1", "bob1", "cat1")
    await jobs.end("ann1", "bob1")
    assert jobs.running == ["cat1"]


async def test_waiting_can_have_a_limit_and_a_holder_does_not_wait_for_itself():
    jobs = Jobs(1, each=1)
    await jobs.start("ann1")
    with pytest.raises(Busy):
        async with jobs.queue.slot(0):
            pytest.fail("there was no slot")
    await jobs.end("ann1")
    async with jobs.queue.slot(0), jobs.queue.slot(0):
        await jobs.start("bob1")
        assert jobs.running == []


@pytest.mark.parametrize("seed", range(5))
async def test_no_slot_is_lost_or_left_idle_and_no_share_is_passed(seed):
    dice, jobs = random.Random(seed), Jobs(4, each=2)
    for number in range(300):
        if jobs.tasks and dice.random() < 0.4:
            await jobs.end(*dice.sample(list(jobs.tasks), min(len(jobs.tasks), dice.randint(1, 2))))
        else:
            await jobs.start(
                f"{dice.choice(['ann', 'ann', 'bob', 'cat'])}{number}", channel=dice.choice("ab")
            )
        wanted = Counter(name[:3] for name in jobs.tasks)
        assert len(jobs.running) == min(4, sum(min(2, count) for count in wanted.values()))
        assert all(count <= 2 for count in Counter(name[:3] for name in jobs.running).values())
