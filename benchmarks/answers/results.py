"""Runs cases, and keeps each attempt in a file as it ends, so that a run can be read early or resumed."""

import asyncio
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from benchmarks.answers.case import Attempt, Case, Contender


class Result(BaseModel):
    question: str
    seconds: float
    attempt: Attempt


def _path(folder: Path, case: Case) -> Path:
    return folder / case.suite / f"{case.name}.json"


def load(folder: Path, case: Case) -> Result | None:
    path = _path(folder, case)
    result = Result.model_validate_json(path.read_bytes()) if path.exists() else None
    return result if result and result.question == case.question else None


def _save(folder: Path, case: Case, result: Result) -> None:
    path = _path(folder, case)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(result.model_dump_json(indent=1), encoding="utf-8")
    draft.replace(path)


async def run(contender: Contender, cases: Sequence[Case], folder: Path, parallel: int) -> None:
    """A case that ends in an exception is left unrecorded, and the next run tries it again."""
    waiting = (case for case in cases if not load(folder, case))

    async def work() -> None:
        for case in waiting:
            began = time.monotonic()
            try:
                attempt = await contender(case)
            except Exception as error:
                print(f"{folder.name} {case.id}: not run: {error!r}", file=sys.stderr)
                continue
            result = Result(question=case.question, seconds=time.monotonic() - began, attempt=attempt)
            _save(folder, case, result)
            verdict = "; ".join(case.problems(attempt)) or "right"
            print(
                f"{folder.name} {case.id}: {verdict} {attempt.tools} {result.seconds:.0f} s", file=sys.stderr
            )

    await asyncio.gather(*(work() for _ in range(parallel)))
