"""CPU per turn: our whole process, beside each peer's agent loop alone."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.cost import peers, turn
from benchmarks.cost.figures import Figure, amount, at_most, scaled
from benchmarks.cost.processes import cpu_seconds, first_line_of
from benchmarks.cost.rig import running, scripted_model

# A chunk that arrives alone wakes the client for itself, and so costs far more than one of a burst.
_PACES = (("unpaced", 0, 150), ("chunks 5 ms apart", 0.005, 50))  # name, pause, turns


async def measure(size: float) -> AsyncIterator[Figure]:
    for pace, pause, count in _PACES:
        turns, warm_up = scaled(count, size), scaled(turn.AT_A_TIME, size)
        async with scripted_model(partial(turn.answer, pause)) as model:
            ours, redis = await _threadhand(model.url, turns, warm_up)
            _check_history(model.requests)
            yield Figure(f"Threadhand, {pace}, {turns} turns", amount(ours, "ms"))
            yield Figure(f"its Redis, {pace}", amount(redis, "ms"))
            theirs = {}
            for name in peers.installed():
                model.requests.clear()
                async with first_line_of("peers", name, model.url, turns, warm_up) as line:
                    theirs[name] = float(line)
                _check_history(model.requests)
                yield Figure(f"{peers.label(name)}, {pace}", amount(theirs[name], "ms"))
        if len(theirs) < len(peers.DISTRIBUTIONS):
            yield Figure(f"share of the peers', {pace}", "not measured: use `scripts/benchmark cost`")
            continue
        yield at_most(f"share of LangChain's, {pace}", 100 * ours / theirs["langchain"], 33, "%")
        yield at_most(f"share of the fastest peer's, {pace}", 100 * ours / min(theirs.values()), 50, "%")


async def _threadhand(model_url: str, turns: int, warm_up: int) -> tuple[float, float]:
    """Milliseconds a turn, of the bot and of Redis."""
    async with running(model_url) as rig:
        await rig.warm_up(warm_up)
        threads = await rig.threads(turns)
        bot, redis = cpu_seconds(rig.bot_pid), cpu_seconds(rig.redis_pid)
        await turn.ten_at_a_time(rig.ask, threads)
        await asyncio.sleep(0.1)  # a turn still tidies up after its last edit
        bot, redis = cpu_seconds(rig.bot_pid) - bot, cpu_seconds(rig.redis_pid) - redis
    return bot * 1000 / turns, redis * 1000 / turns


def _check_history(requests: list[turn.Body]) -> None:
    opening = 1 + 2 * turn.EXCHANGES + 1  # with the system prompt and the question
    if (lengths := {len(body["messages"]) for body in requests}) != {opening, opening + 2}:
        raise RuntimeError(f"not the standard turn: its requests had {sorted(lengths)} messages")
