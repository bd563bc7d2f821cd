"""Judges a run by what people would see in the threads. It reads nothing from the bot or from Redis."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from benchmarks.chaos.schedules import Request
from benchmarks.chaos.traffic import Question, Thread
from bot.messages import Conversation, Incoming, Person
from tests.fakes.platform import BotMessage

_UNKNOWN = "⚠️ It is unknown whether `book` took effect. Check before you ask again."


@dataclass
class Tally:
    """Each message is counted as one of the first five."""

    answered: int = 0
    apologies: int = 0  # given up after repeated crashes
    failure_notices: int = 0
    garbled: int = 0  # its reply has words missing, left over, or from elsewhere
    lost: int = 0
    doubled: int = 0
    out_of_order: int = 0
    stale_placeholders: int = 0
    side_effects: int = 0
    side_effects_repeated: int = 0
    side_effects_reported_unknown: int = 0
    schedules_run: int = 0
    schedules_lost: int = 0
    schedules_doubled: int = 0
    faults: list[str] = field(default_factory=list, compare=False)  # where to look in the logs

    @property
    def promise_kept(self) -> bool:
        schedules = self.schedules_lost or self.schedules_doubled
        return not (self._broken or self.stale_placeholders or self.side_effects_repeated or schedules)

    @property
    def _broken(self) -> int:
        return self.lost + self.doubled + self.out_of_order + self.garbled

    def add_thread(self, thread: Thread) -> None:
        first = thread.questions[0].sent
        replies = self._replies(thread.platform.replies(first) if first else [])
        latest = -1
        for question in thread.questions:
            ref = reference(thread.platform.name, question)
            places = [n for n, (button, _) in enumerate(replies) if ref and button.endswith(ref)]
            before = self._broken
            if places:
                self.doubled += len(places) > 1
                self.out_of_order += places[0] < latest
                latest = max(latest, places[0])
                self._judge(question, replies[places[0]][1])
            else:
                self.lost += 1
            if self._broken > before:
                self.faults.append(f"{thread.platform.name} {question.tag} {ref}")

    def add_schedule(self, request: Request) -> None:
        counts = (request.confirmations, request.runs)
        self.schedules_run += counts == (1, 1)
        self.schedules_lost += min(counts) == 0
        self.schedules_doubled += max(counts) > 1
        if counts != (1, 1):
            self.faults.append(f"{request.platform.name} schedule s{request.number}")

    def add_side_effects(self, tags: Iterable[str]) -> None:
        runs = Counter(tags)
        self.side_effects += len(runs)
        self.side_effects_repeated += runs.total() - len(runs)

    def _replies(self, messages: Sequence[BotMessage]) -> list[tuple[str, str]]:
        """Each reply's Steps button, which is on its last page and names its question, and its text."""
        replies, pages = [], []
        for message in messages:
            if "Stop" in message.buttons:
                self.stale_placeholders += 1
                continue
            pages.append(message.text)
            if "Steps" in message.buttons:
                replies.append((message.buttons["Steps"], " ".join(pages)))
                pages = []
        self.stale_placeholders += len(pages)
        return replies

    def _judge(self, question: Question, text: str) -> None:
        self.side_effects_reported_unknown += _UNKNOWN in text
        if text.replace(_UNKNOWN, "").split() == question.answer.split():
            self.answered += 1
        elif text.startswith("Sorry, I was interrupted"):
            self.apologies += 1
        elif "(Reference " in text and question.tag not in text:
            self.failure_notices += 1
        else:
            self.garbled += 1


def reference(platform: str, question: Question) -> str | None:
    if (sent := question.sent) is None:
        return None
    where = Conversation(platform=platform, workspace=sent.workspace_id, channel=sent.channel_id)
    return Incoming(id=sent.id, conversation=where, author=Person(id=""), text="").ref
