"""Keeps the data tools' most recently used data open."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from tools.data.source import Source
from tools.data.threads import off_loop


class SourceCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._sources: OrderedDict[str, Source] = OrderedDict()
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(self, key: str, load: Callable[[], Awaitable[bytes]]) -> Source:
        async with self._loading.setdefault(key, asyncio.Lock()):
            if key not in self._sources:
                blob = await load()
                self._sources[key] = await off_loop(lambda _: Source(blob))
            self._sources.move_to_end(key)
            return self._sources[key]

    def trim(self) -> None:
        """Call it after a question, since the first search adds an index. The newest entry always stays."""
        while len(self._sources) > 1 and sum(s.size for s in self._sources.values()) > self._most_bytes:
            self._sources.popitem(last=False)
