"""Keeps llama.cpp's reading of the fixed prompt on disk, so that the next process need not repeat it."""

import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import aiohttp

from bot.messages import ToolSchema
from bot.model.builtin.progress import say

MAX_BYTES = 512 * 1024 * 1024
_ABANDONED_SECONDS = 3600


class PromptCache:
    def __init__(self, llama: aiohttp.ClientSession, folder: Path, weights: Path) -> None:
        self._llama = llama
        self._folder = folder
        self._weights = weights

    async def load(self, system_prompt: str, tools: Sequence[ToolSchema]) -> None:
        tokens = await self._fixed_tokens(system_prompt, tools)
        saved = self._path_for(tokens)
        if not await self._restore(saved):
            say("The built-in model is reading its instructions, which is slow. Later runs skip this.")
            await self._post("/completion", prompt=tokens, n_predict=0)
            await self._save(saved, len(tokens))
            self._trim()

    async def _fixed_tokens(self, system_prompt: str, tools: Sequence[ToolSchema]) -> list[int]:
        """Whatever the template, the fixed part is what two different questions have in common."""
        offered = [{"type": "function", "function": vars(tool)} for tool in tools]
        prompts = []
        for question in ("a", "?"):
            messages = [{"role": "system", "content": system_prompt}, {"role": "user", "content": question}]
            rendered = await self._post("/apply-template", messages=messages, tools=offered)
            prompts.append(
                (await self._post("/tokenize", content=rendered["prompt"], add_special=True))["tokens"]
            )
        return [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*prompts, strict=False))]

    def _path_for(self, tokens: list[int]) -> Path:
        weights = self._weights.stat()
        identity = json.dumps([str(self._weights), weights.st_size, weights.st_mtime_ns, tokens])
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.state"

    async def _restore(self, saved: Path) -> bool:
        if not saved.exists():  # noqa: ASYNC240
            return False
        try:
            await self._post("/slots/0?action=restore", filename=saved.name)
        except aiohttp.ClientResponseError:  # damaged, or from another version of llama.cpp
            return False
        saved.touch()  # noqa: ASYNC240
        return True

    async def _save(self, saved: Path, token_count: int) -> None:
        partial = saved.with_name(f"{secrets.token_hex(8)}.part")
        try:
            result = await self._post("/slots/0?action=save", filename=partial.name)
            # Any other count means that a question got in between, and nobody's words may be kept.
            if result["n_saved"] == token_count:
                partial.replace(saved)
        finally:
            partial.unlink(missing_ok=True)

    def _trim(self) -> None:
        """Drop the least recently used states, and the unfinished files of processes that were killed."""
        with suppress(FileNotFoundError):  # another process is trimming too
            kept_bytes = 0
            for path in sorted(self._folder.iterdir(), key=lambda path: -path.stat().st_mtime_ns):
                status = path.stat()
                kept_bytes += status.st_size
                abandoned = path.suffix == ".part" and status.st_mtime < time.time() - _ABANDONED_SECONDS
                if abandoned or kept_bytes > MAX_BYTES:
                    path.unlink()

    async def _post(self, path: str, **body: Any) -> Any:
        async with self._llama.post(path, json=body, raise_for_status=True) as response:
            return await response.json()
