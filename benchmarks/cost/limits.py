"""The answers a minute that one workspace gets under Slack's published rate limits."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, scaled
from benchmarks.cost.rig import running, scripted_model

_QUESTIONS = 40
_CHUNK_SECONDS = 0.01
_LAYOUTS = (("one channel", 1), ("a channel each", _QUESTIONS))


async def measure(size: float) -> AsyncIterator[Figure]:
    # Side by side, since each mostly waits.
    for figures in await asyncio.gather(*(_rush(scaled(_QUESTIONS, size), *layout) for layout in _LAYOUTS)):
        for figure in figures:
            yield figure


async def _rush(count: int, layout: str, channels: int) -> list[Figure]:
    async with (
        scripted_model(partial(turn.answer, _CHUNK_SECONDS)) as model,
        running(model.url, rate_limits=True) as rig,
    ):

        async def ask(number: int) -> None:
            await rig.answer(await rig.slack.say(turn.QUESTION, channel=f"channel-{number % channels}"))

        began = time.monotonic()
        await asyncio.gather(*map(ask, range(count)))
        seconds, refused = time.monotonic() - began, rig.slack.api.rate_limited
    rate = count * 60 / seconds
    methods = ", ".join(f"{method} {times}" for method, times in refused.most_common())
    return [
        Figure(f"{count} questions at once, {layout}", f"{seconds:.0f} s, or {rate:.0f} a minute"),
        Figure(f"calls refused with 429, {layout}", methods or "none"),
    ]
