"""A small in-process cache, bounded in age and in size."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class _Entry(NamedTuple):
    expires: float
    size: int


class Cache(Generic[Value]):
    """Drops the least recently used values once their sizes add up to more than `capacity`."""

    def __init__(self, capacity: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = capacity
        self._clock = clock
        self._entries: OrderedDict[Hashable, tuple[_Entry, Value]] = OrderedDict()
        self._size = 0

    def get(self, key: Hashable) -> Value | None:
        if key not in self._entries:
            return None
        entry, value = self._entries[key]
        if entry.expires <= self._clock():
            self._drop(key)
            return None
        self._entries.move_to_end(key)
        return value

    def put(self, key: Hashable, value: Value, *, seconds: float, size: int = 1) -> None:
        if key in self._entries:
            self._drop(key)
        if seconds <= 0 or size > self._capacity:
            return
        self._entries[key] = (_Entry(self._clock() + seconds, size), value)
        self._size += size
        while self._size > self._capacity:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: Hashable) -> None:
        entry, _ = self._entries.pop(key)
        self._size -= entry.size
