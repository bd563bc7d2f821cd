"""The files that a turn's tools returned. They wait in its saved state until they are delivered."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.agent.state import Answer, Step
from bot.common.limits import SENT_BYTES, SENT_FILES
from bot.common.redaction import clean, redact_bytes
from bot.common.wording import megabytes, one_line
from bot.messages import File

_NAME_CHARACTERS = 100
_DESCRIPTION_CHARACTERS = 900


def keep_files(step: Step, given: Sequence[File], steps: Collection[Step]) -> list[str]:
    """Gives `step` the files that are new and fit. Returns a notice for each that does not fit."""
    notices = []
    for file in map(_safe, given):
        wanted = _wanted(steps)
        if file in wanted:  # an agent or a chain passes its files on, and a model may repeat a call
            continue
        if not file.overflow and len(wanted) >= SENT_FILES:
            reason = f"an answer can bring at most {SENT_FILES} files"
        elif _size([*wanted, file]) > SENT_BYTES:
            reason = f"it is {megabytes(len(file.content))}, and an answer's files can be "
            reason += f"{megabytes(SENT_BYTES)} together"
        else:
            _make_room(steps, len(file.content))
            step.files += (file,)
            continue
        notices.append(f"`{file.name.replace('`', '')}` was not sent: {reason}.")
    return notices


def files_to_send(answer: Answer, steps: Collection[Step]) -> tuple[File, ...]:
    """All that were made on purpose, and the overflow of the answer, or else of the last step with any."""
    overflows = (_overflow(holder.files) for holder in (answer, *reversed(list(steps))))
    return (*_wanted(steps), *next(filter(None, overflows), ()))


def _safe(file: File) -> File:
    name = "".join(filter(str.isprintable, clean(file.name))).replace("\\", "/").rpartition("/")[2]
    return replace(
        file,
        name=name[-_NAME_CHARACTERS:].strip(". ") or "file",
        content=redact_bytes(file.content),
        description=one_line(clean(file.description), _DESCRIPTION_CHARACTERS),
    )


def _make_room(steps: Collection[Step], size: int) -> None:
    """Drops the oldest overflow, which is the least likely to be sent."""
    for step in steps:
        if size + sum(_size(each.files) for each in steps) <= SENT_BYTES:
            return
        step.files = tuple(file for file in step.files if not file.overflow)


def _wanted(steps: Collection[Step]) -> list[File]:
    return [file for step in steps for file in step.files if not file.overflow]


def _overflow(files: Sequence[File]) -> list[File]:
    return [file for file in files if file.overflow]


def _size(files: Sequence[File]) -> int:
    return sum(len(file.content) for file in files)
