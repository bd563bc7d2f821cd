"""Schedules, and the step from a due time into the inbox. lua/shared/schedules.lua has the layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from bot.common.limits import SCHEDULES_PER_CHANNEL, SCHEDULES_PER_PERSON
from bot.messages import Conversation, Span
from bot.schedules.schedule import Schedule
from bot.store import keys
from bot.store.inbox import Claim, LeaseLost
from bot.store.redis.database import Argument
from bot.store.redis.runner import Runner, as_mapping

Addition = Literal["added", "person", "channel"]  # the last two say whose limit is reached
# A held run is due again, and a skipped one leaves no mark.
RunResult = Literal["done", "failed", "stopped", "held", "skipped"]

_BATCH = 32


@dataclass(frozen=True)
class StoredSchedule:
    schedule: Schedule
    due_ms: int
    last_ms: int  # 0 before the first run
    last_result: str
    failures: int  # in a row


class Schedules:
    def __init__(self, run: Runner) -> None:
        self._run = run

    async def add(self, schedule: Schedule) -> Addition:
        fields = (schedule.model_dump_json(), schedule.owner.id, schedule.timing.first * 1000)
        result = await self._on(schedule, "add", *fields, SCHEDULES_PER_PERSON, SCHEDULES_PER_CHANNEL)
        return cast(Addition, result.decode())

    async def cancel(self, schedule: Schedule) -> None:
        """A run that is waiting in the inbox finds it gone."""
        await self._on(schedule, "cancel")

    async def run_now(self, schedule: Schedule, now_ms: int) -> bool:
        return bool(await self._on(schedule, "run_now", schedule.run(now_ms, manual=True).model_dump_json()))

    async def in_channel(self, where: Conversation) -> list[StoredSchedule]:
        """Soonest first. Those of its private threads are among them."""
        rows = await self._run("schedules/list", keys.partition(where), keys.channel(where))
        return sorted(map(_stored, rows), key=lambda stored: (stored.due_ms, stored.schedule.id))

    async def behind(self, run: Claim) -> StoredSchedule | None:
        """The schedule that this is a run of, unless it has been cancelled."""
        key = f"{keys.partition(run.incoming.conversation)}schedule:{keys.queue(run.incoming)}"
        row = await self._run("read", key, "HGETALL")
        return _stored(row) if row else None

    async def resume(self, where: Conversation) -> int:
        return int(await self._run("schedules/resume", keys.partition(where), keys.channel(where)))

    async def due(self, partition: str, account: str) -> tuple[float, list[StoredSchedule]]:
        """The time by Redis's clock, and some of the account's schedules that are due by it."""
        now_ms, rows = await self._run("schedules/due", partition, keys.part(account), _BATCH)
        return now_ms / 1000, [_stored(row) for row in rows]

    async def move(self, partition: str, due: Sequence[StoredSchedule], now: float) -> None:
        """However many runs a schedule has missed, it gets one, and goes on from `now`."""
        arguments: list[Argument] = []
        for stored in due:
            run, following = stored.schedule.run(stored.due_ms), stored.schedule.timing.next_after(now)
            next_ms = following * 1000 if following else ""
            arguments += [keys.queue(run), stored.due_ms, next_ms, run.model_dump_json()]
        await self._run("schedules/move", partition, *arguments)

    async def finish(
        self, run: Claim, result: RunResult, *, ends: bool, delivery: Span | None = None
    ) -> None:
        """In place of `Inbox.finish`. With `ends`, the schedule goes too."""
        incoming = run.incoming
        assert incoming.scheduled
        arguments = (keys.queue(incoming), run.token, result, incoming.scheduled.due_ms, int(ends))
        partition = keys.partition(incoming.conversation)
        if await self._run("schedules/finish", partition, *arguments, *run.noting(delivery)) is None:
            raise LeaseLost

    async def _on(self, schedule: Schedule, script: str, *arguments: Argument) -> Any:
        name = keys.queue(schedule.run(0))
        return await self._run(f"schedules/{script}", keys.partition(schedule.place), name, *arguments)


def _stored(row: list[bytes]) -> StoredSchedule:
    fields = as_mapping(row)
    return StoredSchedule(
        Schedule.model_validate_json(fields["record"]),
        int(fields["due"]),
        int(fields.get("last", 0)),
        fields.get("result", ""),
        int(fields.get("failures", 0)),
    )
