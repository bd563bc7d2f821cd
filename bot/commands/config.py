"""`config ...`: a channel's instructions, model, time zone, retention and limits."""

import asyncio
import re
from typing import Any, Literal, get_args

from bot.channel.rules import Rules
from bot.commands.context import CommandContext
from bot.commands.parse import quoted
from bot.commands.spending import unpriced_warning
from bot.commands.table import WORKSPACE, argument, command
from bot.commands.values import read_rate, read_retention, read_steps, read_switch, read_timezone
from bot.common.errors import Refused
from bot.common.templates import variables_in
from bot.common.wording import any_case, count, duration, hint
from bot.config import BUILTIN_MODEL
from bot.reply.markdown import code_block

Key = Literal[
    "instructions",
    "model",
    "timezone",
    "retention",
    "steps",
    "rate",
    "follow",
    "listen",
    "channels",
    "outsiders",
]

_INSTRUCTION_CHARACTERS = 6000
_NO_DOCUMENTS = "\n⚠️ I can search no documents here yet. `tools why docs` gives the reason."


@command("config set", admin=True)
async def set_config(
    context: CommandContext,
    key: Key = argument("What to set"),
    value: str = argument("Its new value", rest=True, suggest="config values"),
    workspace: bool = WORKSPACE,
) -> str:
    """Set the instructions, the model or another of the settings"""
    workspace = workspace or key == "channels"  # it says which of the workspace's channels count
    stored_as, chosen = f"config:{key}", await _read(context, key, value)
    await context.change(f"set {key} to {_spell(key, chosen)}", {stored_as: chosen}, workspace=workspace)
    place = context.place(workspace, stored_as)
    if key == "instructions":
        unset = [f"`{{{name}}}`" for name in variables_in(chosen) if name not in context.rules.variables]
        warning = f"\n⚠️ No value yet for {', '.join(unset)}. `vars set` gives one." if unset else ""
        return f"The instructions are set {place}.{warning}"
    warning = await unpriced_warning(context) if key == "model" else ""
    if key == "retention":
        warning = " Anything older is erased, and `undo` does not bring it back."
    if key == "listen" and chosen == "questions":
        warning = " I answer a new question with no mention if the documents cover it. `gaps` lists the rest."
        warning += "" if context.rules.looks_up_documents else _NO_DOCUMENTS
    if key == "channels" and chosen == "listed":
        warning = " I answer only where an admin gives `access open`, and in DMs after `access open --dms`."
    return f"`{key}` is now {quoted(_spell(key, chosen))} {place}.{warning}"


@command("config show", admin=True)
async def show_config(context: CommandContext) -> str:
    """Show these settings, and where each comes from"""
    rules, lines = context.rules, []
    for name in reversed(get_args(Key)):
        origin = context.origin(f"config:{name}", "the default")
        if name == "instructions" and (found := rules.find("config:instructions")):
            lines.append(f"- `instructions` ({origin}):\n\n{code_block(found.value)}")
        else:
            lines.append(f"- `{name}`: {_in_force(rules, name)} ({origin})")
    return "\n".join(lines)


@command("config reset", admin=True)
async def reset_config(
    context: CommandContext, key: Key = argument("What to reset"), workspace: bool = WORKSPACE
) -> str:
    """Take a setting back, so that the default holds"""
    workspace = workspace or key == "channels"
    place = context.place(workspace)
    if f"config:{key}" not in context.own_settings(workspace):
        return f"`{key}` is not set {place}."
    await context.change(f"reset {key}", {f"config:{key}": None}, workspace=workspace)
    return f"`{key}` is reset {place}. Here it is now {_in_force(context.rules, key)}."


async def _read(context: CommandContext, name: Key, text: str) -> Any:
    match name:
        case "instructions":
            if len(text) > _INSTRUCTION_CHARACTERS:
                raise Refused(f"Instructions can have at most {_INSTRUCTION_CHARACTERS:,} characters.")
            return text
        case "model":
            return _read_model(context, text.strip("`"))
        case "timezone":
            return await asyncio.to_thread(read_timezone, text)
        case "retention":
            return read_retention(text)
        case "steps":
            return read_steps(text)
        case "rate":
            return read_rate(text)
        case "follow" | "outsiders":
            return read_switch(text)
        case "listen":
            return _read_either(text, "mentions", "questions")
        case "channels":
            return _read_either(text, "all", "listed")


def _read_either(text: str, one: str, other: str) -> str:
    if text.lower() not in (one, other):
        raise Refused(f"{quoted(text)} is neither `{one}` nor `{other}`.")
    return text.lower()


def _read_model(context: CommandContext, text: str) -> str:
    settings = context.services.settings
    offered = dict.fromkeys((settings.model_name, *settings.allowed_models))
    name = any_case(text, (*offered, BUILTIN_MODEL))
    if not re.fullmatch(r"[\w.:/@+-]{1,200}", name):
        raise Refused(f"{quoted(text)} is no model name. Give one such as `{settings.model_name}`.")
    if not context.rules.may_choose_model(name):
        raise Refused(f"The operator does not offer the model {quoted(name)}. {hint(name, offered)}")
    return name


def _in_force(rules: Rules, name: Key) -> str:
    return quoted(_spell(name, getattr(rules, name)) or "none")


def _spell(name: Key, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if name == "retention":
        return duration(value)
    if name == "rate":
        return f"{count(value[0], 'question')} a person in {duration(value[1])}" if value[0] else "off"
    return str(value)
