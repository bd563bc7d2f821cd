"""`memory show`, `memory forget`, `memory clear` and `forget me`."""

from collections.abc import Sequence

from bot.commands.context import CommandContext
from bot.commands.schedules import cancel_all_of
from bot.commands.table import argument, command
from bot.commands.turns import stop_turn
from bot.common.errors import Refused
from bot.common.threads import in_thread
from bot.common.wording import count, duration, one_line
from bot.messages import Conversation, Exchange, Gap, Note, Person
from bot.reply.markdown import escape_markdown
from bot.search.memory import short_id
from bot.search.terms import holds_all
from bot.store import keys
from bot.store.memory import whole_workspace

_EXCHANGES_SHOWN = 8
_NOTES_SHOWN = 20
_FILES_SHOWN = 50
_CANDIDATES_SHOWN = 8


@command("memory show")
async def show(context: CommandContext) -> str:
    """Show what is remembered here"""
    memory, where, retention = context.store.memory, context.where, context.rules.retention
    exchange_count, exchanges = await memory.exchanges(where, _EXCHANGES_SHOWN, retention)
    note_count, notes = await memory.notes(where, _NOTES_SHOWN, retention)
    files = await memory.attachments(where, _FILES_SHOWN, retention)
    summary = await memory.summary(where)
    if not (exchanges or notes or files or summary):
        return "Nothing is remembered here."

    sections = {
        "Notes": [_listed(note) for note in notes],
        "Summary": [_plain(summary, 2000)] if summary else [],
        "Latest exchanges": [_listed(exchange) for exchange in exchanges],
        "Files": [", ".join(_plain(file.name, 40) for file in files)] if files else [],
    }
    heading = (
        f"I remember {count(exchange_count, 'exchange')} with their steps, {count(note_count, 'note')} and "
        f"{count(len(files), 'file')} here. Each is kept for {duration(retention)}."
    )
    return "\n\n".join(
        [heading, *(f"**{title}**\n" + "\n".join(lines) for title, lines in sections.items() if lines)]
    )


@command("memory forget")
async def forget(
    context: CommandContext, what: str = argument("Words from it, or its id in `memory show`", rest=True)
) -> str:
    """Erase one note or exchange of your own, for good. Admins may erase anybody's"""
    items = await context.services.memory_search(context.where, context.rules).items_meant(what)
    items = items or [*await _gaps_meant(context, what)]
    if not items:
        raise Refused("Nothing that I remember here has those words or that id. `memory show` lists ids.")
    if len(items) > 1:
        listed = "\n".join(map(_listed, items[:_CANDIDATES_SHOWN]))
        raise Refused(f"That fits more than one, so I erased nothing. Give an id, or more words:\n{listed}")
    [item] = items
    if item.author.id != context.call.author.id and not await context.is_admin():
        raise Refused(f"Only {_plain(item.author.label)} or an admin can erase this:\n{_listed(item)}")
    erased = await context.store.memory.forget(context.where, item)
    await context.store.database.compact()
    rest = "the exchange in which it was given" if isinstance(item, Note) else "its notes"
    return f"I erased this{f', with {rest}' if erased > 1 else ''}:\n{_listed(item)}"


@command("memory clear", admin=True, anyone_in_dm=True)
async def clear(context: CommandContext) -> str:
    """Erase this channel's memory, for good. In a DM, anyone can"""
    rooms = [] if context.where.private else await context.rooms(workspace=False)
    erased = await _erase(context, rooms, person=None)
    await context.change("cleared the memory", {}, workspace=False)
    return f"The memory here is erased: {erased}."


@command("forget me", unrestricted=True)
async def forget_me(context: CommandContext) -> str:
    """Erase everything that you said to the bot in this workspace, for good"""
    rooms = await context.rooms(workspace=True)
    cancelled = await cancel_all_of(context, rooms)
    erased = await _erase(context, [*rooms, whole_workspace(context.where)], context.call.author)
    also = f" I also cancelled {count(cancelled, 'schedule')} of yours." if cancelled else ""
    return f"I erased what you said to me in this workspace, with my answers: {erased}.{also}"


async def _gaps_meant(context: CommandContext, what: str) -> list[Gap]:
    """A help channel's unanswered question has no exchange."""
    gaps = await context.store.feedback.gaps(context.where, context.rules.retention)
    named = [gap for gap in gaps if short_id(gap.id) == what.strip("`").lower()]
    return named or await in_thread(lambda: [gap for gap in gaps if holds_all(gap.question, what)])


def _listed(item: Exchange | Note) -> str:
    said = _plain(item.text) if isinstance(item, Note) else f"{_plain(item.question)} → {_plain(item.answer)}"
    said = said.removesuffix(" → ")
    return f"- `{short_id(item.id)}` {_plain(item.author.label)}: {said}"


def _plain(text: str, limit: int = 120) -> str:
    return escape_markdown(one_line(text, limit))


async def _erase(context: CommandContext, rooms: Sequence[Conversation], person: Person | None) -> str:
    """Returns how much, in words."""
    erased = withdrawn = 0
    for name, room in {keys.room(room): room for room in (context.where, *rooms)}.items():
        erased += await context.store.memory.erase(room, person)
        # Text also lies in the inbox, where a wait for approval could keep it for long.
        for turn in await context.store.inbox.open_turns(room):
            if keys.room(turn.incoming.conversation) != name:
                continue
            if person:
                withdrawn += await context.store.inbox.withdraw(turn, person)
            if turn.awaits_approval and (person is None or turn.incoming.author.id == person.id):
                await stop_turn(context, turn)
    await context.store.files.recount(context.where, person)
    await context.store.database.compact()
    unanswered = f", and {count(withdrawn, 'question')} that I had not got to" if withdrawn else ""
    return count(erased, "item") + unanswered
