"""Fills an empty store from a backup. Until it has finished, the format marker keeps bots out."""

import asyncio
import secrets
from collections.abc import Iterator
from typing import NamedTuple

from bot.common.errors import SettingsError
from bot.store import keys
from bot.store.backup import kinds
from bot.store.backup.archive import ArchiveReader, Piece
from bot.store.backup.repairs import Missed, repair
from bot.store.redis.database import Database
from bot.store.redis.runner import Runner
from bot.store.store import RESTORING, Store

_BATCH_PIECES = 64
_BATCH_BYTES = 4_000_000


class Restored(NamedTuple):
    keys: int
    dropped_threads: int  # in which messages were unanswered
    missed: Missed


async def restore(database: Database, archive: ArchiveReader, *, resume: bool) -> Restored:
    """With `resume`, work that was unfinished is taken up, which is safe only if no bot has run since."""
    run, marker = Runner(database, patient=False), f"{RESTORING}{secrets.token_hex(8)}".encode()
    await _begin(database, marker)

    async def check_marker() -> None:
        if await database.call("GET", keys.FORMAT) != marker:
            raise SettingsError(f"Another restore into {database.description} has taken this one's place.")

    written = dropped = 0
    batches = _batches(archive.pieces())
    while batch := await asyncio.to_thread(next, batches, None):
        await check_marker()
        if not resume:
            dropped += sum(piece.first for piece in batch if kinds.QUEUE.fullmatch(piece.key))
            batch = [piece for piece in batch if not kinds.UNFINISHED.fullmatch(piece.key)]
        written += sum(await asyncio.gather(*(_write(run, piece) for piece in batch)))
    missed = await repair(run, resume=resume)
    await check_marker()
    await database.call("DEL", keys.FORMAT)
    await Store(database).check_format()
    return Restored(written, dropped, missed)


async def _begin(database: Database, marker: bytes) -> None:
    if (await database.call("GET", keys.FORMAT) or b"").startswith(RESTORING.encode()):
        await database.call("SET", keys.FORMAT, marker)
        async for found in database.scan("th:*"):  # what an interrupted restore left
            await asyncio.gather(*(database.call("UNLINK", key) for key in found if key != keys.FORMAT))
        return
    async for found in database.scan("th:*"):
        if not all(map(kinds.MARK.fullmatch, found)):
            raise SettingsError(
                f"{database.description} already holds Threadhand's data, so nothing was restored. "
                "Point REDIS_URL at an empty database, or THREADHAND_DATA_DIR at a new folder."
            )
    await database.call("SET", keys.FORMAT, marker)


def _batches(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    """A batch is written in no order, so it holds at most one piece of a key."""
    batch: dict[str, Piece] = {}
    size = 0
    for piece in pieces:
        if piece.key in batch or len(batch) == _BATCH_PIECES or size > _BATCH_BYTES:
            yield list(batch.values())
            batch, size = {}, 0
        batch[piece.key] = piece
        size += sum(map(len, piece.values))
    yield list(batch.values())


async def _write(run: Runner, piece: Piece) -> bool:
    """Whether it is the start of a key that has not expired."""
    arguments = (piece.type, int(piece.first), piece.expires_ms)
    return bool(await run("backup/write", piece.key, *arguments, *piece.values)) and piece.first
