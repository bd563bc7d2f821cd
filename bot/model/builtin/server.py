"""Starts the built-in model, for an ordinary Chat Completions client to talk to."""

import asyncio
import importlib.util
import logging
import re
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import platformdirs

from bot.common.errors import SettingsError
from bot.config import Settings
from bot.messages import ToolSchema
from bot.model.builtin.child import Child, ChildFailed, run_child
from bot.model.builtin.prompt_cache import PromptCache
from bot.model.builtin.weights import obtain_weights

log = logging.getLogger(__name__)

DEFAULT_CONTEXT_TOKENS = 8192

_EXTRA_MODULES = ("xllamacpp", "gguf", "numpy", "filelock")
_LOAD_SECONDS = 600
_WARM_TIMEOUT = aiohttp.ClientTimeout(total=900)
_SMOLLM3_HEADER = re.compile(rb"general\.architecture.{12}smollm3", re.DOTALL)
# OpenMP's threads wait for each other by spinning, which starves the one they wait for on a busy machine.
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "3000"}


@dataclass(frozen=True)
class BuiltinServer:
    base_url: str
    api_key: str = field(repr=False)
    model_name: str
    context_tokens: int
    _prompt_cache: PromptCache = field(repr=False)

    async def warm(self, system_prompt: str, tools: Sequence[ToolSchema]) -> None:
        """Has the fixed prompt read, or restores that from disk. Await this before the first request."""
        try:
            await self._prompt_cache.load(system_prompt, tools)
        except (aiohttp.ClientError, OSError) as error:
            log.warning("The built-in model's fixed prompt was not cached: %s", error)


@asynccontextmanager
async def builtin_server(settings: Settings, *, slots: int = 1) -> AsyncIterator[BuiltinServer]:
    """Fetch the model if need be, and serve it until the block ends. Raises SettingsError.

    It works on `slots` requests at a time, each with a context window of its own.
    """
    _require_extra()
    cache = platformdirs.user_cache_path("threadhand", appauthor=False)
    prompts = cache / "prompts"
    try:
        prompts.mkdir(mode=0o700, parents=True, exist_ok=True)
        weights = await obtain_weights(settings.builtin_model, cache / "models")
    except OSError as error:
        raise SettingsError(
            f"The built-in model cannot be kept in {cache}: {error.strerror}. "
            "Mend that, or set XDG_CACHE_HOME to another folder."
        ) from error

    api_key = secrets.token_urlsafe(32)
    context_tokens = settings.context_tokens or DEFAULT_CONTEXT_TOKENS
    job = {
        "weights": str(weights),
        "name": weights.stem,
        "template": _chat_template(weights),
        "context_tokens": context_tokens,
        "slots": slots,
        "prompts": str(prompts),
        "api_key": api_key,
    }
    async with run_child("bot.model.builtin.llama", job, _BRIEF_SPINNING) as llama:
        address = await _wait_for_address(llama, weights)
        headers = {"Authorization": f"Bearer {api_key}"}
        async with aiohttp.ClientSession(address, headers=headers, timeout=_WARM_TIMEOUT) as session:
            prompt_cache = PromptCache(session, prompts, weights)
            yield BuiltinServer(f"{address}/v1", api_key, weights.stem, context_tokens, prompt_cache)


def _require_extra() -> None:
    if missing := [name for name in _EXTRA_MODULES if importlib.util.find_spec(name) is None]:
        raise SettingsError(
            f"The built-in model needs the extra `local` ({', '.join(missing)} not found). "
            "Start with scripts/run, or run `pip install '.[local]'` in the checkout. "
            "To use another model, set OPENAI_API_KEY or OPENAI_BASE_URL."
        )


def _chat_template(weights: Path) -> str:
    """Ours for SmolLM3. Empty for any other model, which then uses the one in its file."""
    try:
        with weights.open("rb") as file:
            header = file.read(4096)
    except OSError as error:
        raise _unusable(weights, f"Reading it failed: {error.strerror}.") from error
    if not header.startswith(b"GGUF"):
        raise _unusable(weights, "It is not a GGUF file.")
    if not _SMOLLM3_HEADER.search(header):
        return ""
    return Path(__file__).with_name("smollm3.jinja").read_text(encoding="utf-8")


async def _wait_for_address(llama: Child, weights: Path) -> str:
    try:
        async with asyncio.timeout(_LOAD_SECONDS):
            address: str = await anext(llama.reports())
            return address
    except TimeoutError:
        raise _unusable(weights, f"llama.cpp was not ready after {_LOAD_SECONDS} s.") from None
    except ChildFailed as error:
        raise _unusable(weights, f"llama.cpp ended with {error}") from None


def _unusable(weights: Path, cause: str) -> SettingsError:
    return SettingsError(
        f"The built-in model {weights} could not be loaded. {cause}\n"
        "If the file is damaged, delete it or point THREADHAND_BUILTIN_MODEL at another. "
        "If memory is short, lower THREADHAND_CONTEXT_TOKENS."
    )
