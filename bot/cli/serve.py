"""`run`: connects the platforms and answers until stopped."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from bot.cli.endpoints import Endpoints
from bot.cli.wiring import open_core
from bot.common.errors import SettingsError, StoreUnavailable
from bot.config import BUILTIN_MODEL, Settings
from bot.core import Core

if TYPE_CHECKING:
    from adapters.discord.adapter import DiscordAdapter
    from adapters.slack.adapter import SlackAdapter

    Adapter = SlackAdapter | DiscordAdapter

log = logging.getLogger(__name__)

_REDIS_START_SECONDS = 5
_YOUNG_OBJECTS = 20_000  # at the default, live turns are searched for garbage over and over
_BUILTIN_CONCURRENCY = 3  # it answers one at a time, and turns that wait for it would run out of time


async def serve(settings: Settings) -> None:
    if not (settings.slack_bot_token or settings.discord_token):
        raise SettingsError(
            "No platform is set up. Set SLACK_BOT_TOKEN or DISCORD_TOKEN: `threadhand setup slack` and "
            "`threadhand setup discord` show how. `threadhand chat` needs neither."
        )
    if not (settings.has_model_server or settings.model):
        raise SettingsError(
            "No model is chosen. Set OPENAI_API_KEY; or OPENAI_BASE_URL and THREADHAND_MODEL for Ollama or "
            "another server; or THREADHAND_MODEL=builtin to try the small built-in model."
        )
    if settings.model_name == BUILTIN_MODEL and "concurrency" not in settings.model_fields_set:
        settings = settings.model_copy(update={"concurrency": _BUILTIN_CONCURRENCY})
    _allow_many_connections()
    gc.set_threshold(_YOUNG_OBJECTS)

    stopping = asyncio.Event()
    if sys.platform != "win32":
        for ending in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(ending, stopping.set)
    async with open_core(settings, wait_for_redis=_REDIS_START_SECONDS) as core:
        await answer_until(stopping, core)


async def answer_until(stopping: asyncio.Event, core: Core) -> None:
    settings = core.settings
    adapters = _adapters(core)
    async with AsyncExitStack() as stack:
        endpoints = Endpoints(core, adapters, stopping)
        await stack.enter_async_context(endpoints.listening(settings.host, settings.port))
        with suppress(StoreUnavailable):  # it was there a moment ago, and outages are waited out
            policy = await core.services.store.database.eviction_policy()
            if policy not in (None, "noeviction"):
                log.warning("Redis may evict keys (%s), which loses messages. Set noeviction.", policy)
        for adapter in adapters.values():
            stack.push_async_callback(adapter.close)

        async def start() -> None:
            await core.services.models.get(settings.model_name)
            await core.services.models.fallback()
            log.info(
                "started",
                extra={"model": settings.model_name, "redis": core.services.store.database.description},
            )
            await _first_of([_connect(adapter) for adapter in adapters.values()])

        async def stop() -> None:
            await stopping.wait()
            log.info("stopping")
            await core.pool.drain(settings.drain_seconds)  # still listening, so that no message is missed
            await core.services.background.finish(1)

        await _first_of([core.run(), start(), stop()], then=core.pool.drain(0))


async def _connect(adapter: "Adapter") -> None:
    await adapter.open()
    await adapter.listen()


async def _first_of(works: Sequence[Awaitable[None]], then: Awaitable[None] | None = None) -> None:
    """Runs them until one ends, and ends as it did."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if then:
            await then
    done.pop().result()


def _adapters(core: Core) -> dict[str, "Adapter"]:
    """Imports only the SDKs that are needed."""
    adapters: dict[str, Adapter] = {}
    if core.settings.slack_bot_token:
        from adapters.slack.adapter import SlackAdapter

        adapters["slack"] = SlackAdapter(core.settings, core)
    if core.settings.discord_token:
        from adapters.discord.adapter import DiscordAdapter

        adapters["discord"] = DiscordAdapter(core.settings, core)
    return adapters


def _allow_many_connections() -> None:
    """Each streaming answer holds a socket, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
