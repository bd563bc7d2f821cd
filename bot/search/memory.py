"""Searches a room's memory. Hits are read from Redis, never from the index, so an erase holds at once."""

import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.messages import Conversation, Exchange, Note
from bot.search.cache import IndexCache
from bot.search.index import Entry, Index
from bot.search.terms import excerpt, holds_all, query_words, terms
from bot.store import keys
from bot.store.memory import Memory, Recollection, Stored, exchange_id

_HITS = 100
_BORROWED = (0.4, 0.2)  # of a hit's score, by the exchanges one and two away in its thread
_NAMED_SPEAKER = 2.0  # "What did Ann decide?" is most likely answered by something that Ann said
_EXCERPT_CHARACTERS = 560
_RELATED_ITEMS, _RELATED_CHARACTERS = 48, 7_000  # a little more than a prompt takes
_SHORT_THREAD_CHARACTERS = 4_000  # fits any prompt whole
_INDEXED_QUESTION, _INDEXED_ANSWER = 8_000, 2_000
_LOAD_BATCH = 1_000
_MOST_NOTES = 500
_PLACE_BYTES = 300


@dataclass(slots=True)
class _Place:
    speaker: str
    characters: int  # once cut to the point
    previous: str
    next: str = ""


@dataclass(frozen=True)
class MemorySearch:
    memory: Memory
    indexes: IndexCache
    where: Conversation
    retention: float
    blocked: Collection[str] = ()  # people whose words no search gives to the model

    async def related(self, question: str, at_hand: Recollection) -> list[Exchange | Note]:
        """What a prompt should hold for this question, best first."""
        thread = at_hand.thread
        if (
            at_hand.total == len(thread)
            and sum(len(e.question + e.answer) for e in thread) <= _SHORT_THREAD_CHARACTERS
        ):
            return []
        return await self._search(question, _RELATED_ITEMS, _RELATED_CHARACTERS, {item.id for item in thread})

    async def search(self, query: str, characters: int) -> list[Exchange | Note]:
        """The best first, until they fill `characters`. Long ones are cut to what matches."""
        return await self._search(query, _HITS, characters, ())

    async def notes_meant(self, text: str) -> list[Note]:
        _, notes = await self.memory.notes(self.where, _MOST_NOTES, self.retention)
        wanted = _plain(text)
        for fits in (
            lambda note: _plain(note.text) == wanted,
            lambda note: wanted in _plain(note.text),
            lambda note: _plain(note.text) in wanted,  # quoted from the prompt, with its speaker or date
            lambda note: holds_all(note.text, text),
        ):
            if wanted and (meant := list(filter(fits, notes))):
                return meant
        return []

    async def items_meant(self, text_or_id: str) -> list[Exchange | Note]:
        """The item with this short id, or those that hold these words. A note stands for its exchange."""
        async with self._index() as index:
            named = [item_id for item_id in index.ids if short_id(item_id) == text_or_id.strip("`").lower()]
            ids = named or [hit.id for hit in index.search(text_or_id, _HITS)]
        items = [item for item, _ in await self.memory.read(self.where, ids)]
        if not named:
            items = [item for item in items if holds_all(_indexed_text(item), text_or_id)]
        noted = {exchange_id(item) for item in items if isinstance(item, Note)}
        return [item for item in items if item.id not in noted]

    async def _search(
        self, query: str, most: int, characters: int, in_thread: Collection[str]
    ) -> list[Exchange | Note]:
        """What the thread holds is usually in the prompt already, so it crowds out nothing."""
        ids = []
        async with self._index() as index:
            for item_id in _rank(index, query):
                ids.append(item_id)
                if item_id not in in_thread:
                    most, characters = most - 1, characters - index.item(item_id).characters
                if most <= 0 or characters <= 0:
                    break
        found = await self.memory.read(self.where, ids)
        return [_to_the_point(item, query) for item, _ in found if item.author.id not in self.blocked]

    @asynccontextmanager
    async def _index(self) -> AsyncIterator[Index[_Place]]:
        async with self.indexes.open(keys.room(self.where)) as index:
            changes = await self.memory.changes(self.where, index.version, self.retention)
            await index.update(removed=index.ids if changes.from_scratch else changes.ids)
            await self._load(index, changes.ids)
            if changes.total > len(index.ids):  # a replica of an older release logs no changes
                everything = await self.memory.changes(self.where, None, self.retention)
                await self._load(index, [item_id for item_id in everything.ids if item_id not in index.ids])
            index.version = changes.version
            yield index

    async def _load(self, index: Index[_Place], ids: Sequence[str]) -> None:
        for start in range(0, len(ids), _LOAD_BATCH):
            await _add(index, await self.memory.read(self.where, ids[start : start + _LOAD_BATCH]))


def short_id(item_id: str) -> str:
    return f"{zlib.crc32(item_id.encode()):08x}"


def _indexed_text(item: Exchange | Note) -> str:
    if isinstance(item, Note):
        return f"{item.author.label}: {item.text}"
    return f"{item.author.label}: {item.question[:_INDEXED_QUESTION]}\n{item.answer[:_INDEXED_ANSWER]}"


async def _add(index: Index[_Place], stored: Sequence[Stored]) -> None:
    await index.update(
        Entry(
            item.id, _indexed_text(item), _Place(item.author.label, _cut_length(item), previous), _PLACE_BYTES
        )
        for item, previous in stored
    )
    for item, previous in stored:
        if previous in index.ids:
            index.item(previous).next = item.id


def _rank(index: Index[_Place], query: str) -> list[str]:
    """A reply seldom repeats the words of what it replies to, so a hit's neighbours borrow score."""
    scores: defaultdict[str, float] = defaultdict(float)
    for hit in index.search(query, _HITS):
        scores[hit.id] += hit.score
        for neighbour, share in _neighbours(index, hit.item):
            scores[neighbour] += hit.score * share
    words = frozenset[str]().union(*query_words(query, ["english"]))
    speakers = {index.item(item_id).speaker for item_id in scores}
    named = {speaker for speaker in speakers if words.intersection(terms(speaker, "english"))}
    for item_id in scores:
        scores[item_id] *= _NAMED_SPEAKER if index.item(item_id).speaker in named else 1
    return sorted(scores, key=lambda item_id: (scores[item_id], item_id), reverse=True)[:_HITS]


def _neighbours(index: Index[_Place], place: _Place) -> Iterator[tuple[str, float]]:
    before, after = place.previous, place.next
    for share in _BORROWED:
        if before in index.ids:
            yield before, share
            before = index.item(before).previous
        if after in index.ids:
            yield after, share
            after = index.item(after).next


def _to_the_point(item: Exchange | Note, query: str) -> Exchange | Note:
    """Only part of a long exchange fits in a prompt, and the match may be at its end."""
    if isinstance(item, Note) or max(len(item.question), len(item.answer)) <= _EXCERPT_CHARACTERS:
        return item
    question, answer = (excerpt(text, query, _EXCERPT_CHARACTERS) for text in (item.question, item.answer))
    return item.model_copy(update={"question": question, "answer": answer})


def _cut_length(item: Exchange | Note) -> int:
    parts = [item.text] if isinstance(item, Note) else [item.question, item.answer]
    return sum(min(len(part), _EXCERPT_CHARACTERS) for part in parts)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".")
