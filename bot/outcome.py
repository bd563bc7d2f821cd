"""How a turn ended, and everything that ran on the way."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from bot.messages import Record, Source, TextFile, Usage

Status = Literal["answered", "failed", "stopped", "refused"]
StepStatus = Literal["running", "waiting", "done", "empty", "failed", "denied", "unknown"]


class TracedStep(Record):
    tool: str
    input: dict[str, Any]
    output: str
    ok: bool
    ms: int
    status: StepStatus
    steps: tuple["TracedStep", ...] = ()


class Outcome(Record):
    status: Status
    answer: str
    steps: tuple[TracedStep, ...] = ()
    sources: tuple[Source, ...] = ()
    usage: Usage = Usage()
    ref: str = ""
    file: TextFile | None = None


def walk(steps: Sequence[TracedStep], depth: int = 0) -> Iterator[tuple[int, TracedStep]]:
    """Every step with its depth, each followed by the steps that ran inside it."""
    for step in steps:
        yield depth, step
        yield from walk(step.steps, depth + 1)
