"""The command table, and the one path from a call to its reply. Permission is checked here."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from bot.commands import (
    access,
    config,
    documents,
    documents_add,
    feedback,
    general,
    history,
    memory,
    muting,
    run,
    schedules,
    spending,
    tools,
    turns,
    variables,
)
from bot.commands.context import CommandContext
from bot.commands.parse import find_command, parse_arguments, validate
from bot.commands.table import Command, mark
from bot.common.errors import Refused, StoreUnavailable
from bot.common.fair_queue import work_for
from bot.common.limits import QUESTION_CHARACTERS
from bot.common.redaction import clean
from bot.common.wording import problems
from bot.messages import File, Incoming
from bot.platform import CommandReply, SurfaceError
from bot.reply.split import close_fence
from bot.telemetry.logs import turn_ref

log = logging.getLogger(__name__)

CORE_COMMANDS: tuple[Command, ...] = tuple(
    value
    for group in (
        general,
        run,
        turns,
        muting,
        schedules,
        tools,
        config,
        access,
        variables,
        spending,
        feedback,
        history,
        memory,
        documents_add,
        documents,
    )
    for value in vars(group).values()
    if isinstance(value, Command)
)

# Slack takes five messages in answer to one command.
_REPLY_CHARACTERS = 7000
_MENTION = re.compile(r"<(?:@[!&]?\w+|!subteam\^[^<>]+)>")
_MOST_MENTIONS = 20


def _is_unrestricted(text: str, commands: Sequence[Command]) -> bool:
    """Whether the text is a command that works whatever the access rules say."""
    try:
        return find_command(text, commands)[0].unrestricted
    except Refused:
        return False


async def dispatch(context: CommandContext) -> CommandReply:
    call = context.call
    ref = Incoming(id=call.id, conversation=call.conversation, author=call.author, text="").ref
    turn_ref.set(ref)
    work_for(call.conversation.platform, call.conversation.channel, call.author.id)
    try:
        reply = await _run(context)
    except Refused as refusal:
        reply = CommandReply(str(refusal), ok=False)
    except (StoreUnavailable, SurfaceError) as error:
        log.warning("command failed: %s", error)
        reply = CommandReply(
            f"I can't do that just now. Please try again in a moment. (Reference {ref})", ok=False
        )
    except Exception:
        log.exception("command crashed")
        reply = CommandReply(f"Sorry, something went wrong on my side. (Reference {ref})", ok=False)
    return _fitted(reply)


async def _run(context: CommandContext) -> CommandReply:
    call = context.call
    if len(call.text) + sum(len(str(value)) for value in call.arguments.values()) > QUESTION_CHARACTERS:
        raise Refused(f"A command can have at most {QUESTION_CHARACTERS:,} characters.")
    text = call.name or clean(call.text)
    await context.load_rules()
    if not _is_unrestricted(text, context.commands):
        await context.require_access()
    command, rest = find_command(text, context.commands)
    needs_admin = command.admin and not (command.anyone_in_dm and call.conversation.direct)
    if needs_admin and not await context.is_admin():
        advice = " If you are one, try it in a channel." if call.conversation.direct else ""
        raise Refused(f"Only an admin can use `{command.name}`.{advice}")
    given = call.arguments if call.name else parse_arguments(command, rest)
    try:
        arguments = validate(command, {k: clean(v) if isinstance(v, str) else v for k, v in given.items()})
    except ValidationError as error:
        raise Refused(f"{problems(error)}.") from None
    values = dict(arguments)
    for name, field in command.arguments.model_fields.items():
        if isinstance(values[name], str) and not mark(field, "ids"):
            values[name] = await _with_names(context, values[name])
    reply = await command.run(context, **values)
    log.info("command", extra={"command": command.name, "platform": call.conversation.platform})
    return CommandReply(reply) if isinstance(reply, str) else reply


async def _with_names(context: CommandContext, text: str) -> str:
    """Mentions as people see them, since an id means nothing to a reader or a model."""
    for mention in list(dict.fromkeys(_MENTION.findall(text)))[:_MOST_MENTIONS]:
        if subject := await context.surface.identify(context.where, mention):
            text = text.replace(mention, f"@{subject.label}")
    return text


def _fitted(reply: CommandReply) -> CommandReply:
    text = clean(reply.text)
    if len(text) <= _REPLY_CHARACTERS:
        return replace(reply, text=text)
    # A file may be visible to the whole channel, so what is private is only cut.
    files = reply.files or (() if reply.private else (File("reply.md", text.encode(), "text/markdown"),))
    more = f"That is only the start. See {files[0].name}." if files else "That is as much as fits here."
    return replace(reply, text=f"{close_fence(text[:_REPLY_CHARACTERS])}\n\n{more}", files=files)
