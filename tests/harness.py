"""Runs the real bot, in this process or in its own, against a real Redis and the loopback stand-ins."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.cli.environment import settings_from
from bot.cli.serve import answer_until
from bot.cli.wiring import open_core

ROOT = Path(__file__).parent.parent

# Nothing listens on port 1. Any address that a test does not give a stand-in still stays on loopback.
_NOWHERE = "http://127.0.0.1:1"
SAFE_ADDRESSES = {
    "OPENAI_BASE_URL": f"{_NOWHERE}/v1",
    "HF_ENDPOINT": _NOWHERE,
    "THREADHAND_SLACK_API_URL": f"{_NOWHERE}/api/",
    "THREADHAND_DISCORD_API_URL": f"{_NOWHERE}/api/v10",
    "THREADHAND_DISCORD_GATEWAY_URL": "ws://127.0.0.1:1/",
    **{
        f"THREADHAND_{service}_URL": f"{_NOWHERE}/"
        for service in ("WIKIPEDIA", "ITUNES", "LISTENNOTES", "SERPAPI", "BRAVE", "GEOCODING", "WEATHER")
    },
    "THREADHAND_PORT": "0",
}


def environment(*parts, **settings):
    """Joins mappings of variables. `lease_seconds=1` stands for THREADHAND_LEASE_SECONDS."""
    joined = dict(SAFE_ADDRESSES)
    for part in parts:
        joined |= part
    return joined | {f"THREADHAND_{name.upper()}": str(value) for name, value in settings.items()}


@asynccontextmanager
async def running_core(*parts, **settings):
    """The real core with its worker, for a test that attaches an adapter itself."""
    async with open_core(settings_from(environment(*parts, **settings))) as core:
        working = asyncio.create_task(core.run())
        try:
            yield core
        finally:
            await core.pool.drain(2)
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)


@asynccontextmanager
async def running_bot(platform, *parts, replicas=1, **settings):
    """What `threadhand run` runs, connected to a stand-in. `replicas` counts this one and those before it."""
    stopping = asyncio.Event()
    variables = environment(platform.env(), *parts, **{"drain_seconds": 2, **settings})
    async with open_core(settings_from(variables)) as core:
        serving = asyncio.create_task(answer_until(stopping, core))
        connected = asyncio.create_task(platform.connected(replicas))
        try:
            done, _ = await asyncio.wait([serving, connected], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            yield core
        finally:
            connected.cancel()
            stopping.set()
            await serving


class Replica:
    """`threadhand run` as a process of its own."""

    def __init__(self, process, log_path):
        self.process = process
        self.log_path = log_path

    @classmethod
    async def start(cls, variables, folder, name="replica"):
        log_path = Path(folder) / f"{name}.log"
        with log_path.open("ab") as log:
            process = await spawn(["run"], variables, folder, stdout=log, stderr=log)
        return cls(process, log_path)

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def url(self):
        lines = [json.loads(line) for line in self.log.splitlines() if '"listening"' in line]
        return f"http://{lines[-1]['address']}"

    async def end(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


async def spawn(arguments, variables, folder, stdin=asyncio.subprocess.DEVNULL, **streams):
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot.cli", *map(str, arguments)),
        env={
            **inherited,
            "PYTHONPATH": str(ROOT),
            "THREADHAND_DATA_DIR": str(Path(folder) / "data"),
            **variables,
        },
        cwd=folder,
        stdin=stdin,
        **streams,
    )


async def threadhand(*arguments, variables, folder, typed=""):
    """Runs the command line to its end."""
    pipe = asyncio.subprocess.PIPE
    process = await spawn(arguments, variables, folder, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        out, err = await process.communicate(typed.encode())
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())
