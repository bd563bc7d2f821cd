"""Searches the documents in a channel's reach: its own, the workspace's and the operator's.

Each of the three has its own index, so channels share the larger ones and never see each other's.
"""

import inspect
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain
from typing import NamedTuple

from bot.common.documents import Document, Passage
from bot.common.threads import in_thread
from bot.common.wording import one_line
from bot.messages import Source
from bot.model.embeddings import Embed
from bot.search import terms
from bot.search.cache import IndexCache
from bot.search.index import Entry, Hit, Index, analysis_of, fuse
from bot.search.vectors import nearest, quantised
from bot.store.documents import Content, Documents

# Changes by itself with the code that makes terms. Those stored under another name are worked out anew.
_ANALYSER = f"{version('tantivy')} {zlib.crc32(inspect.getsource(terms).encode())}"
MOST_EMBEDDED = 10_000  # passages under one name
_EMBEDDING_BATCH = 64
_CANDIDATES = 20
_JUDGED = 3  # hits whose coverage is measured
_NAME_CHARACTERS = 36  # so that the page or heading still shows in a footer
_NOTION_ID = re.compile(r" [0-9a-f]{32}(?:_all)?(?=[./])")


@dataclass(frozen=True)
class Collection:
    key: str  # of its index
    contents: Sequence[str]  # the keys of its blobs, which never change


class Excerpt(NamedTuple):
    document: str
    url: str
    passage: Passage

    @property
    def text(self) -> str:
        """With its document and headings, as it is indexed and as the model reads it."""
        place = f", {self.passage.place}" if self.passage.place else ""
        return f"[{' › '.join((self.document, *self.passage.headings))}{place}]\n{self.passage.text}"

    @property
    def source(self) -> Source:
        name, place, url = _NOTION_ID.sub("", self.document), self.passage.place, self.url
        if len(name) > _NAME_CHARACTERS:
            name = one_line(name if url else name.rpartition("/")[2], _NAME_CHARACTERS)
        if url and place.startswith("page "):
            url = f"{url.partition('#')[0]}#page={place.removeprefix('page ')}"
        where = [f", {place}"] if place else [f" › {heading}" for heading in self.passage.headings[-1:]]
        return Source(title=one_line("".join([name, *where]), 100), url=url)


class Findings(NamedTuple):
    excerpts: list[Excerpt]  # the best first
    coverage: float  # the share of the query that one passage holds


class _Item(NamedTuple):
    excerpt: Excerpt
    vectors: bytes  # of the whole blob
    total: int  # of passages in the blob


@dataclass(frozen=True)
class DocumentSearch:
    store: Documents
    indexes: IndexCache
    collections: Sequence[Collection]
    embedding_model: str = ""

    async def find(self, query: str, vector: bytes = b"") -> Findings:
        by_words: list[Hit[_Item]] = []
        by_meaning: list[Hit[_Item]] = []
        coverage = 0.0
        for collection in self.collections:
            async with self.indexes.open(collection.key) as index:
                await self._follow(index, collection)
                if hits := index.search(query, _CANDIDATES):
                    share = max(index.coverage(query, hit.item.excerpt.text) for hit in hits[:_JUDGED])
                    # Scores of different indexes do not compare, and shares do.
                    by_words += [Hit(hit.id, hit.item, share * hit.score / hits[0].score) for hit in hits]
                    coverage = max(coverage, share)
                if vector:
                    by_meaning += await in_thread(_closest, index, collection, vector)
        ranked = fuse(
            *(sorted(hits, key=lambda hit: -hit.score)[:_CANDIDATES] for hits in (by_words, by_meaning))
        )
        return Findings(list(dict.fromkeys(hit.item.excerpt for hit in ranked)), coverage)

    async def _follow(self, index: Index[_Item], collection: Collection) -> None:
        if index.version == (current := " ".join(collection.contents)):
            return
        wanted = set(collection.contents)
        await index.update(removed=[entry for entry in index.ids if entry.rpartition("#")[0] not in wanted])
        missing = [key for key in collection.contents if f"{key}#0" not in index.ids]
        added = [
            self._entries(key, await in_thread(Content.unpack, blob))
            for key in missing
            if (blob := await self.store.read(key))
        ]
        await index.update(chain.from_iterable(added))
        index.version = current if len(added) == len(missing) else None

    def _entries(self, key: str, content: Content) -> Iterator[Entry[_Item]]:
        vectors = content.vectors if content.embedding_model == self.embedding_model else b""
        analyses = deque(content.analyses if content.analyser == _ANALYSER else ())
        content = replace(content, analyses=())  # so that each is freed once it is indexed
        total = sum(len(document.passages) for document in content.documents)
        for number, excerpt in enumerate(_excerpts(content.documents, content.url)):
            size = sys.getsizeof(excerpt.passage.text) + len(vectors) // total
            analysis = analyses.popleft() if analyses else ""
            yield Entry(f"{key}#{number}", excerpt.text, _Item(excerpt, vectors, total), size, analysis)


def packed(content: Content) -> bytes:
    """Ready to store. Call it in a thread."""
    analyses = [analysis_of(excerpt.text) for excerpt in _excerpts(content.documents, content.url)]
    return replace(content, analyser=_ANALYSER, analyses=analyses).pack()


async def embed_texts(texts: Sequence[str], embed: Embed) -> bytes:
    return await in_thread(quantised, await embed(texts))


async def embed_documents(
    documents: Sequence[Document], embed: Embed, progress: Callable[[int, int], object] = lambda *_: None
) -> bytes:
    """Raises as `embed` does. Nothing is embedded of more than MOST_EMBEDDED passages."""
    excerpts = list(_excerpts(documents, ""))
    if len(excerpts) > MOST_EMBEDDED:
        return b""
    parts = []
    for start in range(0, len(excerpts), _EMBEDDING_BATCH):
        progress(start, len(excerpts))
        parts.append(
            await embed_texts([each.text for each in excerpts[start : start + _EMBEDDING_BATCH]], embed)
        )
    return b"".join(parts)


def _excerpts(documents: Sequence[Document], url: str) -> Iterator[Excerpt]:
    return (Excerpt(document.name, url, passage) for document in documents for passage in document.passages)


def _closest(index: Index[_Item], collection: Collection, vector: bytes) -> list[Hit[_Item]]:
    firsts = {key: index.item(f"{key}#0") for key in collection.contents if f"{key}#0" in index.ids}
    return [
        Hit(f"{key}#{number}", index.item(f"{key}#{number}"), cosine)
        for key, first in firsts.items()
        for cosine, number in nearest(first.vectors, first.total, vector, _CANDIDATES)
    ]
