"""Helper processes that never outlive the bot: both the parent's side and the child's.

The job goes down the child's standard input as one line of JSON, which keeps secrets off the command line.
That pipe then stays open. The system closes it however the parent ends, and the child takes that as its cue.
"""

import asyncio
import json
import os
import sys
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

_PACKAGE_ROOT = Path(__file__).parents[3]
_REPORT_MARK = b"threadhand:"
_LOG_BYTES_KEPT = 2000


class ChildFailed(Exception):
    """The message holds the end of what the child wrote to standard error."""


class Child:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._log = b""
        self._log_reader = asyncio.create_task(self._keep_log())

    async def reports(self) -> AsyncIterator[Any]:
        """What the child passes to `report`, until it ends. Raises ChildFailed if it ends badly."""
        assert self._process.stdout
        async for line in self._process.stdout:
            if line.startswith(_REPORT_MARK):
                yield json.loads(line.removeprefix(_REPORT_MARK))
        await asyncio.wait([self._log_reader])
        if status := await self._process.wait():
            last_lines = self._log.decode(errors="replace").strip().splitlines()[-10:]
            raise ChildFailed("\n".join([f"exit status {status}", *last_lines]))

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await self._log_reader

    async def _keep_log(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(65536):
            self._log = (self._log + chunk)[-_LOG_BYTES_KEPT:]


@asynccontextmanager
async def run_child(
    module: str, job: Mapping[str, Any], default_env: Mapping[str, str] | None = None
) -> AsyncIterator[Child]:
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",  # a folder named `bot` in the user's working directory is not ours
        "-m",
        module,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env={"PYTHONPATH": str(_PACKAGE_ROOT), **(default_env or {}), **os.environ},
        start_new_session=True,  # the terminal's Ctrl-C stops a turn, not the model
    )
    child = Child(process)
    try:
        assert process.stdin
        process.stdin.write(json.dumps(job).encode() + b"\n")
        yield child
    finally:
        await child.stop()


def take_job() -> dict[str, Any]:
    """In the child: read the job, and from now on exit as soon as the parent has gone."""
    job: dict[str, Any] = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return job


def report(value: Any) -> None:
    """In the child: tell the parent. The mark sets it apart from whatever native libraries print."""
    os.write(sys.stdout.fileno(), b"\n" + _REPORT_MARK + json.dumps(value).encode() + b"\n")


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
