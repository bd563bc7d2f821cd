"""Keeps up with the operator's folders of documents.

Each replica follows the folder that it sees. What a file was read as is cached in Redis under a hash of its
bytes, so that replicas and restarts share the work, and copies that differ for a while do not fight.
"""

import asyncio
import hashlib
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bot.common.documents import Reading, is_clutter
from bot.common.errors import StoreUnavailable
from bot.common.limits import DOCUMENT_CHARACTERS, FILE_BYTES
from bot.common.tasks import BackgroundTasks
from bot.common.threads import in_thread
from bot.model.embeddings import Embedder
from bot.model.protocol import ModelError
from bot.search.documents import Collection, embed_documents, packed
from bot.store.documents import Content, Documents, Listing, cache_key
from bot.tool import ToolError

log = logging.getLogger(__name__)

POLL_SECONDS = 10.0
_FIRST_READ_SECONDS = 20  # that a search waits for it, before it makes do with what has been read
_RECHECK_SECONDS = 3600
_CACHE_SECONDS = 86_400
_MOST_FILES = 10_000


class _File(NamedTuple):
    stamp: tuple[int, int] = (0, 0)  # when it was changed, and its size
    checked: float = 0
    key: str = ""  # of its content; empty if it never could be read
    listing: Listing | None = None
    problem: str = ""


@dataclass
class Folders:
    paths: Mapping[str, Path]
    store: Documents
    read: Callable[[str, bytes], Awaitable[Reading]]
    embedder: Embedder | None = None
    _files: dict[str, dict[str, _File]] = field(default_factory=dict)  # by folder, then by path within it
    _read_once: asyncio.Event = field(default_factory=asyncio.Event)
    _began: float = field(default_factory=time.monotonic)

    @asynccontextmanager
    async def followed(self) -> AsyncIterator[None]:
        tasks = BackgroundTasks()
        tasks.start(self._follow())
        try:
            yield
        finally:
            await tasks.finish(0)

    async def _follow(self) -> None:
        while self.paths:
            for name, path in self.paths.items():
                try:
                    await self._sync(self._files.setdefault(name, {}), path)
                except (OSError, StoreUnavailable) as error:
                    log.warning("[docs.%s] could not be brought up to date: %s", name, error)
                except Exception:
                    log.exception("reading [docs.%s] crashed", name)
            self._read_once.set()
            await asyncio.sleep(POLL_SECONDS)

    async def collection(self) -> Collection:
        await self._first_read()
        keys = (file.key for files in self._files.values() for file in files.values() if file.key)
        return Collection("documents:operator", list(dict.fromkeys(keys)))

    async def listings(self) -> list[Listing]:
        await self._first_read()
        listings = []
        for name in self.paths:
            files = self._files.get(name, {})
            read = [file.listing for file in files.values() if file.listing]
            problems = [f"{path}: {file.problem}" for path, file in files.items() if file.problem]
            models = {each.embedding_model for each in read}
            listings.append(
                Listing(
                    name=name,
                    files=sum(each.files for each in read),
                    pages=sum(each.pages for each in read),
                    characters=sum(each.characters for each in read),
                    embedding_model=models.pop() if len(models) == 1 else "",
                    unread=(*problems, *(line for each in read for line in each.unread)),
                )
            )
        return listings

    async def _first_read(self) -> None:
        if self.paths and not self._read_once.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._read_once.wait(), self._began + _FIRST_READ_SECONDS - time.monotonic()
                )

    async def _sync(self, files: dict[str, _File], folder: Path) -> None:
        stamps = await asyncio.to_thread(_scan, folder)
        for gone in files.keys() - stamps.keys():
            del files[gone]
        for name, stamp in stamps.items():
            known, now = files.get(name, _File()), time.monotonic()
            if known.stamp == stamp and now - known.checked < _RECHECK_SECONDS:
                continue
            held = (
                file.listing
                for folder in self._files.values()
                for file in folder.values()
                if file is not known
            )
            room = DOCUMENT_CHARACTERS - sum(listing.characters for listing in held if listing)
            try:
                files[name] = _File(stamp, now, *await self._load(name, folder / name, room))
            except (OSError, ToolError) as error:  # the last good copy stays
                reason = error.strerror if isinstance(error, OSError) else str(error)
                files[name] = known._replace(
                    stamp=stamp, checked=now, problem=reason or "it cannot be opened."
                )

    async def _load(self, name: str, path: Path, room: int) -> tuple[str, Listing]:
        data, digest = await asyncio.to_thread(_read_file, name, path)
        plain = cache_key(digest)
        key = f"{plain}:{self.embedder.name}" if self.embedder else plain
        cached = await self.store.renew(key, _CACHE_SECONDS) and await self.store.read(key)
        content = await in_thread(Content.unpack, cached) if cached else Content(*await self.read(name, data))
        if content.listing(name).characters > room:
            raise ToolError(f"the folders would pass their limit of {DOCUMENT_CHARACTERS:,} characters.")
        if not cached:
            try:
                if self.embedder and (
                    vectors := await embed_documents(content.documents, self.embedder.embed)
                ):
                    content = content.with_vectors(self.embedder.name, vectors)
            except ModelError as error:
                log.warning("could not embed a document: %s", error)
                key = plain  # so that the next check tries again
            await self.store.cache(key, await in_thread(packed, content), _CACHE_SECONDS)
        return key, content.listing(name)


def _scan(folder: Path) -> dict[str, tuple[int, int]]:
    """Leaves out clutter, and links that lead out of the folder."""
    root, stamps = folder.resolve(strict=True), {}
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not is_clutter(f"{name}/"))
        for path in (Path(parent, name) for name in sorted(names) if not is_clutter(name)):
            with suppress(FileNotFoundError):
                if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(root)):
                    status = path.stat()
                    stamps[path.relative_to(root).as_posix()] = (status.st_mtime_ns, status.st_size)
        if len(stamps) > _MOST_FILES:
            raise OSError(f"it has more than {_MOST_FILES:,} files")
    return stamps


def _read_file(name: str, path: Path) -> tuple[bytes, str]:
    if path.stat().st_size > FILE_BYTES:
        raise ToolError(f"it is larger than the limit of {FILE_BYTES // 2**20} MB.")
    data = path.read_bytes()
    return data, hashlib.sha256(os.fsencode(name) + b"\0" + data).hexdigest()
