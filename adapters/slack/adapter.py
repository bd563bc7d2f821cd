"""Slack, over Socket Mode if there is an app token, and otherwise over signed HTTP requests."""

import asyncio
import contextlib
import itertools
import logging
from typing import TYPE_CHECKING

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp

from adapters.slack.api import Api, Json, SlackError
from adapters.slack.listeners import Listeners
from adapters.slack.settings import SlackSettings
from adapters.slack.setup import EVENTS_PATH, SCOPES, bot_token, uses_http
from adapters.slack.socket_mode import SocketMode, pause_after
from adapters.slack.status import Status
from adapters.slack.surface import SlackSurface

if TYPE_CHECKING:
    from bot.core import Core

logger = logging.getLogger(__name__)

_FINISH_COMMANDS_SECONDS = 2


class SlackAdapter:
    _api: Api

    def __init__(self, settings: SlackSettings, core: "Core") -> None:
        self.routes = [web.post(EVENTS_PATH, self._serve_http)] if uses_http(settings) else []
        self._settings = settings
        self._core = core
        self._app: AsyncApp | None = None
        self._socket_mode: SocketMode | None = None
        self._listening = False
        self._resources = contextlib.AsyncExitStack()

    @property
    def ready(self) -> bool:
        return self._listening and (self._socket_mode is None or self._socket_mode.connected)

    async def open(self) -> None:
        settings = self._settings
        self._api = Api(settings.slack_api_url, bot_token(settings))
        self._resources.push_async_callback(self._api.aclose)
        try:
            identity = await self._log_in()
        except BaseException:
            await self.close()
            raise
        status = Status(self._api)
        self._resources.callback(status.close)
        listeners = Listeners(self._core, self._api, status, identity)
        self._resources.push_async_callback(listeners.close, _FINISH_COMMANDS_SECONDS)
        if settings.slack_app_token:
            app_token = settings.slack_app_token.get_secret_value()
            self._socket_mode = SocketMode(self._api, app_token, listeners.bolt_app(None))
        elif settings.slack_signing_secret:
            self._app = listeners.bolt_app(settings.slack_signing_secret.get_secret_value())
        self._core.attach(
            SlackSurface(self._api, status, identity["user_id"], settings.slack_edits_per_minute)
        )

    async def listen(self) -> None:
        """Runs until cancelled, or until Slack refuses a token."""
        tasks = [asyncio.create_task(self._api.until_token_refused())]
        if self._socket_mode:
            tasks.append(asyncio.create_task(self._socket_mode.run()))
        self._listening = True
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            self._listening = False
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        self._app = None
        await self._resources.aclose()

    async def _log_in(self) -> Json:
        failures = itertools.count()
        while True:
            try:
                identity, scopes = await self._api.identify()
            except SlackError as error:
                logger.warning("Could not log in to Slack, and will try again: %s", error)
                await asyncio.sleep(pause_after(next(failures), error.retry_after))
            else:
                if scopes and (missing := sorted(SCOPES.keys() - scopes)):
                    logger.warning("The Slack app lacks %s. Run `threadhand doctor`.", ", ".join(missing))
                return identity

    async def _serve_http(self, request: web.Request) -> web.Response:
        if (app := self._app) is None:
            return web.Response(status=503)
        try:
            bolt_request = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            # Bolt parses a body before it checks the signature, so this could be anything.
            return web.Response(status=400, text="This is not a request from Slack.")
        return await to_aiohttp_response(await app.async_dispatch(bolt_request))
