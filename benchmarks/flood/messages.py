"""200 messages in one thread and 200 in a thread each, against one question."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, scaled
from benchmarks.flood.watch import DONE, ask, bot, during
from tests.fakes.model import Say, prompt_text
from tests.fakes.platform import Sent

_MESSAGES = 200
_ANSWER_SECONDS = 2.0
_SECONDS = 8
_LONG = "Tell me a long story"


async def measure(size: float) -> AsyncIterator[Figure]:
    count = scaled(_MESSAGES, size)

    async def flood() -> list[Sent]:
        threads = await asyncio.gather(*(rig.slack.say(_LONG) for _ in range(count)))
        return threads + await asyncio.gather(
            *(rig.slack.say(_LONG, thread=threads[0]) for _ in range(count))
        )

    async with bot(_respond) as rig:
        figures = await during(
            rig, flood, partial(ask, rig, "bob", "Hello"), _SECONDS * size, _ANSWER_SECONDS
        )
    for figure in figures:
        yield figure


def _respond(body: turn.Body) -> Say:
    return (
        turn.answer(_ANSWER_SECONDS / turn.CHUNKS)
        if prompt_text(body).rstrip().endswith(_LONG)
        else Say(DONE)
    )
