"""Documents as they are kept: the text in a blob, and what is shown of it in a `docs:NAME` setting.

So a swap is atomic and has a history, and the settings that a turn reads anyway say what can be searched.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from gzip import GzipFile
from io import BytesIO
from typing import cast

from bot.common.documents import Document, Passage, Skipped
from bot.common.wording import one_line
from bot.messages import Record
from bot.store.redis.runner import Runner

SETTING_PREFIX = "docs:"
_MOST_UNREAD = 20


class Listing(Record):
    """What was added under one name."""

    name: str
    url: str = ""
    files: int
    pages: int
    characters: int
    embedding_model: str = ""
    unread: tuple[str, ...] = ()  # a line for each file or part that was left out


@dataclass(frozen=True)
class Content:
    documents: Sequence[Document]
    skipped: Sequence[Skipped] = ()
    url: str = ""
    embedding_model: str = ""
    vectors: bytes = b""  # one for each passage, in signed bytes
    analyser: str = ""  # what made `analyses`, which are of no use to another
    analyses: Sequence[str] = ()  # each passage's search terms, so that a new replica is soon ready

    def with_vectors(self, model: str, vectors: bytes) -> "Content":
        return replace(self, embedding_model=model, vectors=vectors)

    def listing(self, name: str) -> Listing:
        documents = self.documents
        unread = [f"{document.name}: {note}" for document in documents for note in document.notes]
        unread += [f"{file.name}: {file.reason}" for file in self.skipped]
        if len(unread) > _MOST_UNREAD:
            unread[_MOST_UNREAD:] = [f"and {len(unread) - _MOST_UNREAD:,} more"]
        return Listing(
            name=name,
            url=self.url,
            files=len(documents),
            pages=sum(document.pages for document in documents),
            characters=sum(len(passage.text) for document in documents for passage in document.passages),
            embedding_model=self.embedding_model,
            unread=tuple(one_line(line, 250) for line in unread),
        )

    def pack(self) -> bytes:
        """A line of JSON for each document, so that no call holds the GIL long or copies the whole text."""
        with GzipFile(fileobj=(blob := BytesIO()), mode="wb", compresslevel=1) as file:
            for line in ((self.skipped, self.url, self.embedding_model, self.analyser), *self.documents):
                file.write(json.dumps(line).encode() + b"\n")
            file.write(b"\n")
            file.writelines(f"{line}\n".encode() for line in self.analyses)
            file.write(b"\n" + self.vectors)
        return blob.getvalue()

    @classmethod
    def unpack(cls, blob: bytes) -> "Content":
        with GzipFile(fileobj=BytesIO(blob)) as file:
            skipped, url, model, analyser = json.loads(file.readline())
            documents = [_document(line) for line in iter(file.readline, b"\n")]
            analyses = [line[:-1].decode() for line in iter(file.readline, b"\n")]
            vectors = file.read()
        return cls(documents, [Skipped(*each) for each in skipped], url, model, vectors, analyser, analyses)


def _document(line: bytes) -> Document:
    name, title, rows, pages, notes = json.loads(line)
    passages = [Passage(text, tuple(headings), place) for text, headings, place in rows]
    return Document(name, title, passages, pages, tuple(notes))


class Documents:
    def __init__(self, run: Runner) -> None:
        self._run = run

    async def read(self, key: str) -> bytes | None:
        return cast(bytes | None, await self._run.database.call("GET", key))

    async def cache(self, key: str, blob: bytes, seconds: int) -> None:
        """For a file of the operator's, whose original is on disk."""
        await self._run.database.call("SET", key, blob, "EX", seconds)

    async def renew(self, key: str, seconds: int) -> bool:
        """False if it is not cached."""
        return bool(await self._run.database.call("EXPIRE", key, seconds))


def cache_key(digest: str) -> str:
    return f"th:folder:{digest}"
