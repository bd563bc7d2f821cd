"""A backup is not of one instant, so a restore builds anew whatever must agree with other keys."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator
from typing import Literal, NamedTuple

from bot.schedules.schedule import Schedule
from bot.store.backup import kinds
from bot.store.inbox import Inbox
from bot.store.redis.runner import Runner

_BATCH = 50


class Missed(NamedTuple):
    """The schedules that fell due before the restore."""

    single: int
    recurring: int


async def repair(run: Runner, *, resume: bool) -> Missed:
    missed: Counter[str | None] = Counter()
    async for found in run.database.scan("th:*"):
        missed.update(await asyncio.gather(*(_repair(run, key, resume) for key in found)))
    return Missed(missed["single"], missed["recurring"])


async def _repair(run: Runner, key: str, resume: bool) -> Literal["single", "recurring"] | None:
    """Each repair can run twice, since a scan may give a key twice."""
    if item := kinds.ITEM.fullmatch(key):
        await run("backup/reindex", item[1], item[2])
    elif tags := kinds.TAGS.fullmatch(key):
        async for ids in _fields(run, key):
            await run("backup/reindex", tags[1], *ids)
    elif quota := kinds.QUOTA.fullmatch(key):
        await _recount_quota(run, key, quota[1])
    elif settings := kinds.SETTINGS.fullmatch(key):  # a running bot may have cached half of them
        await run.database.call("HSET", f"{settings[1]}settings", "version", secrets.token_hex(8))
    elif schedule := kinds.SCHEDULE.fullmatch(key):
        return await _reschedule(run, key, *schedule.groups(), resume=resume)
    return None


async def _recount_quota(run: Runner, key: str, workspace: str) -> None:
    await run.database.call("DEL", f"{workspace}quota:used")
    counted: set[bytes] = set()  # the quota itself bounds their number
    async for files in _fields(run, key):
        await run("backup/requota", workspace, *set(files) - counted)
        counted.update(files)


async def _reschedule(
    run: Runner, key: str, partition: str, name: str, *, resume: bool
) -> Literal["single", "recurring"] | None:
    """The old bot may have made a run that is due by now, so that run is skipped."""
    record, due_ms = await run("read", key, "HMGET", "record", "due")
    now_ms = await run("now", partition)
    if not record:
        return None
    is_missed, following = not resume and int(due_ms) <= now_ms, None
    if is_missed:
        following = Schedule.model_validate_json(record).timing.next_after(now_ms / 1000)
        due_ms = following * 1000 if following else ""
    await run("backup/reschedule", partition, name, due_ms)
    await Inbox(run).announce(partition)
    return ("recurring" if following else "single") if is_missed else None


async def _fields(run: Runner, key: str) -> AsyncIterator[list[bytes]]:
    cursor = None
    while cursor != b"0":
        cursor, pairs = await run("read", key, "HSCAN", cursor or 0, "COUNT", _BATCH)
        yield pairs[::2]
