"""44 photos of 9 MB, against a small one."""

import asyncio
import io
import random
from collections.abc import AsyncIterator
from functools import partial

from PIL import Image

from benchmarks.cost.figures import Figure, amount, scaled
from benchmarks.cost.processes import megabytes
from benchmarks.flood.watch import ask, bot, during

_PHOTOS = 44
_SECONDS = 30


async def measure(size: float) -> AsyncIterator[Figure]:
    large, small = {"photo.jpg": _photo(4000, scaled(3000, size))}, {"icon.jpg": _photo(64, 64)}
    async with bot() as rig:
        before = megabytes(rig.redis_pid)
        figures = await during(
            rig,
            lambda: asyncio.gather(
                *(rig.slack.say("Look", files=large) for _ in range(scaled(_PHOTOS, size)))
            ),
            partial(ask, rig, "bob", "Look", small),
            _SECONDS * size,
            slot=None,  # both jobs mostly wait for a child process to start
        )
        figures.append(Figure("growth of Redis", amount(megabytes(rig.redis_pid) - before, "MB")))
    for figure in figures:
        yield figure


def _photo(width: int, height: int) -> bytes:
    """Noise, which is the hardest to compress."""
    output, pixels = io.BytesIO(), random.Random(1).randbytes(width * height * 3)
    Image.frombytes("RGB", (width, height), pixels).save(output, "JPEG", quality=85)
    return output.getvalue()
