"""The queue that every message passes through: once each, in order within a thread, threads side by side."""

import asyncio
import itertools
import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast
from urllib.parse import unquote

from bot.common.limits import WAITING_PER_THREAD
from bot.messages import Conversation, Incoming, Person, Span
from bot.store import keys
from bot.store.redis.database import Argument
from bot.store.redis.runner import Runner, as_mapping

Acceptance = Literal["accepted", "duplicate", "ignored", "full"]
LeaseState = Literal["held", "stop", "lost"]

CLAIM_BATCH = 32
_MOST_REFUNDS = 20


class LeaseLost(BaseException):
    """Another worker has the turn now. Like a cancellation, this must pass through every handler."""


@dataclass(frozen=True)
class Entry:
    """A message at the head of its conversation."""

    id: str
    incoming: Incoming

    @property
    def accepted_ms(self) -> int:
        return int(self.id.partition("-")[0])


@dataclass(frozen=True)
class Claim(Entry):
    token: str
    asked_at: float  # by time.monotonic(); the lease began no earlier
    saved: Mapping[str, str]  # what earlier tries left

    @property
    def attempts(self) -> int:
        """Tries since the turn last made progress, this one included."""
        return int(self.saved["attempts"])

    @property
    def follows_undelivered(self) -> bool:
        """Whether it waited behind a reply that could not be sent."""
        return "follows_undelivered" in self.saved

    @property
    def decisions(self) -> dict[str, Any]:
        prefix = "decision:"
        return {
            name.removeprefix(prefix): value for name, value in self.saved.items() if name.startswith(prefix)
        }

    def noting(self, delivery: Span | None) -> tuple[str, ...]:
        """The arguments of `note_delivery` in lua/shared/inbox.lua."""
        item = keys.item(self.incoming.conversation, keys.item_id(self.incoming, self.accepted_ms))
        return (item, delivery.model_dump_json()) if delivery else ()


@dataclass(frozen=True)
class OpenTurn(Entry):
    awaits_approval: bool


class Look(NamedTuple):
    """What a look at a partition found."""

    claims: list[Claim]
    more: bool  # whether others are due
    wait: float | None  # seconds until it needs another look; None if it holds nothing
    schedule_wait: float | None  # seconds until its next schedule is due


