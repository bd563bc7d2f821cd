"""The command line of a benchmark that is made of parts. A part is a module with `measure(size)`."""

import argparse
import asyncio
import gc
import os
import platform
import resource
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

from benchmarks.cost.figures import HEADER


def _parser(
    name: str, about: str, parts: Mapping[str, ModuleType], long: Sequence[str]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"python -m benchmarks.{name}",
        description=about,
        epilog="parts:\n" + "\n".join(f"  {part:11}{module.__doc__}" for part, module in parts.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    default = f"all but {', '.join(long)}, which is long" if long else "all"
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: {default}")
    parser.add_argument("--size", type=float, default=1, help="scales every count: 0.1 is a quick look")
    return parser


def _machine() -> str:
    described = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    processor = described.strip("\t: ") or platform.machine()
    python, load = platform.python_version(), os.getloadavg()[0]
    return f"{processor}, {os.cpu_count()} cores, Python {python}, load {load:.1f} at the start"


async def _run(parts: Mapping[str, ModuleType], size: float) -> None:
    for part, module in parts.items():
        began = time.monotonic()
        async for figure in module.measure(size):
            print(figure.row(part), flush=True)
        print(f"({part} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
        gc.collect()


def main(name: str, about: str, modules: Sequence[ModuleType], long: Sequence[str] = ()) -> None:
    """A missed target is a finding, and no error."""
    parts = {module.__name__.rpartition(".")[2]: module for module in modules}
    parser = _parser(name, about, parts, long)
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in parts]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(parts)}")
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
    chosen = options.parts or [part for part in parts if part not in long]
    asyncio.run(_run({part: parts[part] for part in chosen}, options.size))
