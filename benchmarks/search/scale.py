"""The time and memory that searching many pages takes."""

import asyncio
import multiprocessing
import os
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks.cost.figures import Figure, amount, at_most, percentile, scaled
from benchmarks.cost.processes import megabytes
from benchmarks.search.filler import PAGES_PER_FILE, Filler
from benchmarks.search.session import add_documents, channel, empty_redis, milliseconds, replica, search

_PAGES, _QUERIES = 10_000, 300
_FILES_PER_ZIP = 100


async def measure(size: float = 1) -> AsyncIterator[Figure]:
    filler, files = Filler(), scaled(_PAGES // PAGES_PER_FILE, size)
    with empty_redis() as url:
        async with replica(url) as core:
            characters = 0
            for start in range(0, files, _FILES_PER_ZIP):
                texts = {f"{n}.md": filler.file() for n in range(start, min(start + _FILES_PER_ZIP, files))}
                await add_documents(core, channel("large"), texts, f"part{start}")
                characters += sum(map(len, texts.values()))
            await add_documents(core, channel("small"), {"note.md": "The door code is 1234."})
        yield Figure("pages, and their characters", f"{files * PAGES_PER_FILE:,}, {characters:,}")
        queries = [filler.words(8) for _ in range(scaled(_QUERIES, size, least=20))]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            for figure in await asyncio.wrap_future(fresh.submit(_in_new_process, url, queries)):
                yield figure


def _in_new_process(url: str, queries: list[str]) -> list[Figure]:
    return asyncio.run(_search_from_cold(url, queries))


async def _search_from_cold(url: str, queries: list[str]) -> list[Figure]:
    async with replica(url) as core:
        await search(core, channel("small"), "door code")
        first, beside = asyncio.create_task(milliseconds(search(core, channel("large"), queries[0]))), []
        while not first.done():
            beside.append(await milliseconds(search(core, channel("small"), "door code")))
            await asyncio.sleep(0.05)
        warm = [await milliseconds(search(core, channel("large"), query)) for query in queries]
        return [
            at_most("warm search, p95", percentile(warm, 95), 20, "ms"),
            at_most("first search of a new replica", first.result() / 1000, 5, "s"),
            Figure("another channel's search meanwhile, median", amount(percentile(beside, 50), "ms")),
            Figure("another channel's search meanwhile, slowest", amount(max(beside), "ms")),
            at_most("the replica's memory, at its peak", megabytes(os.getpid(), peak=True), 300, "MB"),
        ]
