"""What the loop is given for one turn, and the ways it can be interrupted."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from bot.agent.state import TurnState
from bot.history import History
from bot.messages import Attachment, Exchange, Incoming, Note, Record, Source
from bot.model.profile import Profile
from bot.model.protocol import Model
from bot.schedules.timing import Timing
from bot.tool import Tool

Decision = Literal["approved", "denied", "expired"]


class Approval(Record):
    id: str  # names this call with these very arguments
    tool: str
    arguments: Any


class TurnInterrupted(Exception):
    """Unwinds the whole turn, through any tool, sub-agent or chain."""


class TurnFailed(TurnInterrupted):
    """The message is for the asker."""


class ApprovalNeeded(TurnInterrupted):
    def __init__(self, approval: Approval) -> None:
        super().__init__(approval.id)
        self.approval = approval


@dataclass(frozen=True)
class Grant:
    """A tool that the channel allows, with the channel's options for it."""

    tool: Tool
    options: Any = None
    ask: bool = False


@dataclass(frozen=True)
class Policy:
    """The channel's settings, as far as the loop is concerned."""

    grants: Mapping[str, Grant]
    max_rounds: int
    timezone: str = "UTC"
    variables: Mapping[str, str] = field(default_factory=dict)
    profile: Profile = field(default_factory=Profile)


class SearchableMemory(Protocol):
    async def search(self, query: str, characters: int) -> list[Exchange | Note]: ...

    async def notes_meant(self, text: str) -> list[Note]: ...


class Citable(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def source(self) -> Source: ...


@dataclass
class LoopContext:
    incoming: Incoming
    state: TurnState
    policy: Callable[[], Awaitable[Policy]]  # read before every call, so that a change holds at once
    model: Callable[[], Awaitable[Model]]
    max_output_tokens: int
    save: Callable[[], Awaitable[None]]
    show_progress: Callable[[], None]
    load_attachment: Callable[[str], Awaitable[bytes]]
    asked_at: float = 0
    asker_zone: str = "UTC"
    plan_schedule: Callable[[str, bool, Timing], Awaitable[str]] | None = None
    read_history: Callable[[str, History], Awaitable[None]] | None = None  # takes a link, or none
    attachments: Sequence[Attachment] = ()
    decisions: dict[str, Decision] = field(default_factory=dict)  # by approval id
    memory: SearchableMemory | None = None
    search_documents: Callable[[str], Awaitable[Sequence[Citable]]] | None = None
    in_prompt: Callable[[], Collection[str]] = tuple  # the ids of the memory that the model has been shown
