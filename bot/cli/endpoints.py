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


class Endpoints:
    def __init__(self, core: Core, adapters: Mapping[str, Adapter], stopping: asyncio.Event) -> None:
        self._services = core.services
        self._adapters = adapters
        self._stopping = stopping

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        app = web.Application(client_max_size=_BODY_BYTES)
        app.add_routes(
            [
                web.get("/healthz", self._alive),
                web.get("/readyz", self._ready),
                web.get("/metrics", self._metrics),
            ]
        )
        for adapter in self._adapters.values():
            app.add_routes(adapter.routes)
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

    async def _alive(self, _: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _ready(self, _: web.Request) -> web.Response:
        checks = {name: adapter.ready for name, adapter in self._adapters.items()}
        checks |= {"redis": await self._services.store.takes_writes(), "running": not self._stopping.is_set()}
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        metrics = self._services.metrics
        for platform in self._adapters:
            depth = age = float("nan")
            with suppress(StoreUnavailable):
                depth, age = await self._services.store.inbox.backlog(platform)
            metrics.inbox_depth.labels(platform).set(depth)
            metrics.inbox_age.labels(platform).set(age)
        return web.Response(body=metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})
