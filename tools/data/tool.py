"""Makes a tool of a stored data file, and keeps the most recently used ones open."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache
from pydantic import Field

from bot.agent.scope import ScopedContext
from bot.common.fair_queue import THREADS
from bot.common.schema import compact_schema
from bot.tool import Tool, ToolResult, tool
from tools.data import limits
from tools.data.dataset import Arguments, Export, JsonPath, OpenDataset, Query, Sql
from tools.data.reach import DataTool, Origin
from tools.data.threads import off_loop
from tools.files.names import NESTED_JSON

# A dataset that is larger than the whole cache takes all of it, and still stays open.
_cache: LRUCache[str, OpenDataset] = LRUCache(
    limits.CACHE_BYTES, getsizeof=lambda dataset: min(dataset.size, _cache.maxsize)
)
_loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Lookup(Arguments):
    query: Query = Field("", description="Words to look up, with ; between items. Empty for all rows")
    sql: Sql = ""
    path: JsonPath = ""
    export: Export = None


@cache  # tools are built again for every turn
def _parameters(*, with_path: bool) -> dict[str, Any]:
    schema = compact_schema(Lookup.model_json_schema())
    if not with_path:
        del schema["properties"]["path"]
    return schema


def data_tool(
    name: str,
    description: str,
    shape: str,
    *,
    cache_key: str,
    load: Callable[[], Awaitable[bytes]],
    return_direct: bool,
) -> Tool:
    """`shape` and what `load` returns come from a Dataset. `cache_key` must change whenever they do."""
    about = description or f"The team's {name.replace('_', ' ')} data."
    parameters = _parameters(with_path=shape.endswith(NESTED_JSON))

    @tool(
        name=name,
        description=f"{about}\nTables: {shape}",
        return_direct=return_direct,
        parameters=parameters,
        timeout=limits.TOOL_SECONDS,
    )
    async def run(lookup: Lookup, context: ScopedContext) -> ToolResult:
        dataset = _cache.get(cache_key) or await _open(cache_key, load)
        try:
            return await dataset.ask(name, lookup, context.scope, direct=return_direct)
        finally:
            _cache[cache_key] = dataset  # weighs it again, since the first search adds an index

    async def blob() -> bytes:
        return (_cache.get(cache_key) or await _open(cache_key, load)).blob

    return DataTool(**vars(run), origin=Origin(name, shape, blob))


async def _open(cache_key: str, load: Callable[[], Awaitable[bytes]]) -> OpenDataset:
    # The slot comes first, or others would wait at the lock for somebody who waits behind their own flood.
    async with THREADS.slot(), _loading.setdefault(cache_key, asyncio.Lock()):
        if (dataset := _cache.get(cache_key)) is None:
            dataset = _cache[cache_key] = await off_loop(OpenDataset, await load())
        return dataset
