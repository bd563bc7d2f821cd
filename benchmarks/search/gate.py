"""How many questions pass a help channel's gate, when its documents hold half of XQuAD's articles.

Each half is loaded in turn, so every question is asked once where it is covered and once where it is not.
"""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import mean

from benchmarks.cost.figures import Figure, at_most, scaled
from benchmarks.search.session import add_documents, channel, empty_redis, replica
from bot.core import Core
from bot.turn.listening import judge

_LEAST_COVERED, _MOST_UNCOVERED = 90, 8  # percent


async def measure(path: Path, size: float = 1) -> AsyncIterator[Figure]:
    with empty_redis() as url:
        async with replica(url) as core:
            for file in sorted(path.glob("xquad*.json")) if path.is_dir() else [path]:
                async for figure in _measure_file(core, file, size):
                    yield figure


async def _measure_file(core: Core, file: Path, size: float) -> AsyncIterator[Figure]:
    articles = [article["paragraphs"] for article in json.loads(file.read_bytes())["data"]]
    covered, uncovered, unmarked = [], [], []
    for half in (0, 1):
        where = channel(f"{file.stem}-{half}")
        texts = {
            f"article{number}.txt": "\n\n".join(paragraph["context"] for paragraph in paragraphs)
            for number, paragraphs in enumerate(articles[half::2])
        }
        await add_documents(core, where, texts)
        rules = await core.services.rules(where)
        for number, paragraphs in enumerate(articles):
            questions = [asked["question"] for paragraph in paragraphs for asked in paragraph["qas"]]
            for question in questions[: scaled(len(questions), size)]:
                passed = await judge(core.services, rules, question) == "covered"
                if number % 2 == half:
                    covered.append(passed)
                    unmarked.append(await judge(core.services, rules, question.rstrip("?？ ")) == "covered")
                else:
                    uncovered.append(passed)
    share, name = 100 * mean(covered), f"{file.stem}, {len(covered)} questions: passed if"
    yield Figure(f"{name} covered", f"{share:.1f}%", f"≥ {_LEAST_COVERED}%", share >= _LEAST_COVERED)
    yield at_most(f"{name} not covered", 100 * mean(uncovered), _MOST_UNCOVERED, "%")
    yield Figure(f"{name} covered, with no question mark", f"{100 * mean(unmarked):.1f}%")
