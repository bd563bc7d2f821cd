"""Copies the store to a file while bots go on using it."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from bot.common.errors import SettingsError, StoreUnavailable
from bot.store.backup import kinds
from bot.store.backup.archive import ArchiveWriter, Piece, creating
from bot.store.channel_settings import Setting
from bot.store.redis.database import Database
from bot.store.redis.runner import Runner

_KEYS_AT_ONCE = 4  # each may hold a whole attachment
_WRITE_BYTES = 1_000_000
_UNDO_MS = 7 * 86_400_000  # as in lua/settings/change.lua


async def back_up(database: Database, path: Path) -> int:
    """Returns the number of keys."""
    layout = await database.layout()
    with creating(path, round(time.time() * 1000)) as archive:
        copy = _Copy(database, archive)
        # What other keys refer to goes last, so that whatever was copied finds it.
        for referred_to in (False, True):
            async for keys in database.scan("th:*"):
                await copy.add([key for key in keys if _is_referred_to(key) == referred_to])
        await copy.flush()
        if await database.layout() != layout:
            raise StoreUnavailable("the cluster's slots moved meanwhile, so keys may be missing. Try again")
        # On a new machine, `backup` typed for `restore` would wipe out the only copy.
        if copy.is_empty and await asyncio.to_thread(lambda: path.exists() and path.stat().st_size > 0):
            raise SettingsError(
                f"{database.description} is empty, so {path} is left alone. "
                "Are REDIS_URL and THREADHAND_DATA_DIR the same as the bot's?"
            )
    return copy.keys


def _is_referred_to(key: str) -> bool:
    return bool(kinds.BLOB.fullmatch(key) or kinds.ROOMS.fullmatch(key))


class _Copy:
    def __init__(self, database: Database, archive: ArchiveWriter) -> None:
        self.keys = 0
        self.is_empty = True
        self._run = Runner(database, patient=False)
        self._archive = archive
        self._blobs_in_use: set[str] = set()  # by the settings as they were copied
        self._pieces: list[Piece] = []
        self._bytes = 0
        self._writing = asyncio.Lock()

    async def add(self, keys: Sequence[str]) -> None:
        self.is_empty &= all(map(kinds.MARK.fullmatch, keys))
        wanted = (key for key in dict.fromkeys(keys) if not kinds.LEFT_OUT.fullmatch(key))

        async def work() -> None:
            for key in wanted:
                async for piece in self._read(key):
                    await self._keep(piece)

        for result in await asyncio.gather(*(work() for _ in range(_KEYS_AT_ONCE)), return_exceptions=True):
            if result:
                raise result

    async def flush(self) -> None:
        async with self._writing:
            pieces, self._pieces, self._bytes = self._pieces, [], 0
            await asyncio.to_thread(self._archive.write, pieces)

    async def _read(self, key: str) -> AsyncIterator[Piece]:
        cursor: bytes | None = b""
        while cursor is not None:
            first = not cursor
            kind, expires_ms, values, cursor = await self._run("backup/read", key, cursor)
            self.keys += first and kind != b"none"
            yield Piece(key, kind.decode(), first or kind == b"none", expires_ms, values)

    async def _keep(self, piece: Piece) -> None:
        if settings := kinds.SETTINGS.fullmatch(piece.key):
            pairs = zip(piece.values[::2], piece.values[1::2], strict=True)
            blobs = (Setting.model_validate_json(value).blob for name, value in pairs if name != b"version")
            self._blobs_in_use.update(f"{settings[1]}blob:{blob}" for blob in blobs if blob)
        elif piece.key in self._blobs_in_use:  # it may have been replaced since, and so be about to expire
            piece = piece._replace(expires_ms=-1)
        elif piece.expires_ms == -1 and kinds.BLOB.fullmatch(piece.key):  # nothing in this backup names it
            piece = piece._replace(expires_ms=round(time.time() * 1000) + _UNDO_MS)
        self._pieces.append(piece)
        self._bytes += len(piece.key) + sum(map(len, piece.values))
        if self._bytes > _WRITE_BYTES:
            await self.flush()
