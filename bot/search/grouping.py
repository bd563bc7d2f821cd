"""Groups questions that ask much the same, by the words that they share."""

from collections.abc import Sequence

from bot.search.asking import wordings
from bot.search.questions import topic

_ALIKE = 0.5  # of the words in either question, the share that is in both


def group_alike(questions: Sequence[str]) -> list[list[int]]:
    """Lists of positions. A question is compared with each group's first, so that groups do not drift."""
    groups: dict[frozenset[str], list[int]] = {}
    for position, question in enumerate(questions):
        words = _words(question)
        closest = max(groups, key=lambda first: _likeness(words, first), default=words)
        groups.setdefault(closest if _likeness(words, closest) >= _ALIKE else words, []).append(position)
    return list(groups.values())


def _words(question: str) -> frozenset[str]:
    whole, *parts = wordings(question)
    return frozenset(map(min, topic(parts[0] if parts else whole))) or frozenset([question])


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other)
