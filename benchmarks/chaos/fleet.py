"""Replicas as real processes, each started again when it ends, as an orchestrator would."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from tests.harness import Replica


class Fleet:
    def __init__(self, name: str, size: int, variables: dict[str, str], folder: Path) -> None:
        self.kills = 0
        self.own_exits = 0  # such as of a replica that found no Redis at start
        self._name = name
        self._size = size
        self._variables = variables
        self._folder = folder
        self._ready: dict[int, Replica] = {}

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        supervisors = [asyncio.create_task(self._keep_alive(place)) for place in range(self._size)]
        try:
            yield
        finally:
            for supervisor in supervisors:
                supervisor.cancel()
            await asyncio.gather(*supervisors, return_exceptions=True)

    async def complete(self) -> None:
        while len(self._ready) < self._size:
            await asyncio.sleep(0.05)

    async def kill_one(self, dice: random.Random) -> None:
        """Waits for the last victim's return, since Discord sends a message only to those connected."""
        await self.complete()
        self.kills += 1
        await self._ready.pop(dice.randrange(self._size)).end()

    async def backlog(self) -> float:
        """The number of unfinished messages, or NaN if that cannot be told now."""
        with contextlib.suppress(aiohttp.ClientError):
            for replica in list(self._ready.values())[:1]:
                async with aiohttp.request("GET", f"{replica.url}/metrics") as response:
                    lines = (await response.text()).splitlines()
                return sum(
                    float(line.split()[-1]) for line in lines if line.startswith("threadhand_inbox_depth")
                )
        return float("nan")

    async def _keep_alive(self, place: int) -> None:
        lives = 0
        while True:
            lives += 1
            replica = await Replica.start(self._variables, self._folder, f"{self._name}-{place}-{lives:03}")
            try:
                while replica.process.returncode is None and not await _is_ready(replica):
                    await asyncio.sleep(0.1)
                self._ready[place] = replica
                self.own_exits += await replica.process.wait() >= 0
            finally:
                self._ready.pop(place, None)
                await replica.end()


async def _is_ready(replica: Replica) -> bool:
    if '"listening"' not in replica.log:
        return False
    with contextlib.suppress(aiohttp.ClientError):
        async with aiohttp.request("GET", f"{replica.url}/readyz") as response:
            return response.status == 200
    return False
