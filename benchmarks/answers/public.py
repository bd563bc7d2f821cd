"""Public problems, read from files that the operator supplies."""

import json
import random
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from benchmarks.answers.case import Case
from benchmarks.answers.rules import ends_in_date, ends_in_number


def read_problems(path: Path, count: int, skip: int = 0) -> Sequence[Case]:
    """`count` rows of a fixed shuffle, after its first `skip`. The file's shape says which set it is."""
    text = path.read_text(encoding="utf-8")
    cases = _word_problems(text) if path.suffix == ".jsonl" else _date_problems(text)
    random.Random(0).shuffle(cases)
    return cases[skip : skip + count]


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
