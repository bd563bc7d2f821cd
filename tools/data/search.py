"""Finds the rows closest to a few words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from struct import Struct
from typing import Literal

from bot.common.threads import checkpoint
from tools.data.words import stem, telling, words
from tools.files.contents import Table
from tools.files.markdown import as_text

_POSTING = Struct("I")
_LENGTHS = 16  # a posting is row * _LENGTHS + how many words its cell has
_PREPOSITIONS = ("with", "in", "for", "from", "on", "at", "by")
_MOST_WORDS = 24
_NEAR = 0.8  # what a misspelt or shortened word counts for
_BYTES_PER_WORD = 180


@dataclass(frozen=True)
class Match:
    table: Table
    positions: list[int]  # best first
    # exact: every word is there. close: the thing itself is, such as "desk" for "mahogany desk".
    quality: Literal["exact", "close", "poor"]
    missing: list[str]  # words of the query that the best row lacks
    score: tuple[float, float, bool]


class Index:
    def __init__(self, table: Table) -> None:
        self._table = table
        labels = [table.label, *(column.label for column in table.columns)]
        self._headings = {stem(word) for label in labels for word in words(label)}
        # Packed into bytes, which the garbage collector need not walk while the event loop waits.
        self._postings: dict[str, bytearray] = defaultdict(bytearray)
        stems = lru_cache(20_000)(lambda value: tuple({stem(word) for word in words(value)}))
        for position, row in enumerate(table.rows()):
            checkpoint()
            for cell, column in zip(row, table.columns, strict=True):
                if cell is not None:
                    found = stems(as_text(cell, column))
                    posting = _POSTING.pack(position * _LENGTHS + min(len(found), _LENGTHS - 1))
                    for word in found:
                        self._postings[word] += posting
        self._alphabetic = [word for word in self._postings if word.isalpha()]
        self.size = sum(_BYTES_PER_WORD + len(postings) for postings in self._postings.values())

    def find(self, query: str) -> Match | None:
        every = self._join_compounds(words(query)[:_MOST_WORDS])
        # "price of a desk" names a column, which no row need repeat.
        wanted = [w for w in telling(every) if stem(w) in self._postings or stem(w) not in self._headings]
        hits: dict[str, dict[int, float]] = {}
        coverage: dict[int, float] = defaultdict(float)  # how much of the query a row has
        fullness: dict[int, float] = defaultdict(float)  # how much of its cells the query has
        for word in dict.fromkeys([*wanted, *every]):
            checkpoint()
            hits[word], shares = self._rows_with(stem(word), loosely=word in wanted)
            for position, share in shares.items():
                fullness[position] += share
                if word in wanted:
                    coverage[position] += hits[word][position]
        if not coverage:
            return None

        # The last word before a preposition names the thing: a "desk lamp with a shade" is a lamp.
        phrase = [word for word in takewhile(lambda word: word not in _PREPOSITIONS, every) if word in wanted]
        head = hits[(phrase or wanted)[-1]]

        def score(position: int) -> tuple[float, float, bool]:
            return round(coverage[position], 3), round(fullness[position], 3), position in head

        most = max(coverage.values())
        scores = {position: score(position) for position, found in coverage.items() if found > most - 0.001}
        ranked = sorted(sorted(scores), key=scores.__getitem__, reverse=True)
        best = ranked[0]
        missing = [word for word in wanted if best not in hits[word]]
        if not missing:
            exact = most == len(wanted)
            return Match(self._table, ranked, "exact" if exact else "close", [], scores[best])
        tied = [position for position in ranked if scores[position] == scores[best]]
        close = best in head and fullness[best] > 0.99
        return Match(self._table, tied, "close" if close else "poor", missing, scores[best])

    def _join_compounds(self, query: list[str]) -> list[str]:
        """Takes "book shelf" for "bookshelf", where only that is in the table."""
        joined = query[:1]
        for word in query[1:]:
            apart = stem(joined[-1]) in self._postings and stem(word) in self._postings
            if (
                not apart
                and min(len(joined[-1]), len(word)) > 2
                and stem(joined[-1] + word) in self._postings
            ):
                joined[-1] += word
            else:
                joined.append(word)
        return joined

    def _rows_with(self, word: str, *, loosely: bool) -> tuple[dict[int, float], dict[int, float]]:
        """By row: how like the word its nearest is, and what share of its cell that is."""
        likeness: dict[int, float] = {}
        shares: dict[int, float] = {}
        known = word in self._postings
        for spelling in [word] if known else self._near(word) if loosely else ():
            for (posting,) in _POSTING.iter_unpack(self._postings[spelling]):
                position, length = divmod(posting, _LENGTHS)
                likeness[position] = 1 if known else _NEAR
                shares[position] = max(shares.get(position, 0), 1 / length)
        return likeness, shares

    def _near(self, word: str) -> Iterator[str]:
        if len(word) < 3 or not word.isalpha():  # a code that is one digit off is another code
            return
        yield from (other for other in self._alphabetic if other.startswith(word))
        if len(word) > 3:
            from rapidfuzz import process
            from rapidfuzz.distance import OSA

            slips = 1 if len(word) < 8 else 2
            near = process.extract(word, self._alphabetic, scorer=OSA.distance, score_cutoff=slips, limit=20)
            yield from (other for other, edits, _ in near if edits == near[0][1] and other[0] == word[0])
