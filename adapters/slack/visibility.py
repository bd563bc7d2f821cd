"""Whether a channel is public. The app's scopes cannot ask that, but each `message` event tells."""

from contextlib import suppress

from cachetools import TTLCache

from adapters.slack.api import Json
from adapters.slack.incoming import MADE_PRIVATE, conversation
from bot.common.errors import StoreUnavailable
from bot.core import Core


class Visibility:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._told: TTLCache[str, bool] = TTLCache(10_000, ttl=600)  # by channel

    async def note(self, event: Json, workspace: str, *, was_for_bot: bool) -> None:
        """Any event may show that a channel has become private. Only use of the bot marks it public."""
        kind, channel = event.get("channel_type"), event["channel"]
        converted = event.get("subtype") == MADE_PRIVATE
        public = kind == "channel" and not converted
        is_news = (kind == "group" or (public and was_for_bot)) and self._told.get(channel) != public
        if converted or is_news:
            with suppress(StoreUnavailable):
                await self._core.note_audience(conversation(workspace, channel), public=public)
                self._told[channel] = public
