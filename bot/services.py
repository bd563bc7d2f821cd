"""What workers and commands share within one process."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bot.config import BUILTIN_MODEL, Settings
from bot.messages import Conversation
from bot.metrics import Metrics
from bot.model.catalog import Catalog
from bot.rules import Rules
from bot.store.channel_settings import StoredSettings
from bot.store.store import Store
from bot.tool import ToolError
from bot.toolkit import Toolkit

log = logging.getLogger(__name__)


class Errands:
    """Work that nobody waits for, but that a process finishes before it exits."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._done)
        return task

    async def finish(self, seconds: float) -> None:
        """Waits so long, and cancels whatever is left."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("background work failed", exc_info=task.exception())


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    toolkit: Toolkit
    models: Catalog
    metrics: Metrics = field(default_factory=Metrics)
    errands: Errands = field(default_factory=Errands)

    async def rules(self, where: Conversation, known: Rules | None = None) -> Rules:
        """The channel's settings as of now. `known` is returned if nothing has changed since."""
        stored = await self.store.settings.read(where)
        return known if known and known.stored.version == stored.version else self.rules_from(where, stored)

    def rules_from(self, where: Conversation, stored: StoredSettings) -> Rules:
        return Rules(self.settings, self.toolkit, where, stored, partial(self._blob, where))

    def turn_seconds(self, rules: Rules) -> float:
        return self.settings.turn_seconds or (1200 if rules.model == BUILTIN_MODEL else 300)

    async def _blob(self, where: Conversation, name: str) -> bytes:
        content = await self.store.settings.blob(where, name)
        if content is None:
            raise ToolError("This tool's data is no longer stored. An admin can add it again.")
        return content
