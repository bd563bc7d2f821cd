"""What Linux knows of a running process, and how to start one of the benchmark's own."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.harness import ROOT, SAFE_ADDRESSES

_FORKED_ONLY = 0x40  # PF_FORKNOEXEC, among a process's flags
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


def cpu_seconds(pid: int) -> float:
    """User and system time, of all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, *, peak: bool = False) -> float:
    """Resident memory."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) * 1024 / 1e6


def megabytes_of_children(pid: int) -> float:
    """The resident memory of its child processes together. Pages that they share count once for each."""
    total = 0.0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # it has ended meanwhile
            _, parent, *fields = stat.read_text().rpartition(")")[2].split()
            # Until a child has started its own program, its memory is the parent's.
            if int(parent) == pid and not int(fields[4]) & _FORKED_ONLY:
                total += megabytes(int(stat.parent.name))
    return total


@asynccontextmanager
async def first_line_of(module: str, *arguments: object) -> AsyncIterator[str]:
    """Runs a module of this package, with none of the caller's keys or proxies, until the block ends."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", f"{__package__}.{module}", *map(str, arguments)),
        env=SAFE_ADDRESSES | _NO_TELEMETRY,
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        assert process.stdout
        if not (line := await process.stdout.readline()):
            raise RuntimeError(f"{module} ended with status {await process.wait()}")
        yield line.decode().strip()
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
