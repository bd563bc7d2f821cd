"""A question with its rule, and what a contender made of it."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

from pydantic import BaseModel, Field

from bot.messages import TracedStep, walk
from bot.schedules.timing import Timing


class Attempt(BaseModel):
    answer: str
    error: str = ""  # why the contender gave no proper answer
    day: date = Field(default_factory=lambda: datetime.now(UTC).date())
    steps: Sequence[TracedStep] = ()
    sources: Sequence[str] = ()
    schedules: Sequence[Timing] = ()
    asked_at: float = 0
    approvals: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    transcript: list[dict[str, Any]] = []
    earlier: Sequence["Attempt"] = ()  # at the questions that led up to this one

    def all_steps(self) -> Iterator[TracedStep]:
        return (step for _, step in walk(self.steps))

    @property
    def tools(self) -> list[str]:
        return [step.tool for step in self.all_steps()]


# Says what is wrong with an attempt, or nothing.
Rule = Callable[[Attempt], str]


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    question: str
    rules: Sequence[Rule]
    expected_tools: Sequence[str] = ()  # any of them is a right choice; with none, so is calling none
    earlier: Sequence[str] = ()  # asked first, in the same channel
    extra_tools: Sequence[str] = ()  # offered besides the default ones
    faults: Mapping[str, str] = field(default_factory=dict)  # "fail" or "empty", by web service
    documents: Mapping[str, str] = field(default_factory=dict)  # added first: each text by its file's name

    @property
    def id(self) -> str:
        return f"{self.suite}/{self.name}"

    def problems(self, attempt: Attempt) -> list[str]:
        if attempt.error:
            return [attempt.error]
        return [problem for rule in self.rules if (problem := rule(attempt))]

    def chose_well(self, attempt: Attempt) -> bool:
        if not self.expected_tools:
            return not attempt.tools
        return any(tool in self.expected_tools for tool in attempt.tools)


@dataclass(frozen=True)
class Server:
    """An OpenAI-compatible endpoint, and the model to ask there."""

    base_url: str
    api_key: str = field(repr=False)
    model: str


Contender = Callable[[Case], Awaitable[Attempt]]

# The same for every contender, so that a model that rambles costs a bounded time.
OUTPUT_TOKENS = 768
MODEL_CALLS = 7
WAIT_SECONDS = 1800
