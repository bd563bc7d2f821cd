"""Resident memory over 20,000 turns."""

from collections.abc import AsyncIterator

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, amount, at_most, scaled
from benchmarks.cost.processes import megabytes
from benchmarks.cost.rig import running, scripted_model
from tests.fakes.model import Say

_TURNS = 20_000
_STAGES = 10  # the first is the warm-up
_TURNS_IN_A_THREAD = 2
_THREADS_IN_A_CHANNEL = 20  # enough for each channel to be summarised
_PEOPLE = 500


async def measure(size: float) -> AsyncIterator[Figure]:
    threads = scaled(_TURNS // _TURNS_IN_A_THREAD // _STAGES, size, 1)
    async with scripted_model(lambda: Say(turn.ANSWER, chunks=4)) as model, running(model.url) as rig:

        async def converse(number: int) -> None:
            place = {"channel": f"channel-{number // _THREADS_IN_A_CHANNEL}", "user": f"p{number % _PEOPLE}"}
            thread = None
            for nth in range(1, _TURNS_IN_A_THREAD + 1):
                thread = await rig.slack.say(turn.QUESTION, thread=thread, **place)
                await rig.answer(thread, nth)
            model.requests.clear()

        resident = []
        for stage in range(_STAGES):
            await turn.ten_at_a_time(converse, range(stage * threads, (stage + 1) * threads))
            resident.append(megabytes(rig.bot_pid))

    turns = threads * _TURNS_IN_A_THREAD
    for stages in (1, _STAGES // 2, _STAGES):
        yield Figure(f"resident after {turns * stages:,} turns", amount(resident[stages - 1], "MB"))
    yield at_most("growth from the first to the last", 100 * (resident[-1] / resident[0] - 1), 5, "%")
