"""What the core needs from a platform. Markdown is the only format on the core's side."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from pydantic import BaseModel

from bot.common.retry import Retry
from bot.messages import Address, Conversation, File, FileRef, Incoming, Outcome, Person, Remark, Source

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

MENTION_ROOM = 30  # by Style.measure


@dataclass(frozen=True)
class Button:
    """Pressing it runs `command` (at most 90 characters) as the person who pressed."""

    label: str
    command: str
    tone: Literal["plain", "primary", "danger"] = "plain"


@dataclass(frozen=True)
class Page:
    """One message, ready to send. Either the text or the footer may be empty, but not both."""

    text: str  # has been through Style.prepare
    footer: str = ""  # came from Style.footer
    buttons: tuple[Button, ...] = ()
    final: bool = False
    notify: Person | None = None  # is mentioned above the text, in at most MENTION_ROOM; no one else ever is
    refusal: bool = False  # not worth opening a thread for


@dataclass(frozen=True)
class CommandReply:
    text: str  # Markdown; the adapter prepares and splits it
    ok: bool = True
    buttons: tuple[Button, ...] = ()  # at most 25
    files: tuple[File, ...] = ()
    private: bool = True  # False: harmless in the open, where a platform has no private reply at hand
    replaces: bool = False  # takes the place of the private reply whose button was pressed
    outcome: Outcome | None = None  # of a command that ran a tool
    interim: int = 0  # numbers the words of progress that come before the reply itself
    fallback: str = ""  # what to say in the open if a private reply cannot reach the person


@dataclass(frozen=True)
class Subject:
    """A person, role or user group that a command names."""

    id: str
    name: str = ""
    group: bool = False

    @property
    def label(self) -> str:
        return self.name or self.id


@dataclass(frozen=True)
class Style:
    """How a platform wants its messages."""

    limit: int  # of a page's text and footer together, with a line break between
    measure: Callable[[str], int]
    prepare: Callable[[str], str]  # makes Markdown readable and inert here; runs before splitting
    footer: Callable[[str, Sequence[Source]], str]  # a quiet line from plain text and links
    draft_interval: float  # seconds between drafts of one reply
    drafts_per_minute: int | None = None  # shared by a whole workspace
    file_bytes: int | None = None  # the largest file that can be sent


SurfaceFault = Literal[
    "retry",  # rate limit, 5xx, timeout or lost connection: the call may or may not have taken effect
    "too_long",
    "gone",  # the message to edit no longer exists, or can no longer be edited
    "closed",  # nothing can be sent here: locked, deleted, or not permitted
]


class SurfaceError(Exception):
    def __init__(
        self, fault: SurfaceFault, detail: str, *, retry_after: float | None = None, unsent: bool = False
    ) -> None:
        super().__init__(f"{fault}: {detail}")
        self.fault = fault
        self.retry_after = retry_after
        self.unsent = unsent  # known to have had no effect


def is_passing(error: Exception) -> bool:
    return isinstance(error, SurfaceError) and error.fault == "retry"


DELIVERY = Retry(first=0.2, longest=20, seconds=3600)  # a late reply is better than none


class Surface(Protocol):
    """Calls raise SurfaceError and leave retrying to the core.

    `to` is any conversation, perhaps read from Redis by a replica that has never seen it.
    `key` (at most 25 characters) names one page of one reply, and is the same on every try.
    Message ids are opaque to the core.
    """

    platform: str
    style: Style

    async def post(self, to: Address, page: Page, key: str) -> str:
        """Sends a message in the thread, opening the thread if need be, and returns its id."""

    async def edit(self, to: Address, message_id: str, page: Page, key: str) -> None: ...

    async def delete(self, to: Address, message_id: str) -> None:
        """A message that is already gone is no error."""

    async def find(self, to: Address, key: str, since: float, known: Collection[str]) -> str | None:
        """The id of the page `key`, if a post begun at `since` arrived. It is none of the `known` ids."""

    async def upload(self, to: Address, file: File, key: str, since: float | None) -> None:
        """Sends a file in the thread. With `since`, a try begun then may have arrived: look first."""

    async def show_working(self, to: Address, working: bool) -> None:
        """The platform's own busy sign, if it has one. Never raises."""
        return

    async def complete(self, incoming: Incoming) -> Incoming:
        """Fetches what the event left out of the message, such as its files."""
        return incoming

    async def resolve_names(self, incoming: Incoming) -> Incoming:
        """Fills in the author's name, and names for the people mentioned. Never raises."""
        return incoming

    async def read_thread(self, incoming: Incoming) -> list[Remark]:
        """The thread's root and latest messages before `incoming`, oldest first, without this bot's own."""
        return []

    async def download(self, incoming: Incoming, file: FileRef, max_bytes: int) -> bytes:
        """Raises Refused, with the reason, for a file that cannot be had."""

    async def is_admin(self, conversation: Conversation, person: Person) -> bool: ...

    async def is_outsider(self, conversation: Conversation, person: Person) -> bool:
        """Whether they are of another organisation. Asked for every message, so it must be cheap."""
        return False

    async def has_left(self, conversation: Conversation, person: Person) -> bool:
        return False

    async def groups_of(self, conversation: Conversation, person: Person) -> Collection[str]:
        """The ids of their roles or user groups. Raises Refused, with the reason, if those cannot be read."""
        return ()

    async def identify(self, conversation: Conversation, text: str) -> Subject | None:
        """Whom a mention, an id or a group's name means. Raises Refused as `groups_of` does."""
        return Subject(text.removeprefix("@"))

    async def is_public(self, conversation: Conversation) -> bool:
        """Whether every member of the workspace can read its channel. False where that is unknown."""
        return False

    async def channel_name(self, conversation: Conversation) -> str:
        """What people call its channel, or else its id, perhaps as the mention `<#ID>`. Never raises."""
        return conversation.channel

    def link(self, conversation: Conversation, message_id: str) -> str:
        """A message's web address, if it has one."""
        return ""

    async def timezone_of(self, conversation: Conversation, person: Person) -> str:
        """The name of the person's own zone, or nothing. Never raises."""
        return ""

    async def has_top_level(self, conversation: Conversation) -> bool:
        """Whether its channel takes messages outside threads."""
        return True

    def thread_under(self, conversation: Conversation, message_id: str) -> str:
        """The thread that replies to one of the bot's top-level messages would be in, if any."""
        return ""

    async def tell(self, to: Incoming, reply: CommandReply) -> None:
        """Answers a command that was typed as a message. For a scheduled run, it sends its owner a DM."""


