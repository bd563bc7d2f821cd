"""Public problems, read from files that the operator supplies."""

import json
import random
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from benchmarks.answers.case import Case, Rule
from benchmarks.answers.rules import ends_in_date, ends_in_number
from benchmarks.search import xquad


def read_problems(path: Path, count: int, skip: int = 0) -> Sequence[Case]:
    """`count` rows of a fixed shuffle, after its first `skip`. The file's shape says which set it is."""
    text = path.read_text(encoding="utf-8")
    cases = _word_problems(text) if path.suffix == ".jsonl" else _date_problems(text)
    random.Random(0).shuffle(cases)
    return cases[skip : skip + count]


def read_xquad(path: Path, count: int, skip: int = 0) -> Sequence[Case]:
    """Each question twice: in a channel that has all the articles, and in one that has none."""
    articles, questions = xquad.read(path)
    return [
        Case(suite, asked.id, asked.text, [_holds(asked.answers)], documents=documents)
        for suite, documents in (("xquad-documents", articles), ("xquad-no-documents", {}))
        for asked in questions[skip : skip + count]
    ]


def _holds(answers: Sequence[str]) -> Rule:
    """Whether the words of a labelled answer stand together in the reply, articles and punctuation aside."""

    def plain(text: str) -> str:
        words = re.findall(
            r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold())
        )
        return f" {' '.join(word for word in words if word not in ('a', 'an', 'the'))} "

    return lambda attempt: (
        "" if any(plain(each) in plain(attempt.answer) for each in answers) else f"lacks {answers[0]!r}"
    )


def _word_problems(text: str) -> list[Case]:
    cases = []
    for number, row in enumerate(json.loads(line) for line in text.split("\n") if line.strip()):
        if "target" in row:
            suite, question, target = "gsm-hard", row["input"], row["target"]
        else:
            suite, question = "gsm8k", row["question"]
            target = row["answer"].rpartition("####")[2].replace(",", "")
        rules = [ends_in_number(float(target))]
        cases.append(Case(suite, str(number), question, rules, ("python", "calculator")))
    return cases


def _date_problems(text: str) -> list[Case]:
    cases = []
    for number, row in enumerate(json.loads(text)["examples"]):
        target = max(row["target_scores"], key=row["target_scores"].get)
        rules = [ends_in_date(datetime.strptime(target, "%m/%d/%Y").date(), row["input"])]
        cases.append(Case("dates", str(number), row["input"], rules, ("date", "python")))
    return cases
