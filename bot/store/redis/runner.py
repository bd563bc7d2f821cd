"""Runs the scripts in store/lua. Each has `now`, and `--include NAME` pulls in lua/shared/NAME.lua."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from bot.common.errors import StoreFull, StoreUnavailable
from bot.common.retry import Retry
from bot.store.redis.database import Argument, Database

_FOLDER = Path(__file__).parent.parent / "lua"
# A full Redis refuses only these, which bring in new content. The rest must go on: they finish turns,
# erase and change settings, which is how room is made.
_NEED_ROOM = {"backup/write", "inbox/accept", "memory/keep", "schedules/add"}


class Runner:
    """A patient runner waits out an outage instead of raising. A running turn uses one, so that it
    loses none of its work; every script that it runs is safe to run twice."""

    def __init__(self, database: Database, *, patient: bool) -> None:
        self.database = database
        self._retry = Retry(first=0.25, longest=0.25) if patient else Retry(tries=1)

    async def __call__(self, name: str, key: str, *arguments: Argument) -> Any:
        return await self._retry.call(
            lambda: self.database.run(_script(name), key, arguments),
            lambda error: isinstance(error, StoreUnavailable) and not isinstance(error, StoreFull),
        )


def as_mapping(flat: list[bytes]) -> dict[str, str]:
    """The reply of HGETALL in a script."""
    return {name.decode(): value.decode() for name, value in zip(flat[::2], flat[1::2], strict=True)}


@cache
def _script(name: str) -> str:
    flags = "" if name in _NEED_ROOM else "#!lua flags=allow-oom\n"
    return flags + _source("shared/clock") + _source(name)


def _source(name: str) -> str:
    text = (_FOLDER / f"{name}.lua").read_text(encoding="utf-8")
    return re.sub(r"^--include (\w+)$", lambda line: _source(f"shared/{line[1]}"), text, flags=re.MULTILINE)