class Inbox:
    def __init__(self, run: Runner) -> None:
        self._run = run
        self._serials = itertools.count(1)

    async def accept(self, incoming: Incoming, *, addressed: bool, channel_limit: int) -> Acceptance:
        message = incoming.model_dump_json()
        limits, ids = (WAITING_PER_THREAD, channel_limit), (incoming.id, incoming.author.id)
        arguments = (incoming.ref, message, int(addressed), *limits, *ids, int(incoming.edited))
        return cast(Acceptance, (await self._on(incoming, "accept", *arguments)).decode())

    async def has_taken(self, incoming: Incoming) -> bool:
        """Whether the message has a reply, or one to come. Unlike `accept`, this works on a full Redis."""
        key = f"{keys.partition(incoming.conversation)}seen:{incoming.ref}"
        return await self._run("read", key, "GET") not in (None, b"silent")

    async def gained_mention(self, incoming: Incoming) -> bool:
        """Whether a mention was edited into the message after it was accepted."""
        key = f"{keys.partition(incoming.conversation)}mentioned:{incoming.ref}"
        return bool(await self._run("read", key, "EXISTS"))

    async def claim(
        self,
        partition: str,
        lease: float,
        free: int,
        held: Mapping[str, int],
        *,
        account: str = "",
        take_over: bool = True,
        batch: int = CLAIM_BATCH,
    ) -> Look:
        """Leases some of an account's due turns in a partition. `held` counts turns by channel.

        Without `take_over`, turns whose lease ran out are left to their holders.
        """
        token, asked_at = secrets.token_hex(8), time.monotonic()
        arguments = (token, _ms(lease), batch, free, json.dumps(held), int(take_over), keys.part(account))
        rows, more, *waits = await self._run("inbox/claim", partition, *arguments)
        claims = [_claim(row, account, token, asked_at) for row in rows]
        return Look(claims, bool(more), *(None if wait is None else wait / 1000 for wait in waits))

    async def announce(self, partition: str) -> int:
        """Tells the other replicas that a partition has changed. Returns its new count of changes."""
        return int(await self._run("inbox/announce", keys.CHANGES, partition))

    async def changes(self, partitions: Sequence[str]) -> dict[str, int]:
        counts = await self._run.database.call("HMGET", keys.CHANGES, *partitions)
        return {partition: int(count or 0) for partition, count in zip(partitions, counts, strict=True)}

    async def has_unowned(self, partitions: Sequence[str]) -> bool:
        """The partitions must have one number, so that a cluster keeps them together."""
        return bool(await self._run.database.call("EXISTS", *(f"{prefix}due" for prefix in partitions)))

    async def unowned(self, partition: str) -> list[Incoming]:
        """The head of each conversation that has no account."""
        return [Incoming.model_validate_json(text) for text in await self._run("inbox/unowned", partition)]

    async def adopt(self, incoming: Incoming) -> bool:
        """Moves its thread's unowned messages to its account. False while a worker is busy with them."""
        return bool(await self._on(incoming, "adopt"))

    async def claim_own(self, incoming: Incoming, lease: float) -> Claim | None:
        token, asked_at = secrets.token_hex(8), time.monotonic()
        row = await self._on(incoming, "claim_own", incoming.model_dump_json(), token, _ms(lease))
        if row == b"gone":
            raise LeaseLost
        return _claim(row, incoming.account, token, asked_at) if row else None

    async def renew(self, partition: str, claims: Sequence[Claim], lease: float) -> list[LeaseState]:
        pairs = [part for claim in claims for part in (keys.queue(claim.incoming), claim.token)]
        return [state.decode() for state in await self._run("inbox/renew", partition, _ms(lease), *pairs)]

    async def save_state(self, claim: Claim, state: str) -> None:
        await self._save(claim, "state", state, "attempts", 1)

    async def save_reply(self, claim: Claim, reply: str) -> None:
        await self._save(claim, "reply", reply)

    async def save_attempts(self, claim: Claim, attempts: int) -> None:
        await self._save(claim, "attempts", attempts)

    async def ask(self, claim: Claim, approval_id: str, seconds: float) -> None:
        await self._fenced(claim, "ask", approval_id, _ms(seconds))

    async def conclude(self, claim: Claim, outcome: str, memory: Sequence[Argument]) -> None:
        await self._fenced(claim, "conclude", outcome, *memory)

    async def release(self, claim: Claim, *, parked: bool) -> bool:
        """Leaves the turn to whoever claims it next. Returns whether it is due now."""
        return bool(await self._fenced(claim, "release", int(parked)))

    async def finish(
        self, claim: Claim, *, delivered: bool = True, silent: bool = False, delivery: Span | None = None
    ) -> bool:
        """Removes the message. Returns whether another waits behind it."""
        arguments = (claim.incoming.ref, int(delivered), int(silent))
        return bool(await self._fenced(claim, "finish", *arguments, *claim.noting(delivery)))

    async def refund_attempt(self, lost: Claim) -> None:
        """Says that this try ended in a takeover, not in a crash."""
        await self._on(lost.incoming, "refund_attempt", lost.id, _MOST_REFUNDS)

    async def decide(self, turn: Entry, approval_id: str, decision: str) -> str | None:
        """None if this decision is the first, else the one that stands."""
        standing = await self._on(turn.incoming, "decide", approval_id, decision)
        return standing.decode() if standing else None

    async def request_stop(self, turn: Entry) -> bool:
        return bool(await self._on(turn.incoming, "stop", turn.id))

    async def withdraw(self, turn: Entry, person: Person) -> int:
        """Drops the person's messages that wait behind the thread's head. Returns how many."""
        return int(await self._on(turn.incoming, "withdraw", person.id))

    async def join(self, thread_of: Incoming) -> None:
        await self._on(thread_of.model_copy(update={"scheduled": None}), "join")

    async def set_muted(self, where: Conversation, *, muted: bool) -> None:
        await self._run("inbox/mute", keys.partition(where), keys.conversation(where), int(muted))

    async def is_muted(self, where: Conversation) -> bool:
        key = f"{keys.partition(where)}muted:{keys.conversation(where)}"
        return bool(await self._run("read", key, "EXISTS"))

    async def open_turns(self, where: Conversation) -> list[OpenTurn]:
        """The unanswered head of every thread in the channel."""
        rows = await self._run("inbox/open", keys.partition(where), keys.channel(where))
        return [
            OpenTurn(id.decode(), _incoming(text, unquote(account)), bool(asks))
            for id, text, asks, account in rows
        ]

    async def backlog(self, partitions: Sequence[str], account: str) -> tuple[int, float]:
        """The number of unfinished messages, and the age in seconds of the oldest."""
        rows = await asyncio.gather(
            *(self._run("inbox/backlog", prefix, keys.part(account)) for prefix in partitions)
        )
        return sum(depth for depth, _ in rows), max((age for _, age in rows), default=0) / 1000

    async def _on(self, incoming: Incoming, script: str, *arguments: Argument) -> Any:
        return await self._run(
            f"inbox/{script}", keys.partition(incoming.conversation), keys.queue(incoming), *arguments
        )

    async def _save(self, claim: Claim, *fields: Argument) -> None:
        await self._fenced(claim, "save", next(self._serials), *fields)

    async def _fenced(self, claim: Claim, script: str, *arguments: Argument) -> Any:
        result = await self._on(claim.incoming, script, claim.token, *arguments)
        if result is None:
            raise LeaseLost
        return result


def _claim(row: list[Any], account: str, token: str, asked_at: float) -> Claim:
    entry_id, message, saved = row
    return Claim(entry_id.decode(), _incoming(message, account), token, asked_at, as_mapping(saved))


def _incoming(message: bytes, account: str) -> Incoming:
    """An adopted message was stored with no account."""
    return Incoming.model_validate_json(message).model_copy(update={"account": account})


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
