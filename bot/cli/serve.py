"""`run`: connects the platforms and answers until stopped."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import AsyncExitStack, suppress
from pkgutil import resolve_name

from bot.cli.endpoints import listening
from bot.cli.platforms import PLATFORMS, enabled_platforms
from bot.cli.wiring import open_core
from bot.common.errors import SettingsError, StoreUnavailable
from bot.common.retry import Retry
from bot.common.tasks import first_of
from bot.config import BUILTIN_MODEL, Settings
from bot.core import Core
from bot.platform import Adapter
from bot.store.redis.database import Rejected

log = logging.getLogger(__name__)

_REDIS_START_SECONDS = 5
_YOUNG_OBJECTS = 20_000  # at the default, live turns are searched for garbage over and over
_BUILTIN_CONCURRENCY = 3  # it answers one at a time, and turns that wait for it would run out of time


async def serve(settings: Settings) -> None:
    if not enabled_platforms(settings):
        tokens = " or ".join(platform.token_variable for platform in PLATFORMS.values())
        setups = " and ".join(f"`threadhand setup {name}`" for name in PLATFORMS)
        raise SettingsError(
            f"No platform is set up. Set {tokens}: {setups} show how. `threadhand chat` needs neither."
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
    async with AsyncExitStack() as stack:
        # A server that answers with an error, such as a used-up quota, is the right one, so it is waited for.
        core = await Retry(longest=5).call(
            lambda: stack.enter_async_context(open_core(settings, wait_for_redis=_REDIS_START_SECONDS)),
            lambda error: isinstance(error.__cause__, Rejected) and not stopping.is_set(),
            "Starting",
        )
        await answer_until(stopping, core)


async def answer_until(stopping: asyncio.Event, core: Core) -> None:
    settings, database = core.settings, core.services.store.database
    adapters: dict[str, Adapter] = {
        name: resolve_name(platform.adapter)(settings, core)
        for name, platform in enabled_platforms(settings).items()
    }
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(listening(core, adapters, stopping))
        with suppress(StoreUnavailable):  # it was there a moment ago, and outages are waited out
            policy = await database.eviction_policy()
            if policy not in (None, "noeviction"):
                log.warning("Redis may evict keys (%s), which loses messages. Set noeviction.", policy)
        for adapter in adapters.values():
            stack.push_async_callback(adapter.close)

        async def start() -> None:
            await core.services.models.get(settings.model_name)
            await core.services.models.fallback()
            log.info("started", extra={"model": settings.model_name, "redis": database.description})
            await first_of(*map(_connect, adapters.values()))

        async def stop() -> None:
            await stopping.wait()
            log.info("stopping")
            await core.pool.drain(settings.drain_seconds)  # still listening, so that no message is missed
            await core.services.background.finish(1)

        stack.push_async_callback(core.pool.drain, 0)  # before the adapters close
        await first_of(core.run(), start(), stop())


async def _connect(adapter: Adapter) -> None:
    await adapter.open()
    await adapter.listen()


def _allow_many_connections() -> None:
    """Each streaming answer holds a socket, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
