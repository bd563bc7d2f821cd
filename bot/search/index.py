"""One audience's texts, ranked by BM25.

A tantivy commit starts threads and takes milliseconds. So new entries wait in a short list that is scanned,
and removed ones are filtered out, until there are enough for a commit. A small index never needs one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, KeysView, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import tantivy
from tantivy import Occur, Query

from bot.common.threads import in_thread
from bot.search.terms import Word, language_of, query_words, share_held, terms

Item = TypeVar("Item")

_INLINE_CHARACTERS = 10_000  # analysed on the event loop, in about a millisecond
_BATCH_CHARACTERS = 2_000_000  # analysed in one turn at a thread
_PENDING_CHARACTERS = 100_000
_PENDING_REMOVALS = 200
_COMMIT_CHARACTERS = 6_000_000  # in a long update. Fewer commits leave fewer segments to merge
_WRITER_BYTES = 30_000_000
_ENTRY_BYTES = 400
_TANTIVY_BYTES = 2_000_000
_K1, _B = 1.2, 0.75  # as in tantivy
_FUSION_RANK = 60
_FEW_ENTRIES = 50  # among fewer, a word that no entry holds would outweigh several that one does

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_unsigned_field("number", indexed=True, fast=True)
    .build()
)


class Entry(NamedTuple, Generic[Item]):
    id: str
    text: str  # what it is found by, which is not kept
    item: Item  # what a hit gives back
    item_bytes: int = 0
    analysis: str = ""  # `analysis_of(text)`, if the caller has kept it


@dataclass(frozen=True)
class Hit(Generic[Item]):
    id: str
    item: Item
    score: float


class _Held(NamedTuple):
    number: int
    length: int  # in terms
    size: int


class _Analysed(NamedTuple):
    length: int
    terms: str  # each with a space of its own on both sides, so that `str.count` finds it


class Index(Generic[Item]):
    """Get one from `IndexCache.open`, which lets one task at a time use it."""

    def __init__(self) -> None:
        self.version: str | None = None  # of the store, when it was last followed
        self._held: dict[str, _Held] = {}
        self._items: dict[int, tuple[str, Item]] = {}
        self._pending: dict[int, _Analysed] = {}
        self._removed: list[int] = []  # still in tantivy
        self._committed: tantivy.Index | None = None
        self._languages = {"english"}
        self._next_number = self._length = self._bytes = 0

    @property
    def ids(self) -> KeysView[str]:
        return self._held.keys()

    @property
    def size(self) -> int:
        """An estimate, in bytes."""
        return _ENTRY_BYTES + self._bytes + (_TANTIVY_BYTES if self._committed else 0)

    def item(self, entry_id: str) -> Item:
        return self._items[self._held[entry_id].number][1]

    async def update(self, added: Iterable[Entry[Item]] = (), removed: Iterable[str] = ()) -> None:
        """An entry replaces the one with its id."""
        gone, entries = list(removed), iter(added)
        if len(gone) > _PENDING_REMOVALS:
            await in_thread(self._remove, *gone)
        else:
            self._remove(*gone)
        more = self._add_some(entries, _INLINE_CHARACTERS)
        while more:
            more = await in_thread(self._add_some, entries, _BATCH_CHARACTERS)
            if self._pending_characters() > _COMMIT_CHARACTERS:
                await in_thread(self._commit)
        if self._pending_characters() > _PENDING_CHARACTERS or len(self._removed) > _PENDING_REMOVALS:
            await in_thread(self._commit)

    def search(self, query: str, limit: int) -> list[Hit[Item]]:
        """The best first, and of equals the last added."""
        weights = self._weights(query)
        scores = self._scan(weights) | self._search_committed(weights, limit)
        best = sorted(scores, key=lambda number: (scores[number], number), reverse=True)[:limit]
        return [Hit(*self._items[number], scores[number]) for number in best]

    def coverage(self, query: str, text: str) -> float:
        """The share of the query's words that a hit's text holds, weighted by IDF: from 0 to 1."""
        language = language_of(text)
        held, weights = set(terms(text, language)), self._weights(query, _FEW_ENTRIES)
        found = sum(weight * share_held(word, held, language) for word, weight in weights.items())
        return found / (sum(weights.values()) or 1)

    def _pending_characters(self) -> int:
        return sum(len(entry.terms) for entry in self._pending.values())

    def _add_some(self, entries: Iterator[Entry[Item]], characters: int) -> bool:
        """Whether it stopped before the end."""
        for entry in entries:
            self._add(entry)
            if (characters := characters - len(entry.text)) <= 0:
                return True
        return False

    def _add(self, entry: Entry[Item]) -> None:
        self._remove(entry.id)
        line = entry.analysis or analysis_of(entry.text)
        language, _, found = line.partition(" ")
        analysed = _Analysed(line.count(" "), f" {found.replace(' ', '  ')} ")
        number = self._next_number = self._next_number + 1
        held = _Held(number, analysed.length, _ENTRY_BYTES + entry.item_bytes + len(analysed.terms))
        self._held[entry.id] = held
        self._items[number] = (entry.id, entry.item)
        self._pending[number] = analysed
        self._languages.add(language)
        self._length += held.length
        self._bytes += held.size

    def _remove(self, *ids: str) -> None:
        for entry_id in ids:
            if held := self._held.pop(entry_id, None):
                del self._items[held.number]
                if not self._pending.pop(held.number, None):
                    self._removed.append(held.number)
                self._length -= held.length
                self._bytes -= held.size

    def _commit(self) -> None:
        index = self._committed or tantivy.Index(_SCHEMA)
        index.config_reader("manual")
        writer = index.writer(_WRITER_BYTES, num_threads=1)
        if self._removed:
            writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "number", self._removed))
        for number, analysed in self._pending.items():
            document = tantivy.Document(terms=analysed.terms)
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._committed, self._pending, self._removed = index, {}, []

    def _weights(self, query: str, least_total: int = 0) -> dict[Word, float]:
        searcher = self._committed.searcher() if self._committed else None

        def holders(term: str) -> int:
            spaced = f" {term} "
            pending = sum(spaced in entry.terms for entry in self._pending.values())
            return pending + (searcher.doc_freq("terms", term) if searcher else 0)

        words = query_words(query, self._languages)
        return {word: _idf(sum(map(holders, word)), max(len(self._held), least_total)) for word in words}

    def _scan(self, weights: dict[Word, float]) -> dict[int, float]:
        scores: defaultdict[int, float] = defaultdict(float)
        for word, weight in weights.items():
            counts: dict[int, int] = {}
            for spaced in (f" {term} " for term in word):
                counts |= {n: e.terms.count(spaced) for n, e in self._pending.items() if spaced in e.terms}
            for number, count in counts.items():
                relative_length = self._pending[number].length * len(self._held) / self._length
                scores[number] += weight * count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * relative_length))
        return dict(scores)

    def _search_committed(self, weights: dict[Word, float], limit: int) -> dict[int, float]:
        if not (self._committed and weights):
            return {}
        searcher = self._committed.searcher()

        def weighted(term: str, weight: float) -> Query:
            # tantivy's own IDF knows neither the pending entries nor the word's other stems.
            own = _idf(searcher.doc_freq("terms", term), searcher.num_docs)
            return Query.boost_query(Query.term_query(_SCHEMA, "terms", term, "freq"), weight / own)

        clauses = [
            (Occur.Should, Query.disjunction_max_query([weighted(term, weight) for term in word]))
            for word, weight in weights.items()
        ]
        hits = searcher.search(Query.boolean_query(clauses), limit + len(self._removed), count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in hits])
        found = ((int(number or 0), score) for number, (score, _) in zip(numbers, hits, strict=True))
        return {number: score for number, score in found if number in self._items}


def analysis_of(text: str) -> str:
    """Its language and its terms, on one line. Working this out is most of the cost of indexing."""
    language = language_of(text)
    return " ".join([language, *terms(text, language)])


def fuse(*rankings: Sequence[Hit[Item]]) -> list[Hit[Item]]:
    """Merges rankings whose scores are on different scales, such as by words and by embeddings."""
    hits: dict[str, Hit[Item]] = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking):
            earlier = hits[hit.id].score if hit.id in hits else 0
            hits[hit.id] = Hit(hit.id, hit.item, earlier + 1 / (_FUSION_RANK + rank))
    return sorted(hits.values(), key=lambda hit: hit.score, reverse=True)


def _idf(holders: int, total: int) -> float:
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))
