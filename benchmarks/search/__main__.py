"""Measures what search finds, with no model, and prints each figure beside its target."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from benchmarks.cost.figures import HEADER, Figure
from benchmarks.search import gate, locomo, marks, pdf, scale, xquad

# Each part: the option that names its data, if it needs any, and how it is measured.
_PARTS: dict[str, tuple[str, Callable[[argparse.Namespace], AsyncIterator[Figure]]]] = {
    "locomo": ("locomo", lambda options: locomo.measure(options.locomo)),
    "xquad": ("xquad", lambda options: xquad.measure(options.xquad, options.size)),
    "gate": ("xquad", lambda options: gate.measure(options.xquad, options.size)),
    "marks": ("xquad", lambda options: marks.measure(options.xquad)),
    "pages": ("", lambda options: scale.measure(options.size)),
    "pdf": ("", lambda options: pdf.measure(options.size)),
}


async def _run(options: argparse.Namespace) -> None:
    print(HEADER, flush=True)
    for part in options.parts:
        _, measure = _PARTS[part]
        async for figure in measure(options):
            print(figure.row(part), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.search", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=_PARTS)
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="LoCoMo's conversations, as JSON")
    parser.add_argument(
        "--xquad", type=Path, metavar="PATH", help="XQuAD: a file, or a folder of xquad*.json"
    )
    parser.add_argument(
        "--size", type=float, default=1, help="the share of XQuAD's questions, and of the pages"
    )
    options = parser.parse_args()
    for part in options.parts:
        data, _ = _PARTS[part]
        if data and not ((path := getattr(options, data)) and path.exists()):
            parser.error(f"{part} needs --{data}, naming data that exists")
    asyncio.run(_run(options))


if __name__ == "__main__":
    main()
