"""The few records that every part of the program passes around."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Conversation(Record):
    """Where a message was said. `channel` is always the parent, also for a Discord thread."""

    platform: str
    workspace: str
    channel: str
    thread: str = ""  # empty for a Discord DM, the terminal, and a command given outside any thread
    direct: bool = False  # a DM
    private: bool = False  # a thread that not everyone in its channel can read
    # Where a platform's DMs belong to no workspace: the one whose settings this DM follows. It may
    # change, so it is no part of the conversation's identity.
    follows: str = ""

    @property
    def governing_workspace(self) -> str:
        return self.follows or self.workspace


class Person(Record):
    id: str
    name: str = ""

    @property
    def label(self) -> str:
        return self.name or self.id


class FileRef(Record):
    """A file that the platform holds. `Surface.download` fetches it."""

    id: str
    name: str
    size: int = 0
    url: str = ""


class Address(Record):
    """Where a message goes. With no thread and nothing to reply to, it stands in the channel by itself."""

    conversation: Conversation
    reply_to: str = ""  # the id of the message that it answers
    title: str = ""  # what a thread is about, where one must be opened


class ScheduledRun(Record):
    schedule_id: str
    due_ms: int
    zone: str  # the schedule's, in which "yesterday" is meant
    manual: bool = False  # asked for with `schedule run`


class Incoming(Record):
    id: str  # the platform's message id, never the id of the event that carried it
    conversation: Conversation
    author: Person
    text: str  # plain Markdown, without the mention of the bot
    files: tuple[FileRef, ...] = ()
    addressed: bool = True  # False for what was only said near the bot, and may get no reply
    account: str = ""  # the `Account.id` of the bot that must reply
    partial: bool = False  # the event may have left files out; see `Surface.complete`
    edited: bool = False

    @property
    def overheard(self) -> bool:
        """Whether it opens a thread without addressing the bot, which only a help channel answers."""
        return not self.addressed and self.id == self.conversation.thread

    scheduled: ScheduledRun | None = None  # then nobody sent it, and `id` names no message

    @property
    def address(self) -> Address:
        """Where its answer goes."""
        titles = (self.text[:1000], *(file.name for file in self.files), f"Chat with {self.author.label}")
        title = next(title for title in titles if title.strip())
        return Address(
            conversation=self.conversation, reply_to="" if self.scheduled else self.id, title=title
        )

    @property
    def ref(self) -> str:
        """The turn's reference id: the same on every replica, in notices, buttons and logs."""
        where = self.conversation
        identity = "\n".join((where.platform, where.workspace, where.channel, self.id))
        return hashlib.blake2s(identity.encode(), digest_size=6).hexdigest()


class Remark(Record):
    """A message that somebody else left in a thread. It is read from the platform and never stored."""

    id: str
    author: Person
    text: str
    at: float  # seconds since the epoch
    files: tuple[FileRef, ...] = ()
    edited: bool = False


class Exchange(Record):
    """A finished question and its answer, as remembered."""

    id: str
    message_id: str
    author: Person
    question: str
    answer: str
    at: float


class Gap(Exchange):
    """A question that the documents did not answer."""

    thread: str
    tried: str = ""  # a hash of the passage that seemed to cover it, and so cannot close it


class Note(Record):
    """A fact that somebody asked the bot to keep."""

    id: str
    author: Person
    text: str
    at: float


class Source(Record):
    title: str
    url: str = ""  # a document may have none


@dataclass(frozen=True)
class File:
    """A file that the bot sends."""

    name: str
    content: bytes = field(repr=False)
    media_type: str = "application/octet-stream"
    description: str = field(default="", kw_only=True)  # an image's alt text
    # The rest of a result that was too long to show. Of a turn's, only the last is sent.
    overflow: bool = field(default=False, kw_only=True, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.content, bytes):
            raise TypeError("a File's content must be bytes")


class WithFiles(BaseModel):
    """A stored record that carries files, which JSON holds as base64."""

    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    files: tuple[File, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _read_single_text_file(cls, data: Any) -> Any:
        """Format 1 also allows one text file, under `file`."""
        if isinstance(data, dict) and (file := data.get("file")):
            return data | {
                "files": [File(file["name"], file["content"].encode(), "text/plain", overflow=True)]
            }
        return data


class Attachment(Record):
    """A file that came with a question, as understood. Its content is stored beside it."""

    name: str
    kind: Literal["data", "text", "image"]
    preview: str = ""  # what the model reads without asking: a short file whole, else its shape and start
    media_type: str = ""  # of an image
    message_id: str = ""  # of the message that it came with
    author_id: str = ""  # of that message


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # None where the model's price is unknown

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> Self:
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return type(self)(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=sum(costs) if costs else None,
        )


class ToolCall(Record):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be broken
    provider_fields: dict[str, Any] = {}  # opaque; goes back to the model that sent it


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]


class Message(Record):
    """One entry of a transcript, in no provider's format."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    images: tuple[str, ...] = ()  # data: URLs, on a user message
    provider_fields: dict[str, Any] = {}  # opaque; goes back to the model that sent it


Status = Literal["answered", "failed", "stopped", "refused", "declined"]
StepStatus = Literal["running", "waiting", "done", "empty", "failed", "denied", "unknown"]


class TracedStep(Record):
    tool: str
    input: dict[str, Any]
    output: str
    ok: bool
    ms: int
    status: StepStatus
    steps: tuple["TracedStep", ...] = ()


SpanKind = Literal["stage", "model", "embeddings", "tool"]


def _is_none(value: object) -> bool:
    return value is None


class Span(BaseModel, defer_build=True):
    """A stretch of a turn's time. A turn lists its spans as they begin."""

    kind: SpanKind
    name: str
    start_ms: int  # since the message was accepted
    ms: int = 0
    parent: int | None = Field(default=None, exclude_if=_is_none)  # its position in that list
    error: str = Field(default="", exclude_if=lambda error: not error)  # a word, never a message
    first_token_ms: int | None = Field(default=None, exclude_if=_is_none)
    usage: Usage | None = Field(default=None, exclude_if=_is_none)
    # Only for traces, and never stored.
    finish_reason: str = Field(default="", exclude=True)
    input: Any = Field(default=None, exclude=True)
    output: Any = Field(default=None, exclude=True)

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.ms


class Outcome(Record, WithFiles):
    status: Status
    answer: str
    steps: tuple[TracedStep, ...] = ()
    sources: tuple[Source, ...] = ()
    usage: Usage = Usage()
    ref: str = ""
    spans: tuple[Span, ...] = ()
    schedules: tuple[str, ...] = Field((), exclude_if=lambda ids: not ids)  # the ids of those that it made
    unverified: tuple[str, ...] = ()  # quotations and figures that no source holds

    @property
    def silent(self) -> bool:
        """Whether the turn ends with nothing said."""
        return self.status != "answered" and not self.answer


def walk(steps: Sequence[TracedStep], depth: int = 0) -> Iterator[tuple[int, TracedStep]]:
    """Every step with its depth, each followed by the steps that ran inside it."""
    for step in steps:
        yield depth, step
        yield from walk(step.steps, depth + 1)
