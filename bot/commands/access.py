"""`access ...`: whom the bot answers, and where."""

import re
from collections.abc import Mapping

from bot.channel.access import CHANNEL_KEY, DMS_KEY, Roster, Ruling, roster
from bot.channel.rules import Found
from bot.commands.context import CommandContext
from bot.commands.parse import quoted
from bot.commands.table import WORKSPACE, argument, command
from bot.common.errors import Refused
from bot.common.wording import one_line
from bot.messages import Person
from bot.platform import Subject, SurfaceError
from bot.reply.markdown import escape_markdown

_MOST_ENTRIES = 500
_USER = argument("A mention or id", rest=True, ids=True)
_WHO = argument("A person, role or group", rest=True, ids=True)
_DMS = argument("For all DMs", False)
_LISTED = {"allow": "allowed", "block": "blocked"}


@command("access block", admin=True)
async def block(context: CommandContext, user: str = _USER, workspace: bool = WORKSPACE) -> str:
    """Ignore a person"""
    subject = await _identify(context, user)
    if subject.group:
        raise Refused("Only a person can be blocked. To keep a group out, `access allow` the others.")
    if subject.id == context.call.author.id:
        raise Refused("You can't block yourself: admins are always answered.")
    await _add(context, "block", subject, workspace)
    reply = f"{_name(subject)} is blocked {context.place(workspace)}."
    if not workspace:
        reply += " `--workspace` covers every channel and DMs."
    return reply + await _surprise(context, subject, answered=False)


@command("access unblock", admin=True)
async def unblock(context: CommandContext, user: str = _USER, workspace: bool = WORKSPACE) -> str:
    """Take a block back"""
    subject = await _remove(context, "block", user, workspace)
    reply = f"{_name(subject)} is no longer blocked {context.place(workspace)}."
    return reply + await _surprise(context, subject, answered=True)


@command("access allow", admin=True)
async def allow(context: CommandContext, who: str = _WHO, workspace: bool = WORKSPACE) -> str:
    """Answer only those allowed, and admins"""
    subject = await _identify(context, who)
    await _add(context, "allow", subject, workspace)
    reply = f"{_name(subject)} is allowed {context.place(workspace)}."
    reply += " Only those on the allow list, and admins, are answered."
    return reply + await _surprise(context, subject, answered=True)


@command("access remove", admin=True)
async def remove(context: CommandContext, who: str = _WHO, workspace: bool = WORKSPACE) -> str:
    """Take someone off the allow list"""
    subject = await _remove(context, "allow", who, workspace)
    reply = f"{_name(subject)} is off the allow list {context.place(workspace)}."
    if not roster(context.rules, "allow"):
        return f"{reply} The list is now empty, so it keeps nobody out."
    return reply + await _surprise(context, subject, answered=False)


@command("access open", admin=True)
async def open_channel(context: CommandContext, dms: bool = _DMS) -> str:
    """Answer in this channel"""
    reply = f"I answer in {await _set_open(context, 'opened', 'open', dms)}."
    if context.rules.channels == "all":
        reply += " To have me answer only where you open, use `config set channels listed`."
    return reply


@command("access close", admin=True)
async def close_channel(context: CommandContext, dms: bool = _DMS) -> str:
    """Stop answering in this channel"""
    # Under `listed` it is enough to leave the list, so that `channels all` later means all.
    place = await _set_open(context, "closed", None if context.rules.channels == "listed" else "closed", dms)
    return f"I no longer answer in {place}. Admins' commands still work."


@command("access show", admin=True)
async def show(
    context: CommandContext, who: str = argument("A person to explain", "", rest=True, ids=True)
) -> str:
    """Show the rules, or why a person is answered or not"""
    if not who:
        return await _overview(context)
    subject = await _identify(context, who)
    if not subject.group:
        return _explain(context, subject, await _ruling(context, subject))
    found = context.rules.find(f"allow:{subject.id}")
    state = f"on the allow list here{_origin(context, found)}" if found else "not on the allow list here"
    return f"{_name(subject)} is {state}.{await _group_warning(context)}"


