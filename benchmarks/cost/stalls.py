"""Times a command in a bot within this process, and watches that bot's event loop meanwhile."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from benchmarks.cost.figures import Figure, at_most
from bot.messages import Outcome
from tests.fakes.redis_servers import RedisServer
from tests.terminal import terminal

Say = Callable[..., Awaitable[Outcome]]

_TICK_SECONDS = 0.002
_MOST_STALL_MS = 50


@asynccontextmanager
async def bot_here() -> AsyncIterator[tuple[Say, Path]]:
    """With a folder that lasts as long as it does."""
    with tempfile.TemporaryDirectory() as name, RedisServer(Path(name) / "redis") as redis:
        async with terminal({"REDIS_URL": redis.url}, data_dir=name, questions_per_minute=0) as say:
            yield say, Path(name)


async def timed(say: Say, command: str, expected: str) -> tuple[float, float]:
    """Seconds in all, and the longest stall in milliseconds."""
    began, stall = time.monotonic(), 0.0
    work = asyncio.ensure_future(say(command))
    while not work.done():
        tick = time.monotonic()
        await asyncio.sleep(_TICK_SECONDS)
        stall = max(stall, time.monotonic() - tick - _TICK_SECONDS)
    if work.result().status != "answered" or expected not in work.result().answer:
        raise RuntimeError(f"the command did not give {expected!r}: {work.result().answer[:300]}")
    return time.monotonic() - began, stall * 1000


def figures(name: str, runs: list[tuple[float, float]], most_seconds: float) -> list[Figure]:
    seconds, stalls = zip(*runs, strict=True)
    return [
        at_most(f"{name}, median of {len(runs)}", median(seconds), most_seconds, "s"),
        at_most("longest stall of the event loop", max(stalls), _MOST_STALL_MS, "ms"),
    ]
