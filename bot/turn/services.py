"""What workers and commands share within one process."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

from cachetools import TTLCache

from bot.channel.access import roster
from bot.channel.rules import Rules
from bot.channel.toolkit import Toolkit
from bot.common.tasks import BackgroundTasks
from bot.config import BUILTIN_MODEL, Settings
from bot.messages import Conversation, Incoming
from bot.model.catalog import Catalog
from bot.model.embeddings import Embedder
from bot.search.cache import IndexCache
from bot.search.folders import Folders
from bot.search.memory import MemorySearch
from bot.store.channel_settings import StoredSettings
from bot.store.store import Store
from bot.telemetry.metrics import Metrics
from bot.telemetry.timeline import Exporter, Timeline
from bot.tool import ToolError


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    toolkit: Toolkit
    models: Catalog
    folders: Folders
    embedder: Embedder | None
    traces: Exporter | None = None
    metrics: Metrics = field(default_factory=Metrics)
    background: BackgroundTasks = field(default_factory=BackgroundTasks)
    indexes: IndexCache = field(default_factory=IndexCache)
    # By reference: a fuller or an edited copy of a message that the inbox already holds.
    later_copies: TTLCache[str, Incoming] = field(default_factory=lambda: TTLCache(1000, ttl=600))

    async def rules(self, where: Conversation, known: Rules | None = None) -> Rules:
        """The channel's settings as of now. `known` is returned if nothing has changed since."""
        stored = await self.store.settings.read(where)
        return known if known and known.stored.version == stored.version else self.rules_from(where, stored)

    def rules_from(self, where: Conversation, stored: StoredSettings) -> Rules:
        return Rules(self.settings, self.toolkit, where, stored, partial(self._blob, where))

    def memory_search(self, where: Conversation, rules: Rules) -> MemorySearch:
        blocked = {subject.id for subject in roster(rules, "block")}
        return MemorySearch(self.store.memory, self.indexes, where, rules.retention, blocked)

    def turn_seconds(self, rules: Rules) -> float:
        return self.settings.turn_seconds or (1200 if rules.model == BUILTIN_MODEL else 300)

    def timeline(self, incoming: Incoming | None, accepted_ms: int = 0) -> AbstractContextManager[Timeline]:
        """Times what runs inside it, and then passes that to the metrics and the traces."""
        timeline = Timeline(incoming, keeps_content=bool(self.traces and self.traces.with_content))
        return timeline.recording(self._report, accepted_ms)

    def _report(self, timeline: Timeline) -> None:
        self.metrics.count_model_calls(timeline.spans[timeline.first :])
        if self.traces:
            self.traces.export(timeline)

    async def _blob(self, where: Conversation, name: str) -> bytes:
        content = await self.store.settings.blob(where, name)
        if content is None:
            raise ToolError("This tool's data is no longer stored. An admin can add it again.")
        return content
