"""A model server: one address, one key, one pool of connections."""

import asyncio
import hashlib
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from bot.common.errors import SettingsError
from bot.common.redaction import register_secret
from bot.model.chat import ChatApi
from bot.model.dialect import Dialect
from bot.model.pricing import flat_tariff, look_up
from bot.model.protocol import Model
from bot.model.responses import ResponsesApi

if TYPE_CHECKING:
    from bot.model.openai_client import OpenAIClient

OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_HOSTS = (".api.openai.com", ".openai.azure.com", ".cognitiveservices.azure.com", ".ai.azure.com")

Api = Literal["chat", "responses"]
Prices = tuple[float, float]  # dollars per million tokens, in and out


class Endpoint:
    def __init__(
        self,
        base_url: str | None,
        api_key: str | None,
        api: Api | None = None,
        stall_seconds: float = 120,
    ) -> None:
        api_key = (api_key or "").strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise SettingsError("The model's API key holds a character that no key has. Paste it again.")
        self._base_url = base_url or OPENAI_URL
        self._is_openai = f".{urlsplit(self._base_url).hostname}".endswith(_OPENAI_HOSTS)
        self.api = api or ("responses" if self._is_openai else "chat")
        self._api_key = api_key
        self._stall_seconds = stall_seconds
        self._client: OpenAIClient | None = None
        self._models: dict[tuple[str, int | None, Prices | None], Model] = {}
        self._loading = asyncio.Lock()
        register_secret(api_key)

    async def model(
        self, name: str, *, context_tokens: int | None = None, prices: Prices | None = None
    ) -> Model:
        """Sends nothing. The first call loads the SDK, so start it early."""
        key = (name, context_tokens, prices)
        if key not in self._models:
            async with self._loading:
                if key not in self._models:
                    self._models[key] = await asyncio.to_thread(self._load, *key)
        return self._models[key]

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _load(self, name: str, context_tokens: int | None, prices: Prices | None) -> Model:
        from bot.model.openai_client import OpenAIClient
        from bot.model.remote import RemoteModel

        self._client = self._client or OpenAIClient(self._base_url, self._api_key, self.api)
        listed = look_up(self._base_url, name)
        return RemoteModel(
            name,
            context_tokens=context_tokens or listed.context_tokens,
            tariff=flat_tariff(*prices) if prices else listed.tariff,
            client=self._client,
            api=ResponsesApi if self.api == "responses" else ChatApi,
            # Stored with transcripts, so hashed: an address can hold a password.
            origin=hashlib.blake2s(f"{self._base_url} {self.api} {name}".encode(), digest_size=8).hexdigest(),
            dialect=Dialect(limit_name="max_completion_tokens" if self._is_openai else "max_tokens"),
            stall_seconds=self._stall_seconds,
        )
