"""The table of scores. Saved answers are scored afresh, so a corrected rule needs no new run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.answers.case import Case
from benchmarks.answers.results import Result, load

_COLUMNS = (
    "Suite",
    "Contender",
    "Right",
    "Not run",
    "Expected tool",
    "Model calls",
    "Tokens in",
    "Tokens out",
    "Seconds",
)


def report(folder: Path, plan: dict[str, list[Case]]) -> str:
    """`plan` holds each contender's cases. Calls, tokens and seconds are means for one case."""
    rows, failures = [_COLUMNS, ("---",) * len(_COLUMNS)], []
    for suite in dict.fromkeys(case.suite for cases in plan.values() for case in cases):
        for contender, cases in plan.items():
            wanted = [case for case in cases if case.suite == suite]
            done = [(case, result) for case in wanted if (result := load(folder / contender, case))]
            if wanted:
                rows.append((suite, contender, *_figures(done, len(wanted))))
            for case, result in done:
                if problems := case.problems(result.attempt):
                    failures.append(f"- {contender}/{case.id}: {'; '.join(problems)}")
    return "\n".join([*failures, "", *(f"| {' | '.join(row)} |" for row in rows)]).strip()


def _figures(done: Sequence[tuple[Case, Result]], wanted: int) -> Iterator[str]:
    yield f"{sum(not case.problems(result.attempt) for case, result in done)}/{len(done)}"
    yield str(wanted - len(done))
    yield f"{sum(case.chose_well(result.attempt) for case, result in done)}/{len(done)}"
    turns = [(*result.attempt.earlier, result.attempt) for _, result in done] or [()]
    yield f"{mean(sum(turn.model_calls for turn in case) for case in turns):.1f}"
    yield f"{mean(sum(turn.input_tokens for turn in case) for case in turns):.0f}"
    yield f"{mean(sum(turn.output_tokens for turn in case) for case in turns):.0f}"
    yield f"{mean([result.seconds for _, result in done] or [0]):.0f}"
