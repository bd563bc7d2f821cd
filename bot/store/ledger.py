"""What was spent and used, by day and month. lua/shared/ledger.lua has the layout."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Literal
from urllib.parse import unquote

from bot.messages import Conversation, Outcome, Person, Usage, walk
from bot.store import keys
from bot.store.budgets import Budget
from bot.store.redis.runner import Runner, as_mapping

_NANODOLLARS = 10**9  # money is counted in whole numbers, so that sums do not drift


@dataclass(frozen=True)
class Payer:
    """Who a model call is charged to: a person, their channel and their workspace."""

    where: Conversation
    person: Person

    def account(self, *, workspace: bool, per_person: bool) -> str:
        place = "*" if workspace else keys.part(self.where.channel)
        return f"{place}|{keys.part(self.person.id) if per_person else '*'}"

    @property
    def accounts(self) -> list[str]:
        return [self.account(workspace=w, per_person=p) for w in (True, False) for p in (True, False)]


@dataclass(frozen=True)
class Obstacle:
    budget: Budget
    reason: Literal["spent", "held"]  # "held": calls under way may or may not use it up


@dataclass
class DayOfUse:
    """Counts of `questions`, `tokens`, `usd` and `failures`; a tool has `calls` and `failures`.

    The total also has questions `answered` and `unanswered`, and votes `up` and `down`.
    """

    day: date
    total: dict[str, float] = field(default_factory=dict)
    people: dict[str, dict[str, float]] = field(default_factory=dict)
    tools: dict[str, dict[str, float]] = field(default_factory=dict)
    channels: dict[str, dict[str, float]] = field(default_factory=dict)  # only of a workspace
    names: dict[str, str] = field(default_factory=dict)


class Ledger:
    def __init__(self, run: Runner) -> None:
        self._run = run

    async def admit(
        self, payer: Payer, ref: str, questions: int, seconds: int, *, workspace: bool, tally: str = ""
    ) -> float:
        """Counts a question against a rate limit (0 for none). Returns 0, or the seconds to wait.

        Each `tally` is counted by itself.
        """
        where = payer.where
        room = where if where.private else where.model_copy(update={"thread": ""})
        arguments = (
            room.model_dump_json(),
            payer.account(workspace=workspace, per_person=True) + tally,
            ref,
            questions,
            seconds * 1000,
        )
        return int(await self._run("ledger/admit", keys.workspace(where), *arguments)) / 1000

    async def refund(self, payer: Payer, ref: str, seconds: int, *, workspace: bool) -> None:
        """Takes back `admit`, for what was no question after all."""
        account = payer.account(workspace=workspace, per_person=True)
        await self._run("ledger/refund", keys.workspace(payer.where), account, ref, seconds * 1000)

    async def rooms(self, where: Conversation) -> list[Conversation]:
        """Every room of the workspace that may hold memory."""
        members = await self._run("read", f"{keys.workspace(where)}rooms", "SMEMBERS")
        return [Conversation.model_validate_json(member) for member in members]

    async def reserve(
        self, payer: Payer, hold_id: str, most: Usage, budgets: Sequence[Budget], seconds: float
    ) -> Obstacle | None:
        limits = [
            {
                "period": _periods()[budget.period],
                "counter": _counter(payer, budget),
                "limit": budget.amount * (_NANODOLLARS if budget.unit == "usd" else 1),
            }
            for budget in budgets
        ]
        arguments = (hold_id, _charge(payer, most), json.dumps(limits), round(seconds * 1000))
        blocked = await self._run("ledger/reserve", keys.workspace(payer.where), *arguments)
        return Obstacle(budgets[blocked[1]], blocked[0].decode()) if blocked else None

    async def extend(self, payer: Payer, hold_id: str, seconds: float) -> None:
        await self._run("ledger/extend", keys.workspace(payer.where), hold_id, round(seconds * 1000))

    async def settle(self, payer: Payer, hold_id: str, usage: Usage) -> None:
        """`hold_id` is empty for a call that no budget applied to."""
        await self._run("ledger/settle", keys.workspace(payer.where), hold_id, _charge(payer, usage))

    async def spent(self, payer: Payer, budget: Budget) -> float:
        key = f"{keys.workspace(payer.where)}spent:{_periods()[budget.period]}"
        amount = int(await self._run("read", key, "HGET", _counter(payer, budget)) or 0)
        return amount / _NANODOLLARS if budget.unit == "usd" else amount

    async def count(
        self, payer: Payer, outcome: Outcome, tools: Mapping[str, object], result: str = ""
    ) -> None:
        """Counts a question, its calls of `tools`, and its `result`: `answered` or `unanswered`."""
        counts = Counter({f"{account}|questions": int(not outcome.silent) for account in payer.accounts})
        counts.update(_totals(payer.where, {result: 1} if result else {}))
        for _, step in walk(outcome.steps):
            failed = step.status in ("failed", "unknown")
            if step.tool in tools:
                for place in ("*", keys.part(payer.where.channel)):
                    counts[f"{place}|tool:{step.tool}|calls"] += 1
                    counts[f"{place}|tool:{step.tool}|failures"] += failed
                for account in payer.accounts:
                    counts[f"{account}|failures"] += failed
        pairs: list[str | int] = [part for pair in (+counts).items() for part in pair]
        name = (f"name|{keys.part(payer.person.id)}", payer.person.label)
        await self._run("ledger/count", keys.workspace(payer.where), _periods()["day"], *name, *pairs)

    async def add(self, where: Conversation, amounts: Mapping[str, int], day: date | None = None) -> None:
        """Changes a day's totals for the channel and the workspace."""
        pairs: list[str | int] = [part for pair in _totals(where, amounts).items() for part in pair]
        await self._run("ledger/add", keys.workspace(where), str(day or _periods()["day"]), *pairs)

    async def use(self, where: Conversation, days: int, *, workspace: bool) -> list[DayOfUse]:
        today = datetime.now(UTC).date()
        dates = [today - timedelta(days=back) for back in reversed(range(days))]
        place = "*" if workspace else keys.part(where.channel)
        rows = await asyncio.gather(
            *(self._run("read", f"{keys.workspace(where)}spent:{day}", "HGETALL") for day in dates)
        )
        return [_day_of_use(day, as_mapping(row), place) for day, row in zip(dates, rows, strict=True)]


