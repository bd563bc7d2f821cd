"""The models that this process can use, by name. The built-in one starts when it is first needed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import SecretStr

from bot.config import BUILTIN_MODEL, Settings
from bot.model.client import Api, Endpoint, Prices

if TYPE_CHECKING:
    from bot.model.builtin.server import BuiltinServer
    from bot.model.remote import RemoteModel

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
        self._builtin: RemoteModel | None = None
        self._starting = asyncio.Lock()

    async def get(self, name: str) -> "RemoteModel":
        settings = self._settings
        if name == BUILTIN_MODEL:
            return await self._builtin_model()
        if name != settings.model_name:
            return await self._main.model(name)
        prices = _prices(settings.price_input, settings.price_output)
        return await self._main.model(name, context_tokens=settings.context_tokens, prices=prices)

    async def fallback(self) -> "RemoteModel | None":
        settings = self._settings
        name = settings.fallback_model
        if name == BUILTIN_MODEL:
            return await self._builtin_model()
        if not name:
            return None
        return await self._fallback.model(
            name,
            context_tokens=settings.fallback_context_tokens or settings.context_tokens,
            prices=_prices(settings.fallback_price_input, settings.fallback_price_output),
        )

    async def caveats(self, name: str) -> list[str]:
        """What is guessed about a model, or withheld from it. Never starts the built-in one."""
        if name == BUILTIN_MODEL:
            return []
        model = await self.get(name)
        guess = [f"its window of {model.context_tokens:,} tokens is a guess"] if model.window_is_guess else []
        return guess + [f"it refuses the tool `{tool}`" for tool in model.dialect.refused_tool_names]

    async def unpriced(self, name: str) -> list[str]:
        """Of this model and the fallback, those whose price is unknown. The built-in one is free."""
        models = [] if name == BUILTIN_MODEL else [await self.get(name)]
        if self._settings.fallback_model != BUILTIN_MODEL and (fallback := await self.fallback()):
            models.append(fallback)
        return [model.name for model in models if model.cost(1, 1) is None]

    async def _builtin_model(self) -> "RemoteModel":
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
                # It writes a few tokens a second, so a reply that runs away has to end early.
                self._builtin.dialect = replace(
                    self._builtin.dialect, output_ceiling=server.context_tokens // 4
                )
            return self._builtin

    def _endpoint(self, url: str | None, key: SecretStr | None, api: Api | None = None) -> Endpoint:
        secret = key.get_secret_value() if key else None
        endpoint = Endpoint(url, secret, api, self._settings.model_stall_seconds)
        self._stack.push_async_callback(endpoint.close)
        return endpoint


def _prices(input_price: float | None, output_price: float | None) -> Prices | None:
    return None if input_price is None or output_price is None else (input_price, output_price)
