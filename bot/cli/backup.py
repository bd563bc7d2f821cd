"""`backup` and `restore`."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from bot.cli.wiring import open_store
from bot.common.errors import SettingsError, StoreFull, StoreUnavailable
from bot.common.wording import count
from bot.config import Settings
from bot.store.backup.archive import ArchiveReader
from bot.store.backup.restoring import restore as restore_into
from bot.store.backup.saving import back_up
from bot.store.redis.client import open_database

_AGAIN = "Then run the same restore again"
_LEFT_OUT = "These will not be answered or run, since the old bot may have dealt with them:"
_HOW_TO_KEEP = (
    "To keep them, restore into an empty store with --resume. "
    "Do so only if every bot was stopped before the backup, and none has run since."
)


async def backup(settings: Settings, path: Path) -> None:
    async with AsyncExitStack() as stack:
        database = (await open_store(settings, stack)).database
        with _naming(path, "written"):
            keys = await back_up(database, path)
            size = (await asyncio.to_thread(path.stat)).st_size
    print(f"Saved {count(keys, 'key')} from {database.description} to {path} ({count(size, 'byte')}).")
    if not keys:
        print("That store is empty. Are REDIS_URL and THREADHAND_DATA_DIR the same as the bot's?")


async def restore(settings: Settings, path: Path, *, resume: bool) -> None:
    async with AsyncExitStack() as stack:
        with _naming(path, "read"):
            file = stack.enter_context(await asyncio.to_thread(path.open, "rb"))
            archive = await asyncio.to_thread(ArchiveReader, file)
        database = await stack.enter_async_context(open_database(settings))
        try:
            restored = await restore_into(database, archive, resume=resume)
        except StoreFull:
            raise StoreUnavailable(
                f"{database.description} is full. Give it more memory. {_AGAIN}."
            ) from None
        except StoreUnavailable as error:
            raise StoreUnavailable(f"{str(error).rstrip('.')}. Mend that. {_AGAIN}.") from None
    taken = f"{datetime.fromtimestamp(archive.taken_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"
    print(f"Restored {count(restored.keys, 'key')} to {database.description}, as of {taken}.")
    left_out = (
        (restored.dropped_threads, "the unanswered messages of {}", "thread"),
        (restored.missed.single, "{} that fell due", "one-time schedule"),
        (restored.missed.recurring, "the runs that fell due of {}", "recurring schedule"),
    )
    if lines := [f"- {what.format(count(number, noun))}" for number, what, noun in left_out if number]:
        print(_LEFT_OUT, *lines, _HOW_TO_KEEP, sep="\n")


@contextmanager
def _naming(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(f"{path} cannot be {verb}: {error.strerror or error}.") from None
