"""`tools ...`: which tools a channel has, and their options."""

import re
from dataclasses import replace
from typing import Literal

from pydantic import ValidationError

from bot.channel.rules import Mode, Rules
from bot.commands.context import CommandContext
from bot.commands.parse import choices, quoted
from bot.commands.table import PAGE, WORKSPACE, argument, command
from bot.commands.values import read_page
from bot.common.errors import Refused
from bot.common.wording import any_case, hint, one_line, problems
from bot.platform import Button, CommandReply
from bot.reply.markdown import escape_markdown
from bot.tool import Tool

_NAME = argument("The tool's name", suggest="tools")
_PER_PAGE = 20
_MODE_WORDS = {"on": "on", "off": "off", "ask": "on, with approval for each call"}
_MARKS = {"on": "🟢", "off": "⚪", "ask": "🟡"}


@command("tools list")
async def list_tools(context: CommandContext, page: str = PAGE) -> CommandReply:
    """List the tools, and which are on here"""
    return _listing(context, read_page(page))


@command("tools why")
async def why(context: CommandContext, name: str = _NAME) -> CommandReply:
    """Say which rule makes a tool on or off here, and show its options"""
    rules, tool = context.rules, context.tool(name)
    verdict = rules.verdict(tool)
    lines = [f"`{tool.name}` is **{_MODE_WORDS[verdict.mode]}**: {escape_markdown(verdict.rule)}."]
    for option, value in rules.options(tool) or ():
        origin = context.origin(f"option:{tool.name}:{option}", "the default")
        about = tool.options.model_fields[option].description
        lines.append(
            f"- `{option}` is {quoted(str(value or 'unset'))} ({origin}){f'. {about}' if about else ''}"
        )
    return CommandReply("\n".join(lines), private=False)


@command("tools enable", admin=True)
async def enable(context: CommandContext, name: str = _NAME, workspace: bool = WORKSPACE) -> str:
    """Switch a tool on"""
    return await _set_mode(context, name, "on", workspace)


@command("tools disable", admin=True)
async def disable(context: CommandContext, name: str = _NAME, workspace: bool = WORKSPACE) -> str:
    """Switch a tool off"""
    return await _set_mode(context, name, "off", workspace)


@command("tools ask", admin=True)
async def ask(context: CommandContext, name: str = _NAME, workspace: bool = WORKSPACE) -> str:
    """Switch a tool on, with approval for each call"""
    return await _set_mode(context, name, "ask", workspace)


@command("tools switch", admin=True, hidden=True)
async def switch(
    context: CommandContext, name: str = _NAME, mode: Literal["on", "off"] = argument("The new state")
) -> CommandReply:
    """Switch a tool from the list, and show the list again"""
    chosen = await _mode_before_off(context, context.tool(name)) if mode == "on" else mode
    await _set_mode(context, name, chosen, workspace=False)
    page = list(context.rules.tools).index(context.tool(name).name) // _PER_PAGE
    return replace(_listing(context, page), replaces=True)


@command("tools set", admin=True)
async def set_option(
    context: CommandContext,
    name: str = _NAME,
    option: str = argument("The option's name", suggest="options"),
    value: str = argument("Its new value", rest=True, suggest="option values"),
    workspace: bool = WORKSPACE,
) -> str:
    """Set one of a tool's options, such as Wikipedia's language"""
    tool = context.tool(name)
    fields = tool.options.model_fields
    option = any_case(option, fields)
    if option not in fields:
        raise Refused(f"`{tool.name}` has no option {quoted(option)}. {hint(option, fields)}")
    spelled = {str(choice).lower(): choice for choice in choices(fields[option])}
    try:
        chosen = tool.options.model_validate({option: spelled.get(value.lower(), value)})
    except ValidationError as error:
        raise Refused(f"{quoted(value)} won't do for {problems(error)}.") from None
    key, value = f"option:{tool.name}:{option}", chosen.model_dump(mode="json")[option]
    await context.change(f"set {tool.name}'s {option} to {value}", {key: value}, workspace=workspace)
    place = context.place(workspace, key)
    return f"The `{option}` of `{tool.name}` is now {quoted(str(value))} {place}."


@command("tools reset", admin=True)
async def reset(context: CommandContext, name: str = _NAME, workspace: bool = WORKSPACE) -> str:
    """Take back a tool's state and options, so that the defaults hold"""
    tool, place = context.tool(name), context.place(workspace)
    keys = settings_of(context, tool.name, workspace)
    if not keys:
        return f"Nothing is set for `{tool.name}` {place}."
    await context.change(f"reset {tool.name}", dict.fromkeys(keys), workspace=workspace)
    return f"`{tool.name}` is reset {place}. Here it is now {_MODE_WORDS[context.rules.verdict(tool).mode]}."


def settings_of(context: CommandContext, name: str, workspace: bool) -> list[str]:
    """The keys of a tool's state and options that are set at one level."""
    own = context.own_settings(workspace)
    return [key for key in own if key == f"tool:{name}" or key.startswith(f"option:{name}:")]


async def _set_mode(context: CommandContext, name: str, mode: Mode, workspace: bool) -> str:
    tool = context.tool(name)
    verdict, key = context.rules.verdict(tool), f"tool:{tool.name}"
    if verdict.locked and mode != "off":
        raise Refused(f"`{tool.name}` cannot be switched on: {escape_markdown(verdict.rule)}.")
    await context.change(f"switched {tool.name} {_MODE_WORDS[mode]}", {key: mode}, workspace=workspace)
    state = _MODE_WORDS["ask" if mode == "on" and tool.needs_approval else mode]
    return f"`{tool.name}` is now {state} {context.place(workspace, key)}."


async def _mode_before_off(context: CommandContext, tool: Tool) -> Mode:
    """So that Disable and then Enable does not drop the need for approval."""
    key, changes = f"tool:{tool.name}", await context.store.settings.history(context.where)
    for workspace in (False, True):
        earlier = (
            change.before[key] for change in changes if change.workspace == workspace and key in change.before
        )
        for setting in (context.own_settings(workspace).get(key), *earlier):
            if setting is None:
                break
            if setting.value != "off":
                return "ask" if setting.value == "ask" else "on"
    return "on"


def _listing(context: CommandContext, page: int) -> CommandReply:
    rules = context.rules
    tools = list(rules.tools.values())
    page = min(page, max(len(tools) - 1, 0) // _PER_PAGE)
    shown = tools[page * _PER_PAGE : (page + 1) * _PER_PAGE]
    buttons = [
        _switch(rules, tool) for tool in shown if not (context.where.direct or rules.verdict(tool).locked)
    ]
    lines = [_line(rules, tool) for tool in shown]
    if len(tools) > (page + 1) * _PER_PAGE:
        lines.append(f"\n`tools list {page + 2}` has more.")
        buttons.append(Button("More", f"tools list {page + 2}"))
    return CommandReply("\n".join(lines) or "There are no tools.", buttons=tuple(buttons), private=False)


def _line(rules: Rules, tool: Tool) -> str:
    verdict = rules.verdict(tool)
    about = verdict.rule if verdict.locked else re.split(r"\.\s+(?=[A-Z])", tool.description)[0].rstrip(".")
    return f"- {_MARKS[verdict.mode]} `{tool.name}` ({verdict.mode}): {escape_markdown(one_line(about, 100))}"


def _switch(rules: Rules, tool: Tool) -> Button:
    if rules.verdict(tool).mode == "off":
        return Button(f"Enable {tool.name}", f"tools switch {tool.name} on", "primary")
    return Button(f"Disable {tool.name}", f"tools switch {tool.name} off")
