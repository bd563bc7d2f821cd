"""How long the command line takes, from start to exit."""

import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import median

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure, at_most, scaled
from benchmarks.cost.rig import model_variables, scripted_model
from tests.harness import environment, threadhand

_RUNS = 5


async def measure(size: float) -> AsyncIterator[Figure]:
    runs = scaled(_RUNS, size, 1)
    async with scripted_model() as model:
        variables = environment(model_variables(model.url))
        for name, arguments, limit in (
            ("`threadhand --help`", ["--help"], 0.3),
            ("`threadhand ask`, starting its embedded Redis", ["ask", turn.QUESTION], 1.5),
        ):
            with tempfile.TemporaryDirectory() as folder:
                _, *times = [await _seconds(arguments, variables, Path(folder)) for _ in range(1 + runs)]
            yield at_most(f"{name}, median of {runs}", median(times), limit, "s")


async def _seconds(arguments: list[str], variables: dict[str, str], folder: Path) -> float:
    began = time.monotonic()
    finished = await threadhand(*arguments, variables=variables, folder=folder)
    if finished.status:
        raise RuntimeError(f"`threadhand {arguments[0]}` failed: {finished.out}{finished.err}")
    return time.monotonic() - began
