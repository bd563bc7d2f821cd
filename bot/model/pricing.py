"""What a model costs and how much it can read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from urllib.parse import urlsplit

_CAUTIOUS_CONTEXT_TOKENS = 8192
# Ollama drops the start of a longer prompt without a word, and this is its default on most machines.
_OLLAMA_CONTEXT_TOKENS = 4096
_OLLAMA_PORT = 11434
_REGION = re.compile(r"(?<=^https://)[a-z]{2}\.(?=api\.openai\.com|openrouter\.ai)")
# Gemini's prefix, and OpenRouter's suffixes that choose a route to the same model.
_AROUND_NAME = re.compile(r"^models/|(:(nitro|floor|exacto|online))+$")


@dataclass(frozen=True)
class TokenCounts:
    input: int  # the cached ones included
    output: int  # reasoning included
    cache_read: int = 0
    cache_write: int = 0

    @classmethod
    def reported(cls, usage: dict[str, Any], input_name: str, output_name: str) -> Self | None:
        """None where the server sent only zeros, as some do that do not count."""
        read = _count(usage.get(input_name))
        if not read:
            return None
        # Gemini counts reasoning in the total alone.
        written = max(_count(usage.get(output_name)), _count(usage.get("total_tokens")) - read)
        details = usage.get(f"{input_name}_details") or {}
        cached = min(_count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")), read)
        return cls(read, written, cached, min(_count(details.get("cache_write_tokens")), read - cached))


def _count(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e9 else 0


Tariff = Callable[[TokenCounts], float]


@dataclass(frozen=True)
class Listing:
    """What one source knows of a model."""

    context_tokens: int | None = None
    tariff: Tariff | None = None

    def __or__(self, other: "Listing") -> "Listing":
        return Listing(self.context_tokens or other.context_tokens, self.tariff or other.tariff)


def flat_tariff(input_price: float, output_price: float) -> Tariff:
    return lambda counts: (counts.input * input_price + counts.output * output_price) / 1_000_000


def guess_window(base_url: str) -> int:
    return _OLLAMA_CONTEXT_TOKENS if urlsplit(base_url).port == _OLLAMA_PORT else _CAUTIOUS_CONTEXT_TOKENS


def plain_name(name: str) -> str:
    return _AROUND_NAME.sub("", name)


def look_up(base_url: str, name: str) -> Listing:
    """Blocks. The address decides the provider, so a local model is never taken for a hosted namesake."""
    if urlsplit(base_url).scheme != "https":
        return Listing()

    from genai_prices import Usage
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(plain_name(name), None, None, _REGION.sub("", base_url))
    except LookupError:
        return Listing()

    def tariff(counts: TokenCounts) -> float:
        usage = Usage(
            input_tokens=counts.input,
            output_tokens=counts.output,
            cache_read_tokens=counts.cache_read,
            cache_write_tokens=counts.cache_write,
        )
        return float(model.get_prices(datetime.now(UTC)).calc_price(usage)["total_price"])

    # A router such as openrouter/auto is listed with no price, and is far from free.
    priced = tariff(TokenCounts(1000, 1000)) > 0 or name.endswith(":free")
    return Listing(model.context_window, tariff if priced else None)
