"""What a chart takes, and what a bot that draws none pays for being able to."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator

from benchmarks.cost.figures import Figure, amount, scaled
from benchmarks.cost.processes import megabytes_of_children
from benchmarks.cost.stalls import bot_here, figures, timed
from tests.harness import ROOT

_ROUNDS = 5
_MONTHS = [f"2026-{month:02}" for month in range(1, 13)]
_IMPORT = """
import sys, time, tools.data.attachment
began = time.process_time()
import tools.chart.tool
print((time.process_time() - began) * 1000, len({"matplotlib", "numpy"} & set(sys.modules)))
"""


def _command(kind: str) -> str:
    series = {f"Shop {shop}": [shop * 90 + month * 7 for month in range(12)] for shop in (1, 2, 3)}
    drawn = {"Shop 1": series["Shop 1"]} if kind == "pie" else series
    return f"/run chart {json.dumps({'kind': kind, 'title': 'Sales', 'labels': _MONTHS, 'series': drawn})}"


async def measure(size: float) -> AsyncIterator[Figure]:
    async with bot_here() as (say, _):
        before = megabytes_of_children(os.getpid())
        first, _ = await timed(say, _command("bar"), "chart: Sales")
        kinds = ["bar", "line", "scatter", "pie"] * scaled(_ROUNDS, size, 1)
        runs = [await timed(say, _command(kind), "chart: Sales") for kind in kinds]
        drawing = megabytes_of_children(os.getpid()) - before
    yield Figure("the first chart, which starts the process and lists the fonts", amount(first, "s"))
    for figure in figures("a chart once warm", runs, 0.5):
        yield figure
    yield Figure("the drawing process, until it is idle", amount(drawing, "MB"))

    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", _IMPORT, cwd=ROOT, stdout=pipe)
    milliseconds, libraries = map(float, (await child.communicate())[0].split())
    yield Figure("never drawing: start-up, to define the tool", amount(milliseconds, "ms"))
    yield Figure("never drawing: drawing libraries loaded", f"{libraries:.0f}", "0", not libraries)
