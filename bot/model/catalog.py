"""The models that this process can use, by name. The built-in one starts when it is first needed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from pydantic import SecretStr

from bot.config import BUILTIN_MODEL, Settings
from bot.model.client import Api, Endpoint
from bot.model.protocol import Model

if TYPE_CHECKING:
    from bot.model.builtin.server import BuiltinServer

# The built-in model reads a long prompt for minutes before its first word.
_BUILTIN_STALL_SECONDS = 900


class Catalog:
    def __init__(
        self,
        settings: Settings,
        stack: AsyncExitStack,
        warm: Callable[["BuiltinServer"], Awaitable[None]] | None = None,
    ) -> None:
        self._settings = settings
        self._stack = stack
        self._warm = warm
        self._main = self._endpoint(settings.openai_base_url, settings.openai_api_key, settings.model_api)
        self._fallback = self._main
        if settings.fallback_base_url or settings.fallback_api_key:
            self._fallback = self._endpoint(settings.fallback_base_url, settings.fallback_api_key)
        self._builtin: Model | None = None
        self._starting = asyncio.Lock()

    async def get(self, name: str) -> Model:
        settings = self._settings
        if name == BUILTIN_MODEL:
            return await self._builtin_model()
        if name != settings.model_name:
            return await self._main.model(name)
        prices = None
        if settings.price_input is not None and settings.price_output is not None:
            prices = (settings.price_input, settings.price_output)
        return await self._main.model(name, context_tokens=settings.context_tokens, prices=prices)

    async def fallback(self) -> Model | None:
        name = self._settings.fallback_model
        if name == BUILTIN_MODEL:
            return await self._builtin_model()
        return await self._fallback.model(name) if name else None

    async def unpriced(self, name: str) -> list[str]:
        """Of this model and the fallback, those whose price is unknown. The built-in one is free."""
        models = [] if name == BUILTIN_MODEL else [await self.get(name)]
        if self._settings.fallback_model != BUILTIN_MODEL and (fallback := await self.fallback()):
            models.append(fallback)
        return [model.name for model in models if model.cost(1, 1) is None]

    async def _builtin_model(self) -> Model:
        async with self._starting:
            if self._builtin is None:
                from bot.model.builtin.server import builtin_server

                server = await self._stack.enter_async_context(builtin_server(self._settings))
                if self._warm:
                    await self._warm(server)
                endpoint = Endpoint(server.base_url, server.api_key, "chat", _BUILTIN_STALL_SECONDS)
                self._stack.push_async_callback(endpoint.close)
                self._builtin = await endpoint.model(
                    server.model_name, context_tokens=server.context_tokens, prices=(0, 0)
                )
            return self._builtin

    def _endpoint(self, url: str | None, key: SecretStr | None, api: Api | None = None) -> Endpoint:
        secret = key.get_secret_value() if key else None
        endpoint = Endpoint(url, secret, api, self._settings.model_stall_seconds)
        self._stack.push_async_callback(endpoint.close)
        return endpoint
