"""One JSON service: its cache, its rate limit, and its failures put in plain words."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

from cachetools import TTLCache
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from bot.tool import ToolError
from tools.web.client import WebClient
from tools.web.pauses import Paused, Pauses

log = logging.getLogger(__name__)

CACHE_BYTES = 4 * 1024 * 1024
SHORT_PAUSE = 2.0  # one that is waited out
_RETRIES = 2


class Data(BaseModel):
    """The fields that we read from a service's JSON. A null counts as absent."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data

    def check(self) -> None:
        """Raises ToolError for a whole reply that reports a failure under HTTP 200."""


Reply = TypeVar("Reply", bound=Data)


@dataclass(repr=False)  # the headers hold keys
class Service:
    client: WebClient
    name: str
    _: KW_ONLY
    cache_seconds: float = 0
    timeout: float = 12
    limit_status: int = 429
    headers: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[int, str] = field(default_factory=dict)  # by HTTP status, what the operator should mend

    def __post_init__(self) -> None:
        self._pauses = Pauses()
        self._line = asyncio.Lock()
        # The floor stands for the key, which outweighs a tiny reply.
        self._bodies: TTLCache[object, bytes] = TTLCache(
            CACHE_BYTES, self.cache_seconds, getsizeof=lambda body: max(len(body), 4096)
        )

    async def get(self, shape: type[Reply], url: str, /, **parameters: str | int) -> Reply:
        key = (url, *parameters.items())
        if cached := self._bodies.get(key):
            return shape.model_validate_json(cached)
        try:
            body = await self._fetch(url, parameters)
            reply = shape.model_validate_json(body)
            reply.check()
        except (ToolError, ValidationError) as error:
            reason = error if isinstance(error, ToolError) else "its reply was not in the expected form"
            log.warning("%s failed: %s", self.name, reason)
            raise ToolError(f"The {self.name} lookup failed: {reason}.") from None
        if self.cache_seconds:
            self._bodies[key] = body
        return reply

    async def _fetch(self, url: str, parameters: Mapping[str, str | int]) -> bytes:
        refusals = 0
        while True:
            try:
                return await self._fetch_in_turn(url, parameters)
            except Paused as paused:
                refusals += 1
                if refusals > _RETRIES or self._pauses.left(self.name) > SHORT_PAUSE:
                    raise ToolError(f"{paused}{self._hint(self.limit_status)}") from None

    async def _fetch_in_turn(self, url: str, parameters: Mapping[str, str | int]) -> bytes:
        """While the service sets the pace, requests go one at a time, so that each learns from the last."""
        async with self._line if self._line.locked() or self._pauses.left(self.name) else nullcontext():
            if (pause := self._pauses.left(self.name)) > SHORT_PAUSE:
                raise Paused(pause)
            await asyncio.sleep(pause)
            reply, body = await self.client.call(url, parameters, self.headers, self.timeout)
            self._pauses.note(self.name, reply.status, reply.headers, self.limit_status)
        if reply.status != 200:
            raise ToolError(f"it answered HTTP {reply.status}{self._hint(reply.status)}")
        return body

    def _hint(self, status: int) -> str:
        return f"; the operator should {self.advice[status]}" if status in self.advice else ""