@dataclass(frozen=True)
class Account:
    """The bot that a Surface posts as. Only processes with the same `id` answer its messages."""

    id: str  # the same after its token is replaced
    reaches: Callable[[Conversation], Awaitable[bool]]  # asked only of messages stored with no account


Level = Literal["ok", "warning", "fault"]


@dataclass(frozen=True)
class Finding:
    """One line of `threadhand doctor`."""

    level: Level
    subject: str
    detail: str
    mend: str = ""


class Adapter(Protocol):
    """One process's connection to a platform. It hands what people say to `Core.receive`."""

    @property
    def routes(self) -> Sequence["RouteDef"]:
        """Served beside /healthz, also before `open` has returned."""

    @property
    def ready(self) -> bool:
        """For /readyz."""

    async def open(self) -> None:
        """Logs in, and gives `Core.attach` a Surface. Waits out an outage; raises SettingsError otherwise."""

    async def listen(self) -> None:
        """Runs until cancelled. Raises SettingsError if the platform refuses the bot for good."""

    async def close(self) -> None:
        """Called also if `open` failed or never ran."""


@dataclass(frozen=True)
class Platform:
    """What the command line knows of a platform. Code is named as "module:name", and imported when needed."""

    token_variable: str  # the platform is on when this is set
    settings: type[BaseModel]  # a subclass of bot.config.Settings
    adapter: str  # (settings, core) -> Adapter
    check: str  # async (settings) -> list[Finding], for `doctor`
    setup: str  # async (settings) -> None, which prints the steps to install the bot
    conflicts: Callable[[Any], Iterable[str]] = lambda _: ()  # what is wrong between its settings
