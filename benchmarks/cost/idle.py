"""The CPU of a connected bot with nothing to do."""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.cost.figures import Figure, amount, at_most
from benchmarks.cost.processes import cpu_seconds
from benchmarks.cost.rig import running, scripted_model

_SECONDS = 15


async def measure(size: float) -> AsyncIterator[Figure]:
    seconds = _SECONDS * size
    async with scripted_model() as model, running(model.url) as rig:
        await rig.warm_up(1)
        await asyncio.sleep(0.2)
        bot, redis = cpu_seconds(rig.bot_pid), cpu_seconds(rig.redis_pid)
        await asyncio.sleep(seconds)
        bot, redis = cpu_seconds(rig.bot_pid) - bot, cpu_seconds(rig.redis_pid) - redis
    yield at_most(f"share of a core over {seconds:g} s", 100 * bot / seconds, 1, "%")
    yield Figure("its Redis", amount(100 * redis / seconds, "%"))