def _day_of_use(day: date, counters: Mapping[str, str], place: str) -> DayOfUse:
    use = DayOfUse(day)
    for counter, value in counters.items():
        match counter.split("|"):
            case ["name", person]:
                use.names[person] = value
            case [counted_place, holder, unit] if counted_place == place:
                if holder == "*":
                    row = use.total
                elif holder.startswith("tool:"):
                    row = use.tools.setdefault(holder.removeprefix("tool:"), {})
                else:
                    row = use.people.setdefault(holder, {})
                row[unit] = _amount(value, unit)
            case [channel, "*", unit] if place == "*":
                use.channels.setdefault(unquote(channel), {})[unit] = _amount(value, unit)
    return use


def _amount(stored: str, unit: str) -> float:
    return int(stored) / (_NANODOLLARS if unit == "usd" else 1)


def _totals(where: Conversation, amounts: Mapping[str, int]) -> dict[str, int]:
    places = ("*", keys.part(where.channel))
    return {f"{place}|*|{unit}": amount for place in places for unit, amount in amounts.items()}


def _periods() -> dict[str, str]:
    today = datetime.now(UTC).date().isoformat()
    return {"day": today, "month": today[:7]}


def _counter(payer: Payer, budget: Budget) -> str:
    return f"{payer.account(workspace=budget.workspace, per_person=budget.per_person)}|{budget.unit}"


def _charge(payer: Payer, usage: Usage) -> str:
    amounts = {"tokens": str(usage.tokens), "usd": str(math.ceil((usage.cost_usd or 0) * _NANODOLLARS))}
    return json.dumps({"periods": list(_periods().values()), "accounts": payer.accounts, "amounts": amounts})
