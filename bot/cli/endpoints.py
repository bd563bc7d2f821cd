"""/healthz, /readyz and /metrics, and the routes that adapters bring."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from bot.common.errors import SettingsError, StoreUnavailable
from bot.core import Core
from bot.platform import Adapter

log = logging.getLogger(__name__)

_BODY_BYTES = 4 * 2**20


@asynccontextmanager
async def listening(
    core: Core, adapters: Mapping[str, Adapter], stopping: asyncio.Event
) -> AsyncIterator[None]:
    store, metrics = core.services.store, core.services.metrics
    host, port = core.settings.host, core.settings.port
    routes = web.RouteTableDef()

    @routes.get("/healthz")
    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    @routes.get("/readyz")
    async def ready(_: web.Request) -> web.Response:
        checks = {name: adapter.ready for name, adapter in adapters.items()}
        checks |= {"redis": await store.takes_writes(), "running": not stopping.is_set()}
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    @routes.get("/metrics")
    async def measurements(_: web.Request) -> web.Response:
        for platform in adapters:
            depth = age = float("nan")
            with suppress(StoreUnavailable):
                depth, age = await core.pool.backlog(platform)
            metrics.inbox_depth.labels(platform).set(depth)
            metrics.inbox_age.labels(platform).set(age)
        return web.Response(body=metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application(client_max_size=_BODY_BYTES)
    app.add_routes([*routes, *(route for adapter in adapters.values() for route in adapter.routes)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise SettingsError(
                f"Cannot listen on {host}:{port}: {error.strerror}. "
                "Set another THREADHAND_PORT or THREADHAND_HOST."
            ) from None
        log.info("listening", extra={"address": f"{host}:{runner.addresses[0][1]}"})
        yield
    finally:
        await runner.cleanup()
