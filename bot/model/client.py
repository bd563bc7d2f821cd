"""A model server: one address, one key, one pool of connections."""

import asyncio
import hashlib
from functools import partial
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from bot.common.errors import SettingsError
from bot.common.redaction import register_secret
from bot.model.chat import ChatApi
from bot.model.dialect import Dialect
from bot.model.listing import ask_server
from bot.model.pricing import Listing, flat_tariff, guess_window, look_up
from bot.model.responses import ResponsesApi

if TYPE_CHECKING:
    from bot.model.openai_client import OpenAIClient
    from bot.model.remote import RemoteModel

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
        self._models: dict[tuple[str, int | None, Prices | None], RemoteModel] = {}
        self._loading = asyncio.Lock()
        register_secret(api_key)

    async def model(
        self, name: str, *, context_tokens: int | None = None, prices: Prices | None = None
    ) -> "RemoteModel":
        """The first call loads the SDK and may ask the server about the model, so start it early."""
        key = (name, context_tokens, prices)
        if key not in self._models:
            async with self._loading:
                if key not in self._models:
                    model = await asyncio.to_thread(self._load, *key)
                    await model.complete_listing()
                    self._models[key] = model
        return self._models[key]

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _load(self, name: str, context_tokens: int | None, prices: Prices | None) -> "RemoteModel":
        from bot.model.openai_client import OpenAIClient
        from bot.model.remote import RemoteModel

        self._client = self._client or OpenAIClient(self._base_url, self._api_key, self.api)
        listing = Listing(context_tokens, flat_tariff(*prices) if prices else None) | look_up(
            self._base_url, name
        )
        # OpenAI lists only names.
        nothing_to_ask = self._is_openai or (listing.context_tokens and listing.tariff)
        return RemoteModel(
            name,
            listing=listing,
            guessed_window=guess_window(self._base_url),
            ask_server=None
            if nothing_to_ask
            else partial(ask_server, self._client.fetch, self._base_url, name),
            client=self._client,
            api=ResponsesApi if self.api == "responses" else ChatApi,
            # Stored with transcripts, so hashed: an address can hold a password.
            origin=hashlib.blake2s(f"{self._base_url} {self.api} {name}".encode(), digest_size=8).hexdigest(),
            dialect=Dialect(limit_name="max_completion_tokens" if self._is_openai else "max_tokens"),
            stall_seconds=self._stall_seconds,
        )
