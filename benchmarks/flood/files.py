"""20 CSV files of 14 MB, against a small one."""

import asyncio
import random
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.cost.figures import Figure, scaled
from benchmarks.flood.watch import ask, bot, during, seconds_alone

_FILES = 20
_ROWS = 300_000
_SECONDS = 25


async def measure(size: float) -> AsyncIterator[Figure]:
    large, small = {"orders.csv": _orders(scaled(_ROWS, size))}, {"order.csv": _orders(3)}
    async with bot() as rig:
        await ask(rig, "carol", "Read this", small)
        slot = await seconds_alone(partial(ask, rig, "carol", "Read this", large))
        figures = await during(
            rig,
            lambda: asyncio.gather(
                *(rig.slack.say("Read", files=large) for _ in range(scaled(_FILES, size)))
            ),
            partial(ask, rig, "bob", "Read this", small),
            _SECONDS * size,
            slot,
        )
    for figure in figures:
        yield figure


def _orders(rows: int) -> bytes:
    draw = random.Random(1).randint
    lines = (
        f"{number},2025-{draw(1, 12):02}-{draw(1, 28):02},Customer {draw(1, 9999)},Item {draw(1, 500)},"
        f"{draw(1, 99_999) / 100}\n"
        for number in range(rows)
    )
    return ("order,day,customer,item,amount\n" + "".join(lines)).encode()
