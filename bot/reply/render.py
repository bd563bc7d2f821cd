"""What a reply looks like at each stage, and how that is laid out in pages. Nothing here does any I/O."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bot.agent.context import Approval
from bot.agent.state import Step, TurnState
from bot.common.limits import ANSWER_CHARACTERS
from bot.common.redaction import redact
from bot.common.wording import duration, megabytes, one_line
from bot.messages import File, Outcome, Person, Source, StepStatus, walk
from bot.platform import MENTION_ROOM, Button, Page, Style
from bot.reply.markdown import code_block, escape_markdown
from bot.reply.silence import spoken_so_far
from bot.reply.split import split_markdown

STATUS_WORDS: dict[StepStatus, str] = {
    "running": "running",
    "waiting": "waiting for approval",
    "done": "",
    "empty": "no results",
    "failed": "failed",
    "denied": "not approved",
    "unknown": "outcome unknown",
}
_LIVE_STEPS = 3
_SOURCES = 8
_VOTES = (("👍", "up"), ("👎", "down"))


@dataclass(frozen=True)
class View:
    text: str
    note: str = ""  # plain text for the quiet line
    sources: Sequence[Source] = ()
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    notify: Person | None = None
    refusal: bool = False


@dataclass
class Draft:
    """The answer so far. The model writes into it, and the writer reads it at its own pace."""

    ref: str
    state: TurnState
    on_change: Callable[[], None]
    hidden: bool = False  # until the model has written words, since it may yet decline
    speaker: str = ""  # the label in front of the question
    _pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return spoken_so_far("".join(self._pieces), self.speaker)

    def add(self, text: str) -> None:
        self._pieces.append(text)
        self.hidden = self.hidden and not self.text
        self.show()

    def reset(self) -> None:
        self._pieces.clear()
        self.show()

    def show(self) -> None:
        if not self.hidden:
            self.on_change()

    def view(self) -> View:
        text = redact(self.text[:ANSWER_CHARACTERS]).strip()
        steps = [_live(step) for step in list(self.state.steps.values())[-_LIVE_STEPS:]]
        note = " · ".join([*steps, "Writing…" if text else "Working…"])
        return View(text, note, buttons=(Button("Stop", f"stop --ref {self.ref}", "danger"),))


def outcome_view(outcome: Outcome) -> View:
    ran = Counter((one_line(step.tool, 64), STATUS_WORDS[step.status]) for _, step in walk(outcome.steps))
    labels = [
        f"{tool}{f' ×{times}' if times > 1 else ''}{f' ({status})' if status else ''}"
        for (tool, status), times in ran.items()
    ]
    has_trace = outcome.status != "refused" or outcome.steps
    buttons: tuple[Button, ...] = (Button("Steps", f"steps --ref {outcome.ref}"),) if has_trace else ()
    if outcome.status == "answered":
        buttons += tuple(Button(label, f"vote {thumb} --ref {outcome.ref}") for label, thumb in _VOTES)
    buttons += cancel_buttons(outcome.schedules)
    note, sources = " · ".join(labels), outcome.sources[:_SOURCES]
    return View(outcome.answer, note, sources, buttons, outcome.files, refusal=not has_trace)


def cancel_buttons(ids: Sequence[str]) -> tuple[Button, ...]:
    """For schedules."""
    return tuple(Button(f"Cancel {id}" if len(ids) > 1 else "Cancel", f"schedule cancel {id}") for id in ids)


def approval_view(approval: Approval, asker: Person, seconds: float) -> View:
    buttons = (
        Button("Approve", f"approve {approval.id}", "primary"),
        Button("Deny", f"deny {approval.id}", "danger"),
    )
    note = f"{one_line(asker.label, 60)} or an admin can decide. Denied by itself after {duration(seconds)}."
    return View(approval_request(approval), note, buttons=buttons, notify=asker)


def approval_request(approval: Approval) -> str:
    arguments = code_block(exact_json(approval.arguments), "json")
    return f"May I run `{approval.tool}` with these arguments?\n{arguments}"


def exact_json(value: Any) -> str:
    """Readable JSON in which nothing can hide: characters that do not print are escaped."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text)


def unsent_file_notice(file: File, limit: int | None) -> str:
    notice, size = f"⚠️ I couldn't send {escape_markdown(file.name)} here", len(file.content)
    if limit and size > limit:
        return f"{notice}: it is {megabytes(size)}, and the limit is {megabytes(limit)}."
    return f"{notice}."


def paginate(view: View, style: Style, limit: int, *, final: bool) -> list[Page]:
    """The quiet line and the buttons go beneath the last page, or on their own where they do not fit."""
    limit -= MENTION_ROOM if view.notify else 0
    texts = split_markdown(style.prepare(view.text), limit, style.measure) if view.text.strip() else []
    footer = style.footer(view.note, view.sources) if view.note or view.sources else ""
    if not texts or (footer and style.measure(f"{texts[-1]}\n{footer}") > limit):
        texts.append("" if footer else "(empty)")
    pages = [Page(text, final=final, refusal=view.refusal) for text in texts]
    pages[0] = replace(pages[0], notify=view.notify)
    pages[-1] = replace(pages[-1], footer=footer, buttons=view.buttons)
    return pages


def _live(step: Step) -> str:
    first = one_line(str(next(iter(step.input.values()), "")), 50)
    call = f"{one_line(step.tool, 64)}: {first}" if first else one_line(step.tool, 64)
    return f"{call} ✓" if step.status == "done" else f"{call} ({STATUS_WORDS[step.status]})"
