"""Time and memory with many pages of made-up words, which are as uneven in frequency as real ones."""

import asyncio
import multiprocessing
import os
import random
import string
import textwrap
import time
from collections.abc import AsyncIterator, Awaitable
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cost.figures import Figure, amount, at_most, percentile, scaled
from benchmarks.cost.processes import megabytes
from benchmarks.search.session import add_documents, channel, empty_redis, give, replica, search
from tests.tools.files.samples import at, drawn_pdf

_PAGES, _PDF_PAGES, _QUERIES = 10_000, 300, 300
_PAGES_PER_FILE, _FILES_PER_ZIP = 20, 100
_VOCABULARY = 60_000
_PARAGRAPHS, _PARAGRAPH_WORDS = 5, 90  # about 3,000 characters a page


class _Writer:
    def __init__(self) -> None:
        self._random = chance = random.Random(0)
        lengths = (chance.randint(2, 4 if rank < 100 else 11) for rank in range(_VOCABULARY))
        self._words = ["".join(chance.choices(string.ascii_lowercase, k=length)) for length in lengths]
        self._weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))  # Zipf's law

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))

    def page(self) -> str:
        return "\n\n".join(f"{self.words(_PARAGRAPH_WORDS)}." for _ in range(_PARAGRAPHS))

    def file(self) -> str:
        return "\n\n".join(f"# {self.words(3)}\n\n{self.page()}" for _ in range(_PAGES_PER_FILE))


async def measure_search(size: float = 1) -> AsyncIterator[Figure]:
    writer, files = _Writer(), scaled(_PAGES // _PAGES_PER_FILE, size)
    with empty_redis() as url:
        async with replica(url) as core:
            characters = 0
            for start in range(0, files, _FILES_PER_ZIP):
                texts = {f"{n}.md": writer.file() for n in range(start, min(start + _FILES_PER_ZIP, files))}
                await add_documents(core, channel("large"), texts, f"part{start}")
                characters += sum(map(len, texts.values()))
            await add_documents(core, channel("small"), {"note.md": "The door code is 1234."})
        yield Figure("pages, and their characters", f"{files * _PAGES_PER_FILE:,}, {characters:,}")
        queries = [writer.words(8) for _ in range(scaled(_QUERIES, size, least=20))]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            for figure in await asyncio.wrap_future(fresh.submit(_in_new_process, url, queries)):
                yield figure


def _in_new_process(url: str, queries: list[str]) -> list[Figure]:
    return asyncio.run(_search_from_cold(url, queries))


async def _search_from_cold(url: str, queries: list[str]) -> list[Figure]:
    async with replica(url) as core:
        await search(core, channel("small"), "door code")
        first, beside = asyncio.create_task(_ms(search(core, channel("large"), queries[0]))), []
        while not first.done():
            beside.append(await _ms(search(core, channel("small"), "door code")))
            await asyncio.sleep(0.05)
        warm = [await _ms(search(core, channel("large"), query)) for query in queries]
        return [
            at_most("warm search, p95", percentile(warm, 95), 20, "ms"),
            at_most("first search of a new replica", first.result() / 1000, 5, "s"),
            Figure("another channel's search meanwhile, median", amount(percentile(beside, 50), "ms")),
            Figure("another channel's search meanwhile, slowest", amount(max(beside), "ms")),
            at_most("the replica's memory, at its peak", megabytes(os.getpid(), peak=True), 300, "MB"),
        ]


async def measure_pdf(size: float = 1) -> AsyncIterator[Figure]:
    writer, pages = _Writer(), scaled(_PDF_PAGES, size)
    streams = [
        "\n".join(at(40, 750 - 14 * row, line) for row, line in enumerate(textwrap.wrap(writer.page(), 80)))
        for _ in range(pages)
    ]
    with empty_redis() as url, TemporaryDirectory() as folder:
        (path := Path(folder, "manual.pdf")).write_bytes(drawn_pdf(*streams))
        async with replica(url) as core:
            took = await _ms(give(core, channel("manual"), "docs add", [path]))
    yield at_most(f"adding a PDF of {pages} pages", took / 1000, 5, "s")


async def _ms(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000
