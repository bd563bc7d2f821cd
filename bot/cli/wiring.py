"""Builds a running core from the settings: Redis, the tools and the models."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from bot.agent.prompt import system_prompt
from bot.common.errors import SettingsError, StoreUnavailable
from bot.common.retry import Retry
from bot.config import BUILTIN_MODEL, Settings
from bot.core import Core
from bot.messages import Conversation
from bot.model.catalog import Catalog
from bot.model.embeddings import Embedder
from bot.model.small.profile import profile_for
from bot.search.folders import Folders
from bot.store.channel_settings import StoredSettings
from bot.store.redis.client import open_database
from bot.store.redis.database import Rejected
from bot.store.store import Store
from bot.telemetry.otel_settings import trace_settings
from bot.telemetry.timeline import Exporter
from bot.turn.services import Services
from tools.assembly import open_toolkit

if TYPE_CHECKING:
    from bot.model.builtin.server import BuiltinServer

log = logging.getLogger(__name__)

_BACKGROUND_SECONDS = 2


@asynccontextmanager
async def open_core(settings: Settings, *, wait_for_redis: float = 0) -> AsyncIterator[Core]:
    """The caller runs `core.run()`. On the way out, turns still running are handed over."""
    async with AsyncExitStack() as stack:
        traces = _open_traces(stack)
        store = await open_store(settings, stack, wait_for_redis)
        toolkit = await open_toolkit(settings, stack)

        async def warm(server: "BuiltinServer") -> None:
            nowhere = Conversation(platform="", workspace="", channel="")
            grants = services.rules_from(nowhere, StoredSettings()).policy().grants.values()
            tools = [grant.tool for grant in grants if not grant.tool.needs_attachments]
            profile = profile_for(BUILTIN_MODEL, settings)
            await server.warm(
                system_prompt(profile.instructions, tools=tools),
                [profile.offer(tool.schema) for tool in tools],
            )

        embedder = Embedder(settings.embedding_model, settings) if settings.embedding_model else None
        if embedder:
            stack.push_async_callback(embedder.close)
        folders = Folders(toolkit.folders, store.documents, toolkit.read_documents, embedder)
        await stack.enter_async_context(folders.followed())
        services = Services(
            settings, store, toolkit, Catalog(settings, stack, warm), folders, embedder, traces
        )
        core = Core(services, toolkit.commands)
        stack.push_async_callback(services.background.finish, _BACKGROUND_SECONDS)
        stack.push_async_callback(core.pool.drain, 0)
        yield core


def _open_traces(stack: AsyncExitStack) -> Exporter | None:
    """A fault here stops no bot: hosts often set the OTEL_* variables for every program."""
    try:
        if (wanted := trace_settings(os.environ)) is None:
            return None
        from bot.telemetry.otel import TraceExporter

        exporter = TraceExporter(wanted)
    except SettingsError as error:
        log.warning("No traces are sent. %s", error)
        return None
    stack.push_async_callback(exporter.close)
    return exporter


async def open_store(settings: Settings, stack: AsyncExitStack, patience: float = 0) -> Store:
    async def connect() -> Store:
        store = Store(await stack.enter_async_context(open_database(settings)))
        await store.check_format()
        return store

    try:
        return await Retry(longest=0.25, seconds=patience).call(
            connect, lambda error: isinstance(error, StoreUnavailable) and not isinstance(error, Rejected)
        )
    except Rejected as error:
        raise SettingsError(f"REDIS_URL: {error}") from error
    except StoreUnavailable as error:
        raise SettingsError(
            f"REDIS_URL: {str(error).rstrip('.')}. Start that server, correct the address, "
            "or leave REDIS_URL unset to use the embedded one."
        ) from None
