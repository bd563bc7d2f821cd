"""The CPU and the Redis commands of a bot that is connected to both platforms, with nothing to do."""

import asyncio
import math
from collections.abc import AsyncIterator

import aiohttp

from benchmarks.cost.figures import Figure, amount, at_most
from benchmarks.cost.processes import cpu_seconds
from benchmarks.cost.rig import running, scripted_model
from tests.fakes.discord import FakeDiscord

_SECONDS = 60
_PROBE_SECONDS = 10
_SETTLE_SECONDS = 2  # a partition gets one more look after its last turn


async def measure(size: float) -> AsyncIterator[Figure]:
    seconds = _SECONDS * size
    probes = math.ceil(seconds / _PROBE_SECONDS)
    async with scripted_model() as model, FakeDiscord() as discord, running(model.url, discord.env()) as rig:
        await discord.connected()
        await rig.warm_up(1)
        await asyncio.sleep(_SETTLE_SECONDS)
        bot, redis, calls = cpu_seconds(rig.bot_pid), cpu_seconds(rig.redis_pid), rig.redis.calls()
        for _ in range(probes):
            async with aiohttp.request("GET", f"{rig.bot.url}/readyz", raise_for_status=True):
                await asyncio.sleep(seconds / probes)
        bot, redis = cpu_seconds(rig.bot_pid) - bot, cpu_seconds(rig.redis_pid) - redis
        calls = rig.redis.calls() - calls
    yield at_most(f"share of a core over {seconds:g} s", 100 * bot / seconds, 1, "%")
    yield Figure("its Redis", amount(100 * redis / seconds, "%"))
    yield at_most("Redis commands, with /readyz probed", calls.total() / seconds, 1, "a second")
