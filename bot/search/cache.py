"""The indexes that a replica holds, within a fixed number of bytes however many channels there are."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot.search.index import Index

_CACHE_BYTES = 128_000_000
_LARGEST_SHARE = 0.8
_IDLE_SECONDS = 6 * 3600


class IndexCache:
    def __init__(self, size: int = _CACHE_BYTES) -> None:
        # An index larger than the whole cache is held too, since building it for each search is worse.
        # It leaves room for the small ones that the same turn opens, which would otherwise push it out.
        self._indexes: TTLCache[str, Index[Any]] = TTLCache(
            size, _IDLE_SECONDS, getsizeof=lambda index: min(index.size, size * _LARGEST_SHARE)
        )
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def open(self, audience: str) -> AsyncIterator[Index[Any]]:
        """The audience's index, or an empty one. The caller compares its `version` with the store's, and
        updates it before searching. Only callers for the same audience wait meanwhile."""
        async with self._locks.setdefault(audience, asyncio.Lock()):
            index = self._indexes.pop(audience, None) or Index()
            yield index
            self._indexes[audience] = index  # not after a failure, which may have left it half updated
