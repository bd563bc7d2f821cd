"""Everything needed to resume a turn in another process: messages and results, never runtime objects."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from bot.messages import Message, Source, Span, StepStatus, Usage, WithFiles
from bot.schedules.schedule import Schedule


class Step(WithFiles):
    """One call of a tool."""

    tool: str
    input: dict[str, Any]
    status: StepStatus = "running"
    output: str = ""
    uncut: str | None = None  # where `output` was cut for the model, and a chain may need the whole
    defaults: dict[str, Any] = {}  # as shown for approval, since a default may differ each time
    ms: int = 0
    sources: tuple[Source, ...] = ()
    began_side_effect: bool = False
    direct: bool = False  # the output is the answer
    display: str | None = None
    storable: bool = True
    evidence: bool = False

    @property
    def ok(self) -> bool:
        return self.status in ("done", "empty")

    @property
    def settled(self) -> bool:
        return self.status not in ("running", "waiting")

    def end(self, status: StepStatus, output: str) -> "Step":
        self.status, self.output = status, output
        return self


class Answer(WithFiles):
    text: str
    cut_short: bool = False
    unverified: tuple[str, ...] = ()  # the quotations and figures that are marked in `text`


class Transcript(BaseModel):
    """What followed the question. The prompt before it is built afresh, so erased memory stays erased."""

    model_config = ConfigDict(defer_build=True)

    messages: list[Message] = []
    said_already: str = ""  # written beside a note or an action, and so part of the answer
    going_in_circles: bool = False
    answer: Answer | None = None


class TurnState(BaseModel):
    """Transcripts and steps go by path. What runs inside a step has that step's path as its prefix."""

    model_config = ConfigDict(defer_build=True)

    transcripts: dict[str, Transcript] = {}
    steps: dict[str, Step] = {}
    rounds: int = 0  # model replies that called tools, on all paths together
    usage: Usage = Usage()
    spans: list[Span] = []
    recalled_ms: int = 0  # when it first read the memory; what was erased later may be in its messages
    notes: list[str] = []  # for the channel's memory, once the turn ends
    replaced_notes: list[str] = []  # the ids of those that they correct
    schedules: list[Schedule] = []  # stored once the turn ends, too
    notices: list[str] = []  # for the asker, beneath the answer
    footnotes: list[str] = []  # the same, where nothing is amiss
    covered: bool | None = None  # by the documents; None where there are none, or nothing was looked up
    sources: tuple[Source, ...] = ()  # the passages that the answer rests on
    has_evidence: bool = False  # the prompt held passages of documents, so the answer is checked
    heard_others: bool = False  # the prompt held other people's messages of the thread

    @property
    def may_be_saved(self) -> bool:
        """What must not be stored is read again after a crash, unless an action or approval needs it."""
        steps = self.steps.values()
        return all(s.storable for s in steps) or any(
            s.began_side_effect or s.status == "waiting" for s in steps
        )
