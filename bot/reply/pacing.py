"""Shares out the edits that a platform allows a workspace, among all replies on all replicas."""

from collections.abc import Callable

from bot.messages import Conversation
from bot.platform import Style
from bot.store.store import Store

_SHARE = 0.9  # of the platform's rate, since final edits come later than they are paid for
_DRAFTS_PER_SECOND = 100  # in one process; more would crowd out acknowledgements and answers


class Pacing:
    """A draft's post pays for the final edit that it will need. A reply that cannot pay shows no draft,
    and so needs no edit: its answer is posted whole. Each method returns the seconds to wait."""

    def __init__(self, store: Store, style: Style, where: Conversation, running: Callable[[], int]) -> None:
        self._store = store
        self._style = style
        self._where = where
        self._running = running

    def between_drafts(self) -> float:
        return max(self._style.draft_interval, self._running() / _DRAFTS_PER_SECOND)

    async def take_draft(self, *, first: bool) -> float:
        if (per_minute := self._style.drafts_per_minute) is None:
            return 0
        burst = per_minute // 5 if first else per_minute // 7  # the difference is kept for new replies
        return await self._store.throttle(self._name("edits"), per_minute * _SHARE / 60, max(burst, 1))

    async def join_line(self, *, editing: bool) -> float:
        """For an answer that the platform has rate-limited. Without a line, they would all retry at once."""
        if (per_minute := self._style.drafts_per_minute) is None:
            return 0
        line = self._name("edit-line" if editing else f"post-line:{self._where.channel}")
        return await self._store.throttle(line, per_minute / 60, 1, book=True)

    def _name(self, allowance: str) -> str:
        return f"{allowance}:{self._where.platform}:{self._where.workspace}"
