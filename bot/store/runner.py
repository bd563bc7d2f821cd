"""Runs the Lua scripts in lua/. A line `--include NAME` in one pulls in lua/shared/NAME.lua."""

import asyncio
import re
from functools import cache
from pathlib import Path
from typing import Any

from bot.common.errors import StoreUnavailable
from bot.store.connection import Database, Script

Argument = str | bytes | int | float

_FOLDER = Path(__file__).parent / "lua"
_RETRY_SECONDS = 0.25


class Runner:
    """A patient runner waits out an outage instead of raising. A running turn uses one, so that it
    loses none of its work; every script that it runs is safe to run twice."""

    def __init__(self, database: Database, *, patient: bool) -> None:
        self.database = database
        self._patient = patient

    async def __call__(self, name: str, key: str, *arguments: Argument) -> Any:
        while True:
            try:
                return await self.database.run(_script(name), [key], arguments)
            except StoreUnavailable:
                if not self._patient:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)


def as_mapping(flat: list[bytes]) -> dict[str, str]:
    """The reply of HGETALL."""
    return {name.decode(): value.decode() for name, value in zip(flat[::2], flat[1::2], strict=True)}


def _source(name: str) -> str:
    text = (_FOLDER / f"{name}.lua").read_text(encoding="utf-8")
    return re.sub(r"^--include (\w+)$", lambda line: _source(f"shared/{line[1]}"), text, flags=re.MULTILINE)


@cache
def _script(name: str) -> Script:
    return Script(_source(name))