async def _overview(context: CommandContext) -> str:
    rules, closed = context.rules, context.access.closed()
    allowed, blocked = roster(rules, "allow"), roster(rules, "block")
    here = f"closed: {closed.reason}{_origin(context, closed.rule)}" if closed else "open"
    lines = [
        f"- Channels: `{rules.channels}`. {'DMs are' if context.where.direct else 'This one is'} {here}",
        f"- People of other organisations: {'answered' if rules.outsiders else 'not answered'}",
        f"- Allowed: {f'admins, {_names(allowed)}' if allowed else 'everyone'}",
        f"- Blocked: {_names(blocked) or 'nobody'}",
    ]
    warning = await _group_warning(context) if any(subject.group for subject in allowed) else ""
    return "\n".join(lines) + f"\n\n`access show @name` explains one person.{warning}"


async def _identify(context: CommandContext, text: str) -> Subject:
    if subject := await context.surface.identify(context.where, text):
        return subject
    raise Refused(f"I know no person, role or group {quoted(text)}. Mention one, or give one id.")


async def _add(context: CommandContext, name: Roster, subject: Subject, workspace: bool) -> None:
    key, own = f"{name}:{subject.id}", context.own_settings(workspace)
    if key not in own and sum(other.startswith(f"{name}:") for other in own) >= _MOST_ENTRIES:
        raise Refused(f"At most {_MOST_ENTRIES} can be {_LISTED[name]} {context.place(workspace)}.")
    value = {"name": one_line(subject.name, 100), "group": subject.group}
    await context.change(f"{_LISTED[name]} {subject.label}", {key: value}, workspace=workspace)


async def _remove(context: CommandContext, name: Roster, text: str, workspace: bool) -> Subject:
    # The list comes first, since the platform may no longer know a deleted role or account.
    listed, words = roster(context.rules, name), re.findall(r"\w+", text)
    matches = [subject for subject in listed if subject.id in words] or [
        subject for subject in listed if subject.name.lower() == text.removeprefix("@").lower()
    ]
    subject = matches[0] if len(matches) == 1 else await _identify(context, text)
    key = f"{name}:{subject.id}"
    if key not in context.own_settings(workspace):
        advice = ""
        if context.rules.find(key):
            advice = " Leave out `--workspace`." if workspace else " Add `--workspace`."
        raise Refused(f"{_name(subject)} is not {_LISTED[name]} {context.place(workspace)}.{advice}")
    await context.change(f"took {subject.label} off the {name} list", {key: None}, workspace=workspace)
    return subject


async def _set_open(context: CommandContext, verb: str, value: str | None, dms: bool) -> str:
    """Returns the place, in words."""
    dms = dms or context.where.direct
    place = "DMs" if dms else "this channel"
    await context.change(f"{verb} {place}", {DMS_KEY if dms else CHANNEL_KEY: value}, workspace=dms)
    return place


async def _surprise(context: CommandContext, subject: Subject, *, answered: bool) -> str:
    """A warning if another rule keeps a change from having the effect that the admin expects."""
    try:
        if subject.group:
            return await _group_warning(context) if answered else ""
        ruling = await _ruling(context, subject)
    except SurfaceError:  # the change is made, and must not read as a failure
        return ""
    return "" if ruling.answered == answered else f"\n⚠️ {_explain(context, subject, ruling)}"


async def _group_warning(context: CommandContext) -> str:
    try:
        await context.surface.groups_of(context.where, context.call.author)
    except Refused as why:
        return f"\n⚠️ {escape_markdown(str(why))} Until then, no group lets anyone in."
    return ""


async def _ruling(context: CommandContext, subject: Subject) -> Ruling:
    return await context.access.check(Person(id=subject.id, name=subject.name), absent=True)


def _explain(context: CommandContext, subject: Subject, ruling: Ruling) -> str:
    state = "answered" if ruling.answered else "not answered"
    reason = escape_markdown(ruling.reason) + _origin(context, ruling.rule)
    return f"{_name(subject)} is **{state}** here: {reason}."


def _origin(context: CommandContext, found: Found | None) -> str:
    return f" ({escape_markdown(context.rules.origin(found))})" if found else ""


def _name(subject: Subject) -> str:
    return escape_markdown(subject.label)


def _names(entries: Mapping[Subject, Found]) -> str:
    return ", ".join(_name(subject) + " (workspace)" * found.workspace for subject, found in entries.items())
