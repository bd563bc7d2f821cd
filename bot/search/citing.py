"""Works out which of the passages that a model was shown its answer rests on."""

import re
from collections.abc import Sequence

from bot.search.documents import Excerpt
from bot.search.terms import Word, language_of, query_words, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？；]")
_MOST_SENTENCES = 40
_SUPPORT = 0.5  # of a sentence's words, by weight, that its passage holds
_NEARLY_AS_GOOD = 0.85
_ECHO_WEIGHT = 0.3  # every passage was found by the question's words, so they tell little
_FIGURE_WEIGHT = 2


def cited(answer: str, question: str, shown: Sequence[Excerpt], *, at_least_one: bool) -> list[Excerpt]:
    """For each sentence, the passage that holds most of it. Of equals, the earlier one in `shown`."""
    texts = {excerpt: excerpt.text for excerpt in shown}
    languages = {language_of(text) for text in (answer, *texts.values())}
    held = {excerpt: set(terms(text, language_of(text))) for excerpt, text in texts.items()}
    asked = frozenset[str]().union(*query_words(question, languages))

    def weight(word: Word) -> float:
        return _ECHO_WEIGHT if word & asked else _FIGURE_WEIGHT if min(word).isdigit() else 1

    def support(text: str) -> dict[Excerpt, float]:
        weights = {word: weight(word) for word in query_words(text, languages)}
        total = max(sum(weights.values()), 1)
        return {each: sum(w for word, w in weights.items() if word & held[each]) / total for each in held}

    chosen: list[Excerpt] = []
    for sentence in _SENTENCE_END.split(answer)[:_MOST_SENTENCES] if shown else ():
        shares = support(sentence)
        best = max(shares, key=shares.__getitem__)
        if shares[best] >= _SUPPORT and all(shares[each] < shares[best] * _NEARLY_AS_GOOD for each in chosen):
            chosen.append(best)
    if shown and at_least_one and not chosen:  # "Yes.", or an answer in other words
        shares = support(answer)
        chosen.append(max(shares, key=shares.__getitem__))
    return chosen
