"""How long adding a long PDF takes."""

import textwrap
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cost.figures import Figure, at_most, scaled
from benchmarks.search.filler import Filler
from benchmarks.search.session import channel, empty_redis, give, milliseconds, replica
from tests.tools.files.samples import at, drawn_pdf

_PAGES = 300


async def measure(size: float = 1) -> AsyncIterator[Figure]:
    filler, pages = Filler(), scaled(_PAGES, size)
    streams = [
        "\n".join(at(40, 750 - 14 * row, line) for row, line in enumerate(textwrap.wrap(filler.page(), 80)))
        for _ in range(pages)
    ]
    with empty_redis() as url, TemporaryDirectory() as folder:
        (path := Path(folder, "manual.pdf")).write_bytes(drawn_pdf(*streams))
        async with replica(url) as core:
            took = await milliseconds(give(core, channel("manual"), "docs add", [path]))
    yield at_most(f"adding a PDF of {pages} pages", took / 1000, 5, "s")
