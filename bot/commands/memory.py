"""`memory show`, `memory clear` and `forget me`."""

from collections.abc import Sequence

from bot.commands.context import CommandContext
from bot.commands.table import command
from bot.commands.turns import stop_turn
from bot.common.wording import count, duration, one_line
from bot.messages import Conversation, Person
from bot.reply.markdown import escape_markdown
from bot.store import keys

_EXCHANGES_SHOWN = 8
_NOTES_SHOWN = 20
_FILES_SHOWN = 50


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

    def plain(text: str, limit: int = 120) -> str:
        return escape_markdown(one_line(text, limit))

    sections = {
        "Notes": [f"- {plain(note.author.label)}: {plain(note.text)}" for note in notes],
        "Summary": [plain(summary, 2000)] if summary else [],
        "Latest exchanges": [
            f"- {plain(exchange.author.label)}: {plain(exchange.question)} → {plain(exchange.answer)}"
            for exchange in exchanges
        ],
        "Files": [", ".join(plain(file.name, 40) for file in files)] if files else [],
    }
    heading = (
        f"I remember {count(exchange_count, 'exchange')} with their steps, {count(note_count, 'note')} and "
        f"{count(len(files), 'file')} here. Each is kept for {duration(retention)}."
    )
    return "\n\n".join(
        [heading, *(f"**{title}**\n" + "\n".join(lines) for title, lines in sections.items() if lines)]
    )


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
    erased = await _erase(context, await context.rooms(workspace=True), context.call.author)
    return f"I erased what you said to me in this workspace, with my answers: {erased}."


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
