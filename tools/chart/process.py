"""Keeps the drawing process warm: it starts on first use, and ends when it has been idle."""

import asyncio
import json
import logging
from asyncio.subprocess import Process
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bot.common.fair_queue import CHARTS
from bot.common.tasks import BackgroundTasks
from bot.common.threads import in_thread
from bot.tool import ToolError
from tools.chart.chart import DRAW_SECONDS, IDLE_SECONDS, Chart
from tools.files.isolation import start_child

log = logging.getLogger(__name__)


class Picture(NamedTuple):
    png: bytes
    missing: str  # characters that no font has


class DrawingProcess:
    def __init__(self, cache_folder: Path) -> None:
        # NumPy would start a thread for each core.
        self._variables = {"MPLCONFIGDIR": str(cache_folder), "OPENBLAS_NUM_THREADS": "1"}
        self._process: Process | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._endings = BackgroundTasks()

    async def draw(self, chart: Chart) -> Picture:
        async with CHARTS.slot():
            request = await in_thread(json.dumps, vars(chart))
            if self._idle:
                self._idle.cancel()
            try:
                async with asyncio.timeout(DRAW_SECONDS):
                    picture = await self._ask(request)
            except BaseException as error:
                self._end()  # or its late answer would go to the next chart
                if isinstance(error, TimeoutError):
                    raise ToolError(
                        f"Drawing took longer than the limit of {DRAW_SECONDS} seconds."
                    ) from None
                if isinstance(error, ConnectionError | EOFError):
                    log.warning("the drawing process ended")
                    raise ToolError(
                        "The chart could not be drawn. Try another kind, or fewer values."
                    ) from None
                raise
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end)
            return picture

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._end()
        await self._endings.finish(5)

    async def _ask(self, request: str) -> Picture:
        if self._process is None or self._process.returncode is not None:
            self._process = await start_child("tools.chart.child", **self._variables)
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(request.encode() + b"\n")
        await process.stdin.drain()
        header = json.loads(await process.stdout.readuntil())
        return Picture(await process.stdout.readexactly(header["size"]), header["missing"])

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            self._endings.start(_reap(process))


async def _reap(process: Process) -> None:
    await process.communicate()
