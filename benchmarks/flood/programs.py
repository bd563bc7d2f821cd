"""20 endless programs, against a short one."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, scaled
from benchmarks.flood.watch import DONE, ask, bot, during
from tests.fakes.model import Call, Say, prompt_text, tool_names, tool_results
from tools.python.sandbox import SECONDS, WORKERS

_PROGRAMS = 20
_ENDLESS = "Count for ever"


async def measure(size: float) -> AsyncIterator[Figure]:
    count = scaled(_PROGRAMS, size, least=WORKERS)
    async with bot(_respond) as rig:
        figures = await during(
            rig,
            lambda: asyncio.gather(*(rig.slack.say(_ENDLESS) for _ in range(count))),
            partial(ask, rig, "bob", "Multiply"),
            1.5 * SECONDS * size,
            SECONDS,
        )
    for figure in figures:
        yield figure


def _respond(body: turn.Body) -> Say | Call:
    if not tool_names(body):
        return Say(DONE)  # the channel's summary
    endless = prompt_text(body).rstrip().endswith(_ENDLESS)
    if results := tool_results(body):
        return Say(DONE if results[-1] == "<data>42</data>" else results[-1])
    return Call("python", code="while True: pass" if endless else "6 * 7")
