"""What the Slack and Discord stand-ins have in common, so that one suite can drive both.

People and places go by name. Every stand-in has the people alice, bob and carol, the admin ada and
another app, otherbot. Channels and workspaces come into being when first named.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sent:
    """A message that a person sent. Pass it as `thread=` to go on in its thread."""

    id: str
    workspace_id: str
    channel_id: str
    thread_id: str


@dataclass
class BotMessage:
    """A message from the bot, as a person sees it now."""

    id: str
    text: str
    footer: str = ""
    buttons: dict[str, str] = field(default_factory=dict)  # by label
    files: dict[str, bytes] = field(default_factory=dict)
    alt_texts: list[str] = field(default_factory=list)
    versions: list[tuple[float, str]] = field(default_factory=list)  # (time.monotonic(), text and footer)
    private: bool = False
    notified: list[str] = field(default_factory=list)  # people's ids; an edit notifies nobody


async def eventually(check, timeout=20, what="the condition"):
    """Waits until `check()` is truthy, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        await asyncio.sleep(0.01)
    return result


class FakePlatform(ABC):
    """An async context manager. Leaving it fails the test if the bot broke a rule of the platform."""

    name: str
    violations: list[str]

    @abstractmethod
    def env(self) -> dict[str, str]:
        """The tokens and addresses that point a bot here."""

    @abstractmethod
    async def connected(self, replicas=1):
        """Waits until so many bots are listening."""

    @abstractmethod
    def user_id(self, user) -> str: ...

    @abstractmethod
    def group(self, name, *members) -> tuple[str, str]:
        """Makes a role or user group. Returns its id, and a mention of it."""

    @abstractmethod
    async def say(
        self,
        text,
        *,
        mention=True,
        user="alice",
        channel="general",
        workspace="main",
        thread: Sent | None = None,
        files: dict[str, bytes] | None = None,
        deliveries=1,
    ) -> Sent:
        """Sends a message, and returns once the platform counts it delivered.

        `channel="dm"` is that person's DM with the bot. `@bob` in the text becomes a real mention.
        """

    @abstractmethod
    def wrote(
        self, text, *, hours_ago=0, user="bob", channel="general", workspace="main", thread=None
    ) -> Sent:
        """Puts a message into the history, and tells the bot nothing."""

    @abstractmethod
    def link(self, sent: Sent) -> str:
        """What "Copy link" gives."""

    @abstractmethod
    def make_private(self, channel, *members):
        """Only they and the bot can read the channel."""

    @abstractmethod
    async def edit(self, sent: Sent, text, *, mention=True):
        """Its author changes a message."""

    @abstractmethod
    def replies(self, thread: Sent) -> list[BotMessage]:
        """The bot's messages that everyone in that thread can see, in order, without deleted ones."""

    @abstractmethod
    def posts(self, sent: Sent) -> list[BotMessage]:
        """The bot's messages in that channel itself, which are in no thread and answer nobody."""

    @abstractmethod
    def told(self, user) -> list[BotMessage]:
        """What the bot has said to that person alone, in answer to commands."""

    @abstractmethod
    async def command(
        self, name, *, user="ada", channel="general", workspace="main", files=None, **arguments
    ) -> BotMessage:
        """Runs a native slash command: `command("tools enable", name="wikipedia")`. Pages are joined.

        `name` is positional only in the stand-ins. The command's own `workspace` flag is `everywhere=True`,
        and its own `user` is `target`.
        """

    @abstractmethod
    async def press(self, message: BotMessage, label, *, user="alice") -> BotMessage:
        """Presses a button, and returns the private reply."""

    @abstractmethod
    def fail(self, action, fault, *, times=1, skip=0):
        """Spoils `times` calls of "post" or "edit", after letting `skip` through.

        Faults: "rate_limit" (wait 0.3 s), "server_error", "drop_response" (it takes effect, then the
        connection closes), "hang_after" (it takes effect, and no response ever comes), "too_long", "closed".
        """

    @abstractmethod
    def fail_at_random(self, share, seed):
        """Spoils that share of posts, edits and reads with the first three faults."""

    @abstractmethod
    async def delete(self, message: BotMessage):
        """A moderator deletes one of the bot's messages."""

    async def answer(self, thread: Sent, nth=1, timeout=20) -> BotMessage:
        """Waits for the thread's nth finished reply, and returns its last page."""

        def finished():
            return [message for message in self.replies(thread) if "Steps" in message.buttons][nth - 1 :]

        return (await eventually(finished, timeout, f"answer {nth} in {thread}"))[0]
