"""One JSON service: its cache, its rate limit, and its failures put in plain words."""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from bot.tool import ToolError
from tools.web.cache import Cache
from tools.web.client import WebClient
from tools.web.pauses import Pauses
from tools.web.response import FetchFailed

logger = logging.getLogger(__name__)

CACHE_BYTES = 4 * 1024 * 1024
REQUEST_SECONDS = 12.0


class Data(BaseModel):
    """The fields that we read from a service's JSON. A null counts as absent."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data


class Reply(Data):
    def failure(self) -> str | None:
        """What went wrong, for the services that report errors under HTTP 200."""
        return None


AnyReply = TypeVar("AnyReply", bound=Reply)


class Service:
    def __init__(
        self,
        client: WebClient,
        name: str,
        *,
        cache_seconds: float,
        timeout: float | None = None,
        limit_status: int = 429,
        advice: Mapping[int, str] | None = None,
    ) -> None:
        """`advice` says, by HTTP status, what the operator should mend."""
        self._client = client
        self._name = name
        self._cache_seconds = cache_seconds
        self._timeout = timeout or REQUEST_SECONDS
        self._limit_status = limit_status
        self._advice = advice or {}
        self._cache: Cache[Reply] = Cache(CACHE_BYTES)
        self._pauses = Pauses()

    async def get(
        self,
        shape: type[AnyReply],
        url: str,
        parameters: Mapping[str, str | int],
        headers: Mapping[str, str] | None = None,
    ) -> AnyReply:
        key = (url, *parameters.items())
        if isinstance(cached := self._cache.get(key), shape):
            return cached
        try:
            body = await self._fetch(url, parameters, headers or {})
            reply = _parse(shape, body)
        except FetchFailed as reason:
            logger.warning("%s failed: %s", self._name, reason)
            raise ToolError(f"The {self._name} lookup failed: {reason}.") from None
        # The floor stands for the key and the objects, which outweigh a tiny reply.
        self._cache.put(key, reply, seconds=self._cache_seconds, size=max(len(body), 4096))
        return reply

    async def _fetch(
        self, url: str, parameters: Mapping[str, str | int], headers: Mapping[str, str]
    ) -> bytes:
        transport = await self._client.transport()
        self._pauses.check(self._name)
        response = await transport.call(url, parameters, headers, self._timeout)
        self._pauses.note(self._name, response, self._limit_status)
        if response.status != 200:
            advice = self._advice.get(response.status)
            hint = f"; the operator should {advice}" if advice else ""
            raise FetchFailed(f"it answered HTTP {response.status}{hint}")
        return response.body


def _parse(shape: type[AnyReply], body: bytes) -> AnyReply:
    try:
        reply = shape.model_validate_json(body)
    except ValidationError:
        raise FetchFailed("its reply was not in the expected form") from None
    if failure := reply.failure():
        raise FetchFailed(failure)
    return reply
