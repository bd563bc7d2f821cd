"""Slack's own busy sign, which also carries its Stop button."""

import asyncio
import logging
import time

from adapters.slack.api import Api, SlackError
from bot.messages import Conversation

logger = logging.getLogger(__name__)

_NOT_AVAILABLE = {
    "deprecated_endpoint",
    "feature_disabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "unknown_method",
}
_TRIES_TO_CLEAR = 6
_PAUSE_SECONDS = 2


class Status:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._available = True
        self._paused_until = 0.0
        self._clearing: dict[Conversation, asyncio.Task[None]] = {}

    async def show(self, where: Conversation, working: bool) -> None:
        if clearing := self._clearing.pop(where, None):
            clearing.cancel()
        if working:
            await self._set(where, "processing")
        elif not await self._set(where, "active"):
            # Left alone, the sign would stay for an hour.
            self._clearing[where] = asyncio.create_task(self._clear_later(where))

    def close(self) -> None:
        for clearing in self._clearing.values():
            clearing.cancel()

    async def _clear_later(self, where: Conversation) -> None:
        for _ in range(_TRIES_TO_CLEAR):
            await asyncio.sleep(self._paused_until - time.monotonic() + 0.01)
            if await self._set(where, "active"):
                break
        del self._clearing[where]

    async def _set(self, where: Conversation, status: str) -> bool:
        """False if it is worth another try."""
        if not self._available:
            return True
        if time.monotonic() < self._paused_until:
            return False
        try:
            await self._api.send(
                "agents.sessions.setStatus", channel_id=where.channel, thread_ts=where.thread, status=status
            )
        except SlackError as error:
            if error.fault == "retry":
                self._paused_until = time.monotonic() + (error.retry_after or _PAUSE_SECONDS)
                return False
            if error.code in _NOT_AVAILABLE:
                self._available = False
                logger.info("Slack's busy sign is not available here (%s)", error.code)
        return True
