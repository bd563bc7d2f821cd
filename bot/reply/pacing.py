"""Shares out the edits that a platform allows a workspace, among all replies on all replicas."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.messages import Conversation
from bot.platform import Style

_SHARE = 0.9  # of the platform's rate, since final edits come later than they are paid for
_DRAFTS_PER_SECOND = 100  # in one process; more would crowd out acknowledgements and answers


@dataclass(frozen=True)
class Pacing:
    """A draft's post pays for the final edit that it will need. A reply that cannot pay shows no draft,
    and so needs no edit: its answer is posted whole. Each method returns the seconds to wait."""

    throttle: Callable[..., Awaitable[float]]  # Store.throttle
    style: Style
    where: Conversation
    running: Callable[[], int]  # how many replies this process is writing

    def between_drafts(self) -> float:
        return max(self.style.draft_interval, self.running() / _DRAFTS_PER_SECOND)

    async def take_draft(self, *, first: bool) -> float:
        if (per_minute := self.style.drafts_per_minute) is None:
            return 0
        burst = per_minute // 5 if first else per_minute // 7  # the difference is kept for new replies
        return await self.throttle(self._name("edits"), per_minute * _SHARE / 60, max(burst, 1))

    async def queue_retry(self, *, editing: bool) -> float:
        """For an answer that the platform has rate-limited. Without a queue, they would all retry at once."""
        if (per_minute := self.style.drafts_per_minute) is None:
            return 0
        line = self._name("edit-line" if editing else f"post-line:{self.where.channel}")
        return await self.throttle(line, per_minute / 60, 1, book=True)

    def _name(self, allowance: str) -> str:
        return f"{allowance}:{self.where.platform}:{self.where.workspace}"
