"""Alice floods, and Bob asks for something small in the same channel, again and again."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, amount, at_most
from benchmarks.cost.processes import megabytes, megabytes_of_children
from benchmarks.cost.rig import Rig, milliseconds, running
from tests.fakes.model import Call, FakeModel, Say
from tests.fakes.platform import Sent

DONE = "Done."
Job = Callable[[], Awaitable[object]]

_ANSWER_SECONDS = 120
_PAUSE_SECONDS = 0.5
_SAMPLE_SECONDS = 0.1


@asynccontextmanager
async def bot(respond: Callable[[turn.Body], Say | Call] = lambda _: Say(DONE)) -> AsyncIterator[Rig]:
    async with FakeModel(name=turn.MODEL, api_key=None) as model, running(model.url) as rig:
        model.respond = respond
        yield rig


async def ask(rig: Rig, user: str, text: str, files: dict[str, bytes] | None = None) -> None:
    """A refusal, or a notice about a file, would be quick and prove nothing."""
    answer = await rig.slack.answer(await rig.slack.say(text, user=user, files=files), 1, _ANSWER_SECONDS)
    if answer.text != DONE:
        raise RuntimeError(f"the bot did not give the scripted answer: {answer.text[:200]}")


async def seconds_alone(job: Job) -> float:
    return await milliseconds(job()) / 1000


async def during(
    rig: Rig,
    flood: Callable[[], Awaitable[Sequence[Sent]]],
    small_job: Job,
    seconds: float,
    slot: float | None,
) -> list[Figure]:
    """Watches until the flood is answered, or for `seconds`. `slot` is how long one of its jobs takes."""
    await small_job()  # loads what is imported on first use
    alone, children, waits = await seconds_alone(small_job), [0.0], []

    async def sample() -> None:
        while True:
            children.append(megabytes_of_children(rig.bot_pid))
            await asyncio.sleep(_SAMPLE_SECONDS)

    def answered() -> int:
        threads = {message.thread_id: message for message in sending.result()}.values()
        return sum("Steps" in reply.buttons for thread in threads for reply in rig.slack.replies(thread))

    began, sampling = time.monotonic(), asyncio.create_task(sample())
    sending = asyncio.ensure_future(flood())  # the small job also competes with the flood's arrival
    try:
        while not sending.done() or (
            answered() < len(sending.result()) and time.monotonic() - began < seconds
        ):
            waits.append(await seconds_alone(small_job))
            await asyncio.sleep(_PAUSE_SECONDS)
    finally:
        sampling.cancel()
        sending.cancel()

    slowest = f"the small job, slowest of {len(waits)}"
    return [
        Figure(
            "the flood, answered",
            f"{answered()} of {len(sending.result())} in {time.monotonic() - began:.0f} s",
        ),
        Figure("the small job, with no flood", amount(alone, "s")),
        at_most(slowest, max(waits), round(slot, 2), "s")
        if slot
        else Figure(slowest, amount(max(waits), "s")),
        at_most("peak resident memory", megabytes(rig.bot_pid, peak=True), 500, "MB"),
        Figure("its child processes together, at most", amount(max(children), "MB")),
    ]
