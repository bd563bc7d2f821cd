"""Slack, over Socket Mode if there is an app token, and otherwise over signed HTTP requests."""

import logging
from contextlib import AsyncExitStack

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp

from adapters.slack.account import account
from adapters.slack.api import RECONNECT, Api
from adapters.slack.listeners import Listeners
from adapters.slack.people import People
from adapters.slack.settings import SlackSettings
from adapters.slack.setup import AGENT_SCOPE, EVENTS_PATH, SCOPES
from adapters.slack.socket_mode import SocketMode
from adapters.slack.status import Status
from adapters.slack.surface import SlackSurface
from bot.common.tasks import BackgroundTasks, first_of
from bot.core import Core
from bot.platform import is_passing

logger = logging.getLogger(__name__)

_FINISH_COMMANDS_SECONDS = 2


class SlackAdapter:
    def __init__(self, settings: SlackSettings, core: Core) -> None:
        self.routes = [web.post(EVENTS_PATH, self._serve_http)] if settings.slack_uses_http else []
        self._settings = settings
        self._core = core
        self._app: AsyncApp | None = None
        self._socket_mode: SocketMode | None = None
        self._listening = False
        self._resources = AsyncExitStack()

    @property
    def ready(self) -> bool:
        return self._listening and (self._socket_mode is None or self._socket_mode.connected)

    async def open(self) -> None:
        settings = self._settings
        self._api = api = Api(settings)
        self._resources.push_async_callback(api.aclose)
        identity, scopes = await RECONNECT.call(api.identify, is_passing, "Logging in to Slack")
        if scopes and (missing := sorted(SCOPES.keys() - scopes)):
            logger.warning("The Slack app lacks %s. Run `threadhand doctor`.", ", ".join(missing))
        # Slack will not send an acknowledged command again, so those get a moment to finish.
        tasks = BackgroundTasks()
        self._resources.push_async_callback(tasks.finish, _FINISH_COMMANDS_SECONDS)
        status = Status(api, tasks, available=not scopes or AGENT_SCOPE in scopes)
        people = People(api, identity)
        surface = SlackSurface(api, status, people, identity, settings.slack_edits_per_minute)
        listeners = Listeners(self._core, api, surface, status, people, identity, tasks)
        if settings.slack_app_token:
            app_token = settings.slack_app_token.get_secret_value()
            self._socket_mode = SocketMode(api, app_token, listeners.bolt_app(None))
        elif settings.slack_signing_secret:
            self._app = listeners.bolt_app(settings.slack_signing_secret.get_secret_value())
        self._core.attach(surface, account(api, identity))

    async def listen(self) -> None:
        """Runs until cancelled, or until Slack refuses a token."""
        self._listening = True
        try:
            await first_of(
                self._api.until_token_refused(), *([self._socket_mode.run()] if self._socket_mode else [])
            )
        finally:
            self._listening = False

    async def close(self) -> None:
        self._app = None
        await self._resources.aclose()

    async def _serve_http(self, request: web.Request) -> web.Response:
        if (app := self._app) is None:
            return web.Response(status=503)
        try:
            bolt_request = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            # Bolt parses a body before it checks the signature, so this could be anything.
            return web.Response(status=400, text="This is not a request from Slack.")
        return await to_aiohttp_response(await app.async_dispatch(bolt_request))
