"""Slack's own busy sign, which also carries its Stop button."""

import asyncio
import logging
import time
from contextlib import suppress
from weakref import WeakValueDictionary

from adapters.slack.api import Api, SlackError
from bot.common.retry import Retry
from bot.common.tasks import BackgroundTasks
from bot.messages import Conversation
from bot.platform import is_passing

logger = logging.getLogger(__name__)

_NOT_AVAILABLE = {
    "deprecated_endpoint",
    "feature_disabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "unknown_method",
}
_METHOD = "agents.sessions.setStatus"
_RETRY = Retry(first=2, longest=2, tries=7)


class Status:
    def __init__(self, api: Api, tasks: BackgroundTasks, *, available: bool) -> None:
        self._api = api
        self._tasks = tasks
        self._available = available
        self._paused_until = 0.0
        self._clearing: WeakValueDictionary[Conversation, asyncio.Task[None]] = WeakValueDictionary()

    async def show(self, where: Conversation, working: bool) -> None:
        if clearing := self._clearing.pop(where, None):
            clearing.cancel()
        try:
            await self._set(where, "processing" if working else "active")
        except SlackError:
            if not working:  # left alone, the sign would stay for an hour
                self._clearing[where] = self._tasks.start(self._clear(where))

    async def _clear(self, where: Conversation) -> None:
        with suppress(SlackError):
            await _RETRY.call(lambda: self._set(where, "active"), is_passing)

    async def _set(self, where: Conversation, status: str) -> None:
        """Raises SlackError if it is worth another try."""
        if not (self._available and where.thread):  # only a thread has the sign
            return
        if (wait := self._paused_until - time.monotonic()) > 0:
            raise SlackError("retry", _METHOD, "paused", wait)
        try:
            await self._api.send(_METHOD, channel_id=where.channel, thread_ts=where.thread, status=status)
        except SlackError as error:
            if error.fault == "retry":
                self._paused_until = time.monotonic() + (error.retry_after or _RETRY.first)
                raise
            if error.code in _NOT_AVAILABLE:
                self._available = False
                logger.info("Slack's busy sign is not available here (%s)", error.code)
