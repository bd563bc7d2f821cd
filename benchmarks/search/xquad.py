"""How often a search of XQuAD's articles returns a question's answer."""

import json
import random
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.cost.figures import Figure, scaled
from benchmarks.search.session import add_documents, channel, empty_redis, replica, search

_TARGET = 0.95
_CHARACTERS = 6_000


class Question(NamedTuple):
    id: str
    text: str
    answers: list[str]


def read(path: Path) -> tuple[dict[str, str], list[Question]]:
    """The articles as text files, and the questions in a fixed shuffle. No name gives a title away."""
    articles, questions = {}, []
    for number, article in enumerate(json.loads(path.read_bytes())["data"]):
        name = f"article{number}.txt"
        articles[name] = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        questions += [
            Question(asked["id"], asked["question"], [answer["text"] for answer in asked["answers"]])
            for paragraph in article["paragraphs"]
            for asked in paragraph["qas"]
        ]
    random.Random(0).shuffle(questions)
    return articles, questions


async def measure(path: Path, size: float = 1) -> AsyncIterator[Figure]:
    with empty_redis() as url:
        async with replica(url) as core:
            for file in sorted(path.glob("xquad*.json")) if path.is_dir() else [path]:
                articles, questions = read(file)
                questions = questions[: scaled(len(questions), size)]
                where = channel(file.stem)
                await add_documents(core, where, articles)
                found = []
                for asked in questions:
                    text = _spaced((await search(core, where, asked.text))[:_CHARACTERS])
                    found.append(any(_spaced(answer) in text for answer in asked.answers))
                name = f"{file.stem}: answer in {_CHARACTERS:,} characters, of {len(found)} questions"
                yield Figure(name, f"{mean(found):.3f}", f"≥ {_TARGET}", mean(found) >= _TARGET)


def _spaced(text: str) -> str:
    return " ".join(text.split())
