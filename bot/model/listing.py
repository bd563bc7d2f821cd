"""Asks a server for a model's window and prices. Few say, and no two in the same words."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from bot.model.pricing import Listing, Tariff, flat_tariff, plain_name

# Takes an address and the header for the key. Gives None unless the reply is JSON.
Fetch = Callable[[str, str], Awaitable[Any]]

_WINDOW_FIELDS = (
    "max_model_len",  # vLLM, SGLang
    "context_length",  # OpenRouter, Together, Fireworks
    "context_window",  # Groq
    "max_context_length",  # Mistral
    "max_input_tokens",  # Anthropic, LiteLLM
    "inputTokenLimit",  # Gemini
    "n_ctx",  # llama.cpp
)


async def ask_server(fetch: Fetch, base_url: str, name: str) -> Listing:
    """Raises ModelError if the server cannot be reached."""
    base_url = base_url.rstrip("/")
    parent = base_url.rpartition("/")[0]
    try:
        if base_url.endswith("/v1beta/openai"):  # Gemini says it only in its own API
            return Listing(_window(await fetch(f"{parent}/models/{plain_name(name)}", "x-goog-api-key")))
        listed = await fetch(f"{base_url}/models", "Authorization")
        models = listed if isinstance(listed, list) else listed["data"]
        if models[0].get("owned_by") == "llamacpp":  # its list has the model's window, not the server's
            return Listing(
                _window((await fetch(f"{parent}/props", "Authorization"))["default_generation_settings"])
            )
        by_name = {alias: model for model in models for alias in (*(model.get("aliases") or ()), model["id"])}
        model = by_name.get(name) or by_name[plain_name(name)]
        return Listing(_window(model), _tariff(model))
    except (AttributeError, LookupError, TypeError):
        return Listing()


def _window(model: dict[str, Any]) -> int | None:
    stated = (model.get(field) for field in _WINDOW_FIELDS)
    return next((tokens for tokens in stated if isinstance(tokens, int) and tokens >= 256), None)


def _tariff(model: dict[str, Any]) -> Tariff | None:
    """OpenRouter's form: dollars a token, and -1 for a router."""
    with suppress(LookupError, TypeError, ValueError):
        prices = [float(model["pricing"][part]) for part in ("prompt", "completion")]
        if all(0 <= price < 0.01 for price in prices):
            return flat_tariff(*(price * 1_000_000 for price in prices))
    return None
