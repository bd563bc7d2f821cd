"""`docs list`, `docs show` and `docs remove`."""

from typing import NamedTuple

from bot.channel.rules import DOCS_TOOL, Found
from bot.commands.context import CommandContext
from bot.commands.parse import quoted
from bot.commands.table import PAGE, WORKSPACE, argument, command
from bot.commands.values import read_page
from bot.common.errors import Refused
from bot.common.wording import count, nearest, one_line
from bot.reply.markdown import escape_markdown, inline_code
from bot.store.documents import SETTING_PREFIX, Listing

_NAME = argument("The document's name", rest=True, suggest="documents")
_PER_PAGE = 25
_MOST_UNREAD = 21
_NONE = "There are no documents here. An admin can add some with `docs add`."


class _Listed(NamedTuple):
    listing: Listing
    origin: str


@command("docs list")
async def list_documents(context: CommandContext, page: str = PAGE) -> str:
    """List the documents that can be searched here"""
    listed, start = await _listed(context), read_page(page) * _PER_PAGE
    lines = [
        f"- {inline_code(listing.name)}: {size(listing)}; {origin}"
        + "; not all was read" * bool(listing.unread)
        for listing, origin in listed[start : start + _PER_PAGE]
    ]
    if len(listed) > start + _PER_PAGE:
        lines.append(f"\n`docs list {start // _PER_PAGE + 2}` has more.")
    return "\n".join([*(lines or ["There are no more." if listed else _NONE]), *warnings(context)])


@command("docs show")
async def show(context: CommandContext, name: str = _NAME) -> str:
    """Show a document's size and date, and what of it was not read"""
    lines, model = [], context.services.settings.embedding_model
    for listing, origin in await _named(context, name):
        lines.append(f"{inline_code(listing.name)}: {size(listing)}; {origin}.")
        if listing.url:
            lines.append(f"From {inline_code(listing.url)}, as it was then.")
        if model and listing.embedding_model != model:
            lines.append(f"It has no embeddings of {inline_code(model)}, so it is found by its words alone.")
        lines += unread(listing) or ["All of it was read."]
    return "\n".join(lines)


@command("docs remove", admin=True)
async def remove(context: CommandContext, name: str = _NAME, workspace: bool = WORKSPACE) -> str:
    """Take a document out of every search"""
    key, place = setting_key(name), context.place(workspace)
    if not (setting := context.own_settings(workspace).get(key)):
        listing, origin = (await _named(context, name))[0]
        mend = (
            "Try with or without `--workspace`"
            if context.rules.find(key)
            else "Only the operator can remove it"
        )
        raise Refused(f"{quoted(listing.name)} was not added {place} ({origin}). {mend}.")
    name = setting.value["name"]
    await context.change(f"removed the document {name}", {key: None}, workspace=workspace)
    return f"{inline_code(name)} is removed {place}. For 7 days, `undo` can bring it back."


def setting_key(name: str) -> str:
    return SETTING_PREFIX + " ".join(name.split()).casefold()


def size(listing: Listing) -> str:
    files = [count(listing.files, "file")] * (listing.files != 1)
    pages = [count(listing.pages, "page")] * bool(listing.pages)
    return ", ".join([*files, *pages, count(listing.characters, "character")])


def unread(listing: Listing) -> list[str]:
    lines = [f"- {escape_markdown(one_line(line, 250))}" for line in listing.unread[:_MOST_UNREAD]]
    if len(listing.unread) > _MOST_UNREAD:
        lines.append(f"- and {len(listing.unread) - _MOST_UNREAD:,} more")
    return ["⚠️ Not read:", *lines, ""] if lines else []


def warnings(context: CommandContext) -> list[str]:
    """Why documents that exist are not searched here."""
    rules, lines = context.rules, []
    wider = context.services.toolkit.folders or any(
        key.startswith(SETTING_PREFIX) for key in rules.stored.workspace
    )
    if rules.outsiders and wider:
        lines.append("\n⚠️ `outsiders` is on here, so only this channel's own documents are searched.")
    if rules.has_documents and (verdict := rules.verdict(rules.tools[DOCS_TOOL])).mode == "off":
        lines.append(f"\n⚠️ Nothing is searched, since `{DOCS_TOOL}` is off: {escape_markdown(verdict.rule)}.")
    return lines


async def _listed(context: CommandContext) -> list[_Listed]:
    rules = context.rules
    listed = [
        _Listed(
            Listing.model_validate(setting.value),
            escape_markdown(rules.origin(Found(setting, workspace)).replace("set", "added", 1)),
        )
        for workspace in (False, True)
        for setting in rules.documents(workspace).values()
    ]
    folders = await context.services.folders.listings() if rules.reaches_folders else []
    return listed + [_Listed(listing, "the operator's folder") for listing in folders]


async def _named(context: CommandContext, name: str) -> list[_Listed]:
    listed = await _listed(context)
    if found := [each for each in listed if setting_key(each.listing.name) == setting_key(name)]:
        return found
    close = nearest(name, [each.listing.name for each in listed])
    advice = f"Did you mean {inline_code(close)}?" if close else "`docs list` shows what there is."
    if not close and any(each.listing.files > 1 for each in listed):
        advice += " Files that were added together go by one name."
    raise Refused(f"There is no document {quoted(name)} here. {advice}")
