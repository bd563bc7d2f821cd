"""How soon an idle bot calls the model, and how soon it shows the first words."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, at_most, percentile, scaled
from benchmarks.cost.rig import running, scripted_model
from tests.fakes.model import Say

_TURNS = 40


class _TimedAnswer(Say):
    first_token_at = 0.0

    def pieces(self) -> Iterator[str]:
        first, *rest = turn.CHUNK_TEXTS
        yield first
        self.first_token_at = time.monotonic()  # the server asks for a piece once it has written the last
        yield from rest


async def measure(size: float) -> AsyncIterator[Figure]:
    answer, respond = _TimedAnswer(turn.ANSWER, delay=0.001), turn.script(lambda: answer)
    requested_at: list[float] = []
    to_request, to_text = [], []

    def note_request(body: turn.Body) -> object:
        requested_at.append(time.monotonic())
        return respond(body)

    async with scripted_model() as model, running(model.url) as rig:
        await rig.warm_up(2)
        model.respond = note_request
        for thread in await rig.threads(scaled(_TURNS, size)):
            await asyncio.sleep(0.05)
            requested_at.clear()
            sent_at = time.monotonic()
            reply = await rig.ask(thread)
            shown_at = next(at for at, text in reply.versions if text.startswith(turn.CHUNK_TEXTS[0]))
            to_request.append((requested_at[0] - sent_at) * 1000)
            to_text.append((shown_at - answer.first_token_at) * 1000)
    yield at_most(f"event to model request, p95 of {len(to_request)}", percentile(to_request, 95), 25, "ms")
    yield at_most(f"first token to first text, p95 of {len(to_text)}", percentile(to_text, 95), 100, "ms")
