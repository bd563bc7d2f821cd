"""One reading of a channel's messages: what a platform has given so far, and what it has not."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar, runtime_checkable

from bot.common.retry import Retry
from bot.messages import Conversation, Incoming, Remark
from bot.platform import is_passing

Result = TypeVar("Result")

MOST_MESSAGES = 2000
MOST_THREADS = 100
_MOST_CHARACTERS = 1_000_000
_READ_SECONDS = 90
_PAUSE_SECONDS = 20  # a longer wait is worth it only while there is nothing to show

ASKER_MAY_NOT = "You can't read that conversation, so I won't read it for you."
OTHERS_MAY_NOT = (
    "Not everyone who can see this answer may read that conversation. Ask there, or in a DM with me."
)
SOMEONES_DM = "That link leads to a DM, which I read only when asked in it."
NOT_A_LINK = (
    "That is not a link to a message or channel here, nor the #name of a channel that you are in. "
    "With no link, I read this channel."
)
NO_SUCH_MESSAGE = "I can't find the message behind that link. It may have been deleted."
EARLIER = "earlier messages"
REPLIES = "some thread replies"


@dataclass(frozen=True)
class Post:
    remark: Remark
    thread: str  # the id of the message that opens its thread, which may be its own
    url: str

    @property
    def is_reply(self) -> bool:
        return self.thread != self.remark.id


class _CutShort(Exception):
    """The message is the reason."""


@dataclass
class History:
    """A Surface fills it, newest first, so that a reading that is cut short has the latest messages."""

    where: Conversation  # the asker's, until a link leads elsewhere
    since: float
    until: float
    linked: str = ""  # the id of the message behind the link. Its thread is read, and not the span
    posts: dict[str, Post] = field(default_factory=dict)  # by id; also the older parents of new replies
    gaps: dict[str, str] = field(default_factory=dict)  # what was left out, and why
    _characters: int = 0
    _deadline: float = field(default_factory=lambda: time.monotonic() + _READ_SECONDS)

    def add(self, post: Post) -> None:
        if len(self.posts) >= MOST_MESSAGES:
            raise _CutShort(f"I read at most {MOST_MESSAGES:,} messages at once")
        if self._characters >= _MOST_CHARACTERS:
            raise _CutShort(f"I read at most {_MOST_CHARACTERS:,} characters at once")
        self._characters += len(post.remark.text)
        self.posts[post.remark.id] = post

    async def fetch(self, request: Callable[[], Awaitable[Result]]) -> Result:
        """One call to the platform. A rate limit is waited out while there is time."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise _CutShort("reading took too long")
        try:
            retry = Retry(tries=4, seconds=min(left, _PAUSE_SECONDS) if self.posts else left)
            return await retry.call(request, is_passing)
        except Exception as error:
            if not is_passing(error):
                raise
            trouble = "limits how fast I may read" if getattr(error, "retry_after", 0) else "did not answer"
            raise _CutShort(f"{self.where.platform.title()} {trouble}") from None

    @contextmanager
    def reading(self, part: str) -> Iterator[None]:
        """If a limit or an outage ends the block, `part` is noted as left out and the reading goes on."""
        try:
            yield
        except _CutShort as reason:
            self.gaps.setdefault(part, str(reason))

    def newest_threads(self, threads: list[Result]) -> list[Result]:
        """As many as one reading takes, of threads that are sorted newest first."""
        if len(threads) > MOST_THREADS:
            self.gaps.setdefault(REPLIES, f"I read at most {MOST_THREADS} threads at once")
        return threads[:MOST_THREADS]


@runtime_checkable
class ReadsHistory(Protocol):
    """What a Surface adds to serve `read_channel`."""

    async def read_history(self, asked: Incoming, link: str, history: History) -> None:
        """Adds what people and other apps said in the asker's channel, or behind `link`.

        Raises Refused, with the reason, unless the asker and all who can see the answer may read it.
        """
