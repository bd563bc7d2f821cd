"""`COUNT PAUSE`: a scripted server that ends no answer until COUNT are streaming. Prints its address."""

import asyncio
import gc
import sys

from benchmarks.cost import turn
from benchmarks.cost.rig import scripted_model
from tests.fakes.model import Say

WARM_UP = 2  # the first answers are neither paced nor held


async def main(count: int, pause: float) -> None:
    all_streaming, begun = asyncio.Event(), -WARM_UP

    def held_answer() -> Say:
        nonlocal begun
        begun += 1
        if begun <= 0:
            return turn.answer()
        if begun == count:
            all_streaming.set()
        return Say(turn.ANSWER, turn.CHUNK_TEXTS, pause, gate=all_streaming, gate_after=turn.CHUNKS - 1)

    gc.disable()  # its pauses would bunch the chunks
    async with scripted_model(held_answer) as model:
        print(model.url, flush=True)
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), float(sys.argv[2])))
