"""Measures what a turn costs, and prints each figure beside its target."""

import argparse
import asyncio
import gc
import os
import platform
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.cost import cpu, crowd, growth, idle, latency, limits, memory, prompt, scripts, startup
from benchmarks.cost.figures import HEADER

PARTS = {
    module.__name__.rpartition(".")[2]: module
    for module in (cpu, latency, crowd, limits, growth, idle, scripts, prompt, startup, memory)
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.cost",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:9}{module.__doc__}" for name, module in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all but memory, which is long")
    parser.add_argument("--size", type=float, default=1, help="scales every count: 0.1 is a quick look")
    return parser


def _machine() -> str:
    described = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    processor = described.strip("\t: ") or platform.machine()
    python, load = platform.python_version(), os.getloadavg()[0]
    return f"{processor}, {os.cpu_count()} cores, Python {python}, load {load:.1f} at the start"


async def _run(parts: Sequence[str], size: float) -> None:
    for part in parts:
        began = time.monotonic()
        async for figure in PARTS[part].measure(size):
            print(figure.row(part), flush=True)
        print(f"({part} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
        gc.collect()


def main() -> None:
    """A missed target is a finding, and no error."""
    parser = _parser()
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if not 0 < options.size <= 10:
        parser.error("--size must be above 0 and at most 10")
    if sys.platform != "linux":
        parser.error("this benchmark reads /proc, so it needs Linux")

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # This process holds the stopwatch. A full collection would pause it, so those wait until a part ends.
    gc.set_threshold(700, 10, 1_000_000)
    caveat = "" if options.size == 1 else f". Size {options.size:g}: the targets are set for size 1"
    print(f"{_machine()}{caveat}\n\n{HEADER}", flush=True)
    asyncio.run(_run(options.parts or [part for part in PARTS if part != "memory"], options.size))


if __name__ == "__main__":
    main()
