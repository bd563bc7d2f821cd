"""Works out which of the texts that a model was shown its answer rests on."""

import re
from collections.abc import Sequence

from bot.search.documents import Excerpt
from bot.search.terms import Word, language_of, query_words, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？；]")
_YES_OR_NO = re.compile(r"\A\W*(?:yes|no|sure|ja|nein)\b\W*", re.IGNORECASE)
_MOST_SENTENCES = 40
_SUPPORT = 0.5  # of a sentence's words, by weight, that its passage holds
_NEARLY_AS_GOOD = 0.85
_ECHO_WEIGHT = 0.3  # every passage was found by the question's words, so they tell little
_FIGURE_WEIGHT = 2
_READ_CHARACTERS = 4000  # of a message


def cited(answer: str, question: str, shown: Sequence[Excerpt], *, at_least_one: bool) -> list[Excerpt]:
    """For each sentence, the passage that holds most of it. Of equals, the earlier one in `shown`."""
    if not shown:
        return []
    support = _Support(answer, question, [excerpt.text for excerpt in shown])
    chosen: list[int] = []
    for sentence in _SENTENCE_END.split(answer)[:_MOST_SENTENCES]:
        shares = support.shares(sentence)
        best = max(shares)
        if best >= _SUPPORT and all(shares[each] < best * _NEARLY_AS_GOOD for each in chosen):
            chosen.append(shares.index(best))
    if at_least_one and not chosen:  # "Yes.", or an answer in other words
        shares = support.shares(answer)
        chosen.append(shares.index(max(shares)))
    return [shown[each] for each in chosen]


def was_said(answer: str, question: str, messages: Sequence[str], shown: Sequence[Excerpt]) -> bool:
    """Whether one of the messages holds what the answer adds to the question, and better than any passage."""
    texts = [*(excerpt.text for excerpt in shown), *(message[:_READ_CHARACTERS] for message in messages)]
    lead = _SENTENCE_END.split(_YES_OR_NO.sub("", answer.strip()))[0]
    shares = _Support(answer, question, texts, echo_weight=0).shares(lead)
    best = max(shares, default=0)
    return best >= _SUPPORT and shares.index(best) >= len(shown)


class _Support:
    def __init__(
        self, answer: str, question: str, texts: Sequence[str], echo_weight: float = _ECHO_WEIGHT
    ) -> None:
        self._languages = {language_of(text) for text in (answer, *texts)}
        self._held = [set(terms(text, language_of(text))) for text in texts]
        self._asked = frozenset[str]().union(*query_words(question, self._languages))
        self._echo_weight = echo_weight

    def shares(self, sentence: str) -> list[float]:
        """How much of it each text holds, from 0 to 1."""
        weights = {word: self._weight(word) for word in query_words(sentence, self._languages)}
        total = max(sum(weights.values()), 1)
        return [sum(w for word, w in weights.items() if word & held) / total for held in self._held]

    def _weight(self, word: Word) -> float:
        return self._echo_weight if word & self._asked else _FIGURE_WEIGHT if min(word).isdigit() else 1
