"""`NAME URL TURNS WARM_UP`: prints one peer's milliseconds of CPU for a standard turn."""

import asyncio
import importlib
import sys
import time

from benchmarks.cost import turn
from benchmarks.cost.peers import Turn


async def main(name: str, url: str, turns: int, warm_up: int) -> None:
    stream: Turn = importlib.import_module(f"{__package__}.with_{name}").build(url, turn.history(0))

    async def take_turn(_: int) -> None:
        pieces = [piece async for piece in stream() if piece]
        if "".join(pieces) != turn.ANSWER:
            raise RuntimeError(f"{name} did not stream the scripted answer: {pieces[:20]}")

    await turn.ten_at_a_time(take_turn, range(warm_up))
    began = time.process_time()
    await turn.ten_at_a_time(take_turn, range(turns))
    print((time.process_time() - began) * 1000 / turns, flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
