"""`budget ...`, `usage`, `pause` and `resume`."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from bot.commands.context import CommandContext
from bot.commands.table import WORKSPACE, argument, command
from bot.commands.values import read_amount, read_days
from bot.common.errors import Refused
from bot.common.wording import count, dollars, one_line
from bot.messages import Conversation
from bot.reply.markdown import escape_markdown
from bot.store.budgets import Budget, Period
from bot.store.ledger import Payer

_MOST_DAYS = 62
_MOST_ROWS = 15
_CHANNEL_MENTION = re.compile(r"<#\w+>")
_PERSON = argument("For each person by themselves, not for everyone together", False)


@command("budget set", admin=True)
async def set_budget(
    context: CommandContext,
    amount: str = argument("Such as $5 or 200000 tokens", rest=True),
    period: Period = argument("day or month, in UTC"),
    person: bool = _PERSON,
    workspace: bool = WORKSPACE,
) -> str:
    """Set a hard limit in dollars or tokens"""
    limit, unit = read_amount(amount)
    budget = Budget(limit, unit, period, person, workspace)
    value = {"amount": limit, "unit": unit, "period": period, "per_person": person}
    summary = f"set a budget of {budget.describe()}"
    await context.change(summary, {_key(period, person): value}, workspace=workspace)
    return f"The budget is now {await _standing(context, budget)}{await unpriced_warning(context)}"


@command("budget show", admin=True)
async def show_budgets(context: CommandContext) -> str:
    """Show the budgets that hold here, and how much of each is used"""
    lines = [f"- {await _standing(context, budget)}" for budget in context.rules.budgets]
    return "\n".join(lines) + await unpriced_warning(context) if lines else "There is no budget here."


@command("budget remove", admin=True)
async def remove_budget(
    context: CommandContext,
    period: Period = argument("day or month"),
    person: bool = _PERSON,
    workspace: bool = WORKSPACE,
) -> str:
    """Remove a budget"""
    key = _key(period, person)
    setting = context.own_settings(workspace).get(key)
    if setting is None:
        raise Refused(f"No such budget is set {context.place(workspace)}. `budget show` lists them.")
    budget = Budget(**setting.value, workspace=workspace).describe()
    await context.change(f"removed the budget of {budget}", {key: None}, workspace=workspace)
    return f"The budget of {budget} is removed."


@command("usage", admin=True)
async def usage(
    context: CommandContext,
    days: str = argument(f"How many days, up to {_MOST_DAYS}", "7"),
    workspace: bool = WORKSPACE,
) -> str:
    """Show questions, tokens, cost and tool failures by day, channel, person and tool"""
    used = await context.store.ledger.use(context.where, read_days(days, _MOST_DAYS), workspace=workspace)
    period = f"{context.place(workspace)} in the last {count(len(used), 'day')} (UTC)"
    if not any(day.total for day in used):
        return f"Nothing was used {period}."
    names = {person: name for day in used for person, name in day.names.items()}
    people = _ranked(_summed(day.people for day in used), "tokens")
    # Another channel's own tools go unnamed, since that channel may be private.
    known = context.rules.tools
    rows_by_tool = (
        {name if name in known or not workspace else "(others)": row}
        for day in used
        for name, row in day.tools.items()
    )
    tools = _ranked(_summed(rows_by_tool), "calls")
    sections = [
        f"Usage {period}. Cost counts only models whose price is known.",
        *_results(_summed({"": day.total} for day in used)[""]),
        _use_table("Day", [(str(day.day), day.total) for day in used if day.total]),
        *([await _channel_table(context, _summed(day.channels for day in used))] if workspace else []),
        _use_table("Person", [(_label(names.get(person, person)), row) for person, row in people]),
    ]
    if tools:
        rows = [(_label(tool), f"{row['calls']:,.0f}", f"{row['failures']:,.0f}") for tool, row in tools]
        sections.append(_table(("Tool", "Calls", "Failures"), rows))
    return "\n\n".join(sections)


@command("pause", admin=True)
async def pause(context: CommandContext, workspace: bool = WORKSPACE) -> str:
    """Stop answering, and spend nothing, until `resume`"""
    await context.change("paused the bot", {"paused": True}, workspace=workspace)
    return _paused(context, workspace)


@command("resume", admin=True)
async def resume(context: CommandContext, workspace: bool = WORKSPACE) -> str:
    """Answer again after `pause`"""
    was_paused = "paused" in context.own_settings(workspace)
    if was_paused:
        await context.change("resumed the bot", {"paused": None}, workspace=workspace)
    if still := context.rules.find("paused"):
        return _paused(context, still.workspace)
    return f"I'm answering again {context.place(workspace)}." if was_paused else "I'm not paused."


async def unpriced_warning(context: CommandContext) -> str:
    """Names each model that a dollar budget here would fail to count."""
    services, in_dollars = context.services, [b for b in context.rules.budgets if b.unit == "usd"]
    models = {context.rules.model} if in_dollars else set()
    if any(budget.workspace for budget in in_dollars):
        models |= {(await services.rules(room)).model for room in await context.rooms(workspace=True)}
    warnings = ""
    for name in sorted({name for model in models for name in await services.models.unpriced(model)}):
        warnings += f"\n⚠️ The price of `{name}` is unknown, so a dollar budget cannot count its calls."
        warnings += " Set a budget in tokens"
        if name == services.settings.model_name:
            warnings += ", or have the operator set `THREADHAND_PRICE_INPUT` and `THREADHAND_PRICE_OUTPUT`"
        warnings += "."
    return warnings


async def _channel_table(context: CommandContext, channels: Mapping[str, Counter[str]]) -> str:
    """Names this channel and the busiest public ones. The rest are added up, so that none stands out."""
    here = context.where
    direct = {room.channel for room in await context.rooms(workspace=True) if room.direct}
    named: dict[Conversation, Counter[str]] = {}
    pooled: dict[str, Counter[str]] = {}
    for id, row in sorted(channels.items(), key=lambda item: -item[1]["tokens"]):
        channel = Conversation(platform=here.platform, workspace=here.governing_workspace, channel=id)
        if id in direct:
            pooled.setdefault("(DMs)", Counter()).update(row)
        elif id == here.channel or (len(named) < _MOST_ROWS and await context.is_public(channel)):
            named[channel] = row
        else:
            pooled.setdefault("(others)", Counter()).update(row)
    names = await asyncio.gather(*map(context.surface.channel_name, named))
    labels = [name if _CHANNEL_MENTION.fullmatch(name) else _label(name) for name in names]
    return _use_table("Channel", [*zip(labels, named.values(), strict=True), *pooled.items()])


def _paused(context: CommandContext, workspace: bool) -> str:
    return f"I'm paused {context.place(workspace)}. `resume{' --workspace' if workspace else ''}` ends that."


async def _standing(context: CommandContext, budget: Budget) -> str:
    spent = await context.store.ledger.spent(Payer(context.where, context.call.author), budget)
    used = f"{'You have used' if budget.per_person else 'Used so far:'} {budget.spell(spent)}"
    return f"{budget.describe()}. {used}. It {budget.resets()}."


def _results(total: Counter[str]) -> list[str]:
    lines = []
    if asked := round(total["answered"] + total["unanswered"]):
        answered = total["answered"]
        lines.append(f"Answered: {answered / asked:.0%} ({answered:,.0f} of {count(asked, 'question')}).")
    if total["up"] or total["down"]:
        lines.append(f"Votes: {total['up']:,.0f} up, {total['down']:,.0f} down.")
    return [" ".join(lines)] if lines else []


def _key(period: Period, per_person: bool) -> str:
    return f"budget:{'person' if per_person else 'shared'}:{period}"


def _summed(days: Iterable[Mapping[str, Mapping[str, float]]]) -> dict[str, Counter[str]]:
    sums: dict[str, Counter[str]] = {}
    for day in days:
        for name, row in day.items():
            sums.setdefault(name, Counter()).update(row)
    return sums


def _ranked(rows: Mapping[str, Counter[str]], by: str) -> list[tuple[str, Counter[str]]]:
    return sorted(rows.items(), key=lambda item: -item[1][by])[:_MOST_ROWS]


def _use_table(subject: str, rows: Iterable[tuple[str, Mapping[str, float]]]) -> str:
    def cells(name: str, row: Mapping[str, float]) -> tuple[str, ...]:
        questions, tokens, failures = (
            f"{row.get(unit, 0):,.0f}" for unit in ("questions", "tokens", "failures")
        )
        return name, questions, tokens, dollars(row.get("usd", 0)), failures

    return _table((subject, "Questions", "Tokens", "Cost", "Tool failures"), [cells(*row) for row in rows])


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    rule = ("---", *["--:"] * (len(header) - 1))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _label(name: str) -> str:
    return escape_markdown(one_line(name, 40))
