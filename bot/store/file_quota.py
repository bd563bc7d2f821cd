"""How much of Redis a person's files, and a workspace's, may take. lua/shared/files.lua has the layout.

A file lies in its channel's partition, and the count in its workspace's, which no one script can both reach.
So erasing does not keep the count: `recount` checks it against the files, as is done before any refusal.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from bot.common.errors import Refused, StoreUnavailable
from bot.config import Settings
from bot.messages import Conversation, Person
from bot.store import keys
from bot.store.redis.runner import Runner, as_mapping

_MEGABYTE = 1024 * 1024
_LEAST_BYTES = 32 * 1024  # what the smallest file counts as, which bounds the number of files too
_ARRIVAL_MS = 600_000  # how long a file that is not in Redis may be on its way there
_BATCH = 500
_SHARED = "*shared"  # the owner of what belongs to the workspace
_OVER = {
    b"person": "your files would pass the quota of {:,} MB for one person. "
    "Room comes free as they expire, or at once with `forget me`.",
    b"workspace": "this workspace's files would pass its quota of {:,} MB. "
    "An admin can make room with `memory clear` or a shorter `config set retention`.",
}


class FileQuota:
    def __init__(self, run: Runner) -> None:
        self._run = run

    @asynccontextmanager
    async def reserve(
        self,
        settings: Settings,
        where: Conversation,
        key: str,
        size: int,
        *,
        owner: Person | None = None,
        expires_ms: int | None = None,
    ) -> AsyncIterator[None]:
        """Makes room for the block to store `size` bytes under `key`. Raises Refused, with the reason."""
        workspace_mb, owner_mb = settings.workspace_files_mb, settings.person_files_mb
        account, limit = (keys.part(owner.id), owner_mb * _MEGABYTE) if owner else (_SHARED, "inf")
        size, expires = max(size, _LEAST_BYTES), expires_ms or "inf"
        arguments = (key, size, account, expires, limit, workspace_mb * _MEGABYTE, _ARRIVAL_MS)
        recounted = set()
        while passed := await self._run("files/reserve", keys.workspace(where), *arguments):
            if passed in recounted:
                raise Refused(_OVER[passed].format(owner_mb if passed == b"person" else workspace_mb))
            await self.recount(where, owner if passed == b"person" else None)
            recounted.add(passed)
        try:
            yield
        except Exception:
            with suppress(StoreUnavailable):
                await self._correct(where, [key])
            raise
        await self._correct(where, [key])

    async def recount(self, where: Conversation, person: Person | None = None) -> None:
        """Frees what was erased in this workspace, and follows a change of retention."""
        prefix, cursor = keys.workspace(where), b"0"
        now = await self._run("now", prefix)
        while True:
            cursor, found = await self._run("read", f"{prefix}quota:files", "HSCAN", cursor, "COUNT", _BATCH)
            arrived = []
            for key, entry in as_mapping(found).items():
                _, owner, due_ms = entry.split()
                if int(due_ms) <= now and (person is None or owner == keys.part(person.id)):
                    arrived.append(key)
            await self._correct(where, arrived)
            if cursor == b"0":
                return

    async def _correct(self, where: Conversation, files: Iterable[str]) -> None:
        by_hash_tag = defaultdict(list)
        for key in files:
            by_hash_tag[key.partition("}")[0]].append(key)
        for group in by_hash_tag.values():
            lifetimes = await self._run("files/lifetimes", group[0], *group)
            pairs = (part for pair in zip(group, lifetimes, strict=True) for part in pair)
            await self._run("files/correct", keys.workspace(where), *pairs)
