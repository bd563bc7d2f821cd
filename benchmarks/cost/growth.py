"""Time per turn at ten times the channels, each with ten times the history."""

from collections.abc import AsyncIterator
from statistics import median

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, amount, at_most, scaled
from benchmarks.cost.rig import Rig, milliseconds, running, scripted_model
from tests.fakes.platform import Sent

_CHANNELS = 10
_THREADS = 4  # in each channel
_FACTOR = 10


async def measure(size: float) -> AsyncIterator[Figure]:
    channels, threads = scaled(_CHANNELS, size, 1), scaled(_THREADS, size, 1)
    async with scripted_model() as model, running(model.url) as small, running(model.url) as large:
        in_small = await _fill(small, channels, threads)
        in_large = await _fill(large, channels * _FACTOR, threads * _FACTOR)
        # A channel's first turn in a process builds its search index. In the larger store, each is a first.
        for which in ("first turns", "later turns"):
            # In alternation, so that whatever else the machine does falls on both.
            pairs = [
                (await milliseconds(small.ask(few)), await milliseconds(large.ask(many)))
                for few, many in zip(in_small, in_large[:: _FACTOR**2], strict=True)
            ]
            before, after = (median(times) for times in zip(*pairs, strict=True))
            for factor, time in ((1, before), (_FACTOR, after)):
                stored = f"{channels * factor} channels of {threads * factor * turn.EXCHANGES} exchanges"
                yield Figure(f"median of {len(pairs)} {which}, {stored}", amount(time, "ms"))
            yield at_most(f"{which} slower by", 100 * (after / before - 1), 20, "%")


async def _fill(rig: Rig, channels: int, threads: int) -> list[Sent]:
    filled: list[Sent] = []

    async def fill_channel(number: int) -> None:
        made = [await rig.thread(f"stored-{number}") for _ in range(threads)]
        await rig.summarise(made[0])
        filled.extend(made)

    await turn.ten_at_a_time(fill_channel, range(channels))
    await rig.warm_up()
    return filled
