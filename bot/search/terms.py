"""Turns text into the terms that it is found by: stems, and character pairs for scripts without spaces."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

Word = frozenset[str]  # the terms that one word of a query may have been indexed as

_LANGUAGES = (  # those with a stemmer and stop words. The earlier wins a tie
    *("english", "german", "french", "spanish", "portuguese", "italian", "dutch"),
    *("russian", "swedish", "danish", "norwegian", "finnish", "hungarian"),
)
_HAN = re.compile("[\u3400-\u9fff]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD = re.compile(r"[^\W_]+")
_HYPHENATED = re.compile(r"\b([^\W\d_]++)-([^\W\d_]++)\b")
_SAMPLE_CHARACTERS = 300
_SHORT_WORD = 5  # letters. Most stop words have no more, and asking about every word is slow
_PART = 5  # letters: the least that two words must share to be related
_LONGEST_WORD = 80  # bytes
_QUERY_CHARACTERS = 2000
_QUERY_WORDS = 64
_EXCERPT_SCAN = 20_000

# tantivy's English list lacks the words that questions are made of, and it has none for Chinese.
_ENGLISH = frozenset(
    _WORD.findall(
        """a about after again all also am an and any are as at be been before but by can could d did do does
        for from get had has have he her here him his how i if in into is it its just know ll m many me more
        much my no not now of on or our out please re s said say she should so some t tell than that the
        their them then there these they this to up us ve was we were what when where which who whom whose
        why will with would you your"""
    )
)
_GERMAN_QUESTION = frozenset(
    _WORD.findall(
        """beim darf dürfen gibt heißt konnte konnten lauten lautet mir müssen musste mussten sollen sollten
        viele wann warum wem wen wer weshalb wessen wieso wodurch wofür woher wohin wollten womit woran worauf
        woraus worden worin worüber worum wovon wozu wurde wurden"""
    )
)
_CHINESE_QUESTION = re.compile("请问|为什么|什么|怎么|怎样|如何|多少|哪[个些里儿一]?|[谁吗呢]")


def language_of(text: str) -> str:
    """The language whose stop words the text uses most. English if it has too few to tell."""
    words = set(_WORD.findall(text[:_SAMPLE_CHARACTERS].lower()))
    # Another language needs a lead of two, since "door", "hat" and "come" are stop words somewhere.
    votes = Counter(english=1)
    for word in words:
        for language in _stop_word_in(word) if len(word) <= _SHORT_WORD else ():
            votes[language] += 1 if word.isascii() else 2
    return max(_LANGUAGES, key=votes.__getitem__)


def terms(text: str, language: str) -> list[str]:
    spaced, characters = _split(text)
    joined = " ".join(map("".join, _halves(spaced)))  # so that "email" finds "e-mail"
    return _stemmer(language).analyze(f"{spaced} {joined}") + characters


def query_words(query: str, languages: Collection[str]) -> list[Word]:
    """A query is too short to tell its language by, so each word is stemmed in all that the texts use."""
    query = query[:_QUERY_CHARACTERS]
    spaced, characters = _split(_CHINESE_QUESTION.sub(" ", query))
    asked = dict.fromkeys(_WORD.findall(spaced.lower()))
    votes = Counter(language for word in asked for language in _stop_word_in(word) if language in languages)
    votes["english"] += 1  # as in `language_of`
    stop_language = max(_LANGUAGES, key=votes.__getitem__)
    # Either half of "long-term" is also held by "longterm", which a PDF's line break may have made of it.
    joined = {half: "".join(halves) for halves in _halves(spaced.lower()) for half in halves}
    words = [
        _stems(f"{word} {joined.get(word, '')}", languages)
        for word in asked
        if stop_language not in _stop_word_in(word)
    ]
    words += [frozenset([term]) for term in characters]
    return list(dict.fromkeys(filter(None, words)))[:_QUERY_WORDS]


def share_held(word: Word, held: Collection[str], language: str) -> float:
    """From 0 to 1. Outside English, compounds and inflections match in part: Urlaubsantrag holds Urlaub."""
    if not word.isdisjoint(held):
        return 1
    if language == "english":
        return 0
    stem, text = min(sorted(word), key=len), " ".join(held)
    starts = [at for at in range(len(stem) - _PART + 1) if stem[at : at + _PART] in text]
    return len({at + offset for at in starts for offset in range(_PART)}) / len(stem)


def holds_all(text: str, query: str) -> bool:
    language = language_of(text)
    words, held = query_words(query, [language]), set(terms(text, language))
    return bool(words) and all(word & held for word in words)


def excerpt(text: str, query: str, length: int) -> str:
    """The stretch of the text that shares most words with the query."""
    if len(text) <= length:
        return text
    language = language_of(text)
    wanted = frozenset[str]().union(*query_words(query, [language]))

    def shared(start: int) -> int:
        # Judged without its last quarter, so that what follows the matching words comes along.
        return len(wanted.intersection(terms(text[start : start + length * 3 // 4], language)))

    best = max(range(0, min(len(text), _EXCERPT_SCAN), length // 2), key=shared)
    best = min(best, len(text) - length)
    return f"{'…' if best else ''}{text[best : best + length]}{'…' if best + length < len(text) else ''}"


def _halves(text: str) -> list[tuple[str, str]]:
    """Of each hyphenated word. The pattern is too slow to run over the whole text."""
    return [halves for word in text.split() if "-" in word for halves in _HYPHENATED.findall(word)]


def _stems(text: str, languages: Collection[str]) -> Word:
    return frozenset(stem for language in languages for stem in _stemmer(language).analyze(text))


def _split(text: str) -> tuple[str, list[str]]:
    """The text in scripts with spaces, and the terms of the rest."""
    if text.isascii():
        return text, []
    text = unicodedata.normalize("NFKC", text).replace("\N{SOFT HYPHEN}", "").replace("\N{HYPHEN}", "-")
    found: list[str] = []
    for run in _UNSPACED.findall(text):
        found += [first + second for first, second in pairwise(run)]
        found += _HAN.findall(run) if len(run) > 1 else [run]  # one Han character can be a word
    return _UNSPACED.sub(" ", text) if found else text, found


@lru_cache(maxsize=20_000)
def _stop_word_in(word: str) -> tuple[str, ...]:
    languages = [language for language in _LANGUAGES[1:] if not _stop_filter(language).analyze(word)]
    return (*["english"] * (word in _ENGLISH), *["german"] * (word in _GERMAN_QUESTION), *languages)


@cache
def _stop_filter(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(language)).build()


@cache
def _stemmer(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(_LONGEST_WORD))
    for step in (Filter.lowercase(), Filter.stemmer(language), Filter.ascii_fold()):
        builder = builder.filter(step)
    return builder.build()
