"""What is asked, when, and what the model replies. The seed decides all of it."""

import asyncio
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tests.fakes.model import Call, Cut, HttpError, Say, StreamError, tool_names, tool_results
from tests.fakes.model_rules import entries, text_of
from tests.fakes.platform import FakePlatform, Sent

TAG = re.compile(r"t\d+q\d+")

_THREADS_PER_CHANNEL = 5
_SIDE_EFFECT_SHARE = 0.2
_LONG_SHARE = 0.05
_LONG_ANSWER_LINES = 250  # several pages on either platform
_CHUNKS, _CHUNK_SECONDS = 5, 0.2


@dataclass
class Question:
    tag: str
    at: float  # seconds into the run
    books: bool
    long: bool
    sent: Sent | None = None

    @property
    def answer(self) -> str:
        lines = range(_LONG_ANSWER_LINES if self.long else 1)
        return "\n".join(f"Line {n} of the answer to {self.tag}, with nothing more to add." for n in lines)


@dataclass
class Thread:
    platform: FakePlatform
    channel: str
    questions: list[Question] = field(default_factory=list)

    async def send(self, began: float) -> None:
        """Waits for no answer, so questions queue up behind one another."""
        for question in self.questions:
            await asyncio.sleep(began + question.at - asyncio.get_running_loop().time())
            question.sent = await self.platform.say(
                f"Question {question.tag}", channel=self.channel, thread=self.questions[0].sent, deliveries=2
            )


def plan_threads(
    platforms: list[FakePlatform], messages: int, threads: int, seconds: float, seed: int
) -> list[Thread]:
    dice = random.Random(f"traffic {seed}")
    planned = []
    for number in range(threads):
        place, platform = divmod(number, len(platforms))
        thread = Thread(platforms[platform], f"channel-{place // _THREADS_PER_CHANNEL}")
        times = sorted(dice.uniform(0, seconds) for _ in range(number, messages, threads))
        for n, at in enumerate(times):
            books, long = dice.random() < _SIDE_EFFECT_SHARE, dice.random() < _LONG_SHARE
            thread.questions.append(Question(f"t{number}q{n}", at, books, long))
        planned.append(thread)
    return planned


class FlakyModel:
    """The stand-in model's `respond`. A question's nth call fails or not, whenever it is made."""

    def __init__(self, threads: list[Thread], failure_share: float, seed: int) -> None:
        self.calls: Counter[str] = Counter()
        self.failures = 0
        self._questions = {question.tag: question for thread in threads for question in thread.questions}
        self._failure_share = failure_share
        self._seed = seed

    def __call__(self, request: dict[str, Any]) -> object:
        if not tool_names(request):
            return "A summary of the channel."
        asked = [text_of(entry) for entry in entries(request) if entry.get("role") == "user"][-1]
        question = self._questions[TAG.findall(asked)[-1]]
        self.calls[question.tag] += 1
        dice = random.Random(f"model {self._seed} {question.tag} {self.calls[question.tag]}")
        if dice.random() < self._failure_share:
            self.failures += 1
            start = question.answer[:20]
            faults = (HttpError(429, retry_after=1), HttpError(503), Cut(start, True), StreamError(start))
            return dice.choice(faults)
        if question.books and not tool_results(request):
            return Call("book", tag=question.tag)
        return Say(question.answer, chunks=_CHUNKS, delay=_CHUNK_SECONDS)
