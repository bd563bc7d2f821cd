"""Measures what search finds, with no model, and prints each figure beside its target."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from benchmarks.cost.figures import HEADER, Figure
from benchmarks.search import locomo

# Each part: the option that names its data, and how it is measured.
_PARTS: dict[str, tuple[str, Callable[[Path], AsyncIterator[Figure]]]] = {
    "locomo": ("locomo", locomo.measure),
}


async def _run(options: argparse.Namespace) -> None:
    print(HEADER, flush=True)
    for part in options.parts:
        data, measure = _PARTS[part]
        async for figure in measure(getattr(options, data)):
            print(figure.row(part), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.search", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=_PARTS)
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="LoCoMo's conversations, as JSON")
    options = parser.parse_args()
    for part in options.parts:
        data, _ = _PARTS[part]
        if not (path := getattr(options, data)) or not path.exists():
            parser.error(f"{part} needs --{data}, naming data that exists")
    asyncio.run(_run(options))


if __name__ == "__main__":
    main()
