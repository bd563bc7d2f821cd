"""A thousand conversations streaming at once, in one process."""

import asyncio
import time
from collections.abc import AsyncIterator

from benchmarks.cost import turn
from benchmarks.cost.crowd_model import WARM_UP
from benchmarks.cost.figures import Figure, amount, at_most, percentile, scaled
from benchmarks.cost.processes import cpu_seconds, first_line_of, megabytes
from benchmarks.cost.rig import milliseconds, running
from tests.fakes.platform import Sent

_CONVERSATIONS = 1000
_ARRIVALS_PER_SECOND = 50
_TICK_SECONDS = 0.01


async def measure(size: float) -> AsyncIterator[Figure]:
    count = scaled(_CONVERSATIONS, size)
    pause = 1.25 * count / _ARRIVALS_PER_SECOND / turn.CHUNKS  # the first answer outlasts the arrivals
    # The model has a process of its own here, so that its work does not delay Slack's stopwatch.
    async with first_line_of("crowd_model", count, pause) as url, running(url) as rig:
        await rig.warm_up(WARM_UP)
        threads = await rig.threads(count)

        async def arrive(number: int, thread: Sent) -> float:
            """Times the question alone: the echoes of the bot's edits are acknowledged far sooner."""
            await asyncio.sleep(number / _ARRIVALS_PER_SECOND)
            return await milliseconds(rig.slack.say(turn.QUESTION, thread=thread))

        began, cpu = time.monotonic(), cpu_seconds(rig.bot_pid)
        arrivals = asyncio.gather(*(arrive(number, thread) for number, thread in enumerate(threads)))
        lags = await _own_lags(arrivals)
        acknowledgements = await arrivals
        replies = await asyncio.gather(*map(rig.answer, threads), return_exceptions=True)
        seconds, peak = time.monotonic() - began, megabytes(rig.bot_pid, peak=True)
        cpu = cpu_seconds(rig.bot_pid) - cpu

    answered = sum(not isinstance(reply, BaseException) for reply in replies)
    tally = f"{answered:,} of {count:,} in {seconds:.0f} s"
    load = f"{_ARRIVALS_PER_SECOND} arriving a second, chunks {pause * 1000:.0f} ms apart"
    yield Figure(f"answered, {load}", tally, "all", answered == count)
    yield Figure("CPU per conversation", amount(cpu * 1000 / count, "ms"))
    yield at_most("peak resident memory", peak, 300, "MB")
    yield at_most("acknowledgement, p99", percentile(acknowledgements, 99), 250, "ms")
    yield Figure("the stand-in's own lag, p99, not subtracted", amount(percentile(lags, 99), "ms"))


async def _own_lags(until: "asyncio.Future[list[float]]") -> list[float]:
    """Milliseconds by which this process, which is also Slack, wakes late."""
    lags = []
    while not until.done():
        lags.append(await milliseconds(asyncio.sleep(_TICK_SECONDS)) - _TICK_SECONDS * 1000)
    return lags
