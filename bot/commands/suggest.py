"""Autocomplete. A field's `suggest` mark says what to offer."""

import asyncio
from collections.abc import Iterable
from zoneinfo import available_timezones

from bot.commands.context import CommandContext
from bot.commands.parse import choices
from bot.commands.table import mark
from bot.common.errors import Refused, StoreUnavailable
from bot.platform import SurfaceError

_MOST = 25
_EXAMPLES = {
    "retention": ("7 days", "30 days", "90 days", "1 year"),
    "follow": ("on", "off"),
    "listen": ("mentions", "questions"),
    "outsiders": ("on", "off"),
    "channels": ("all", "listed"),
    "steps": ("5", "15", "30"),
    "rate": ("5 per minute", "20 per minute", "100 per hour", "off"),
}


async def suggest(context: CommandContext, argument: str) -> list[str]:
    call = context.call
    command = next((command for command in context.commands if command.name == call.name), None)
    if command is None or argument not in command.arguments.model_fields:
        return []
    try:
        await context.load_rules()
        await context.require_access()
        source = mark(command.arguments.model_fields[argument], "suggest") or ""
        if source == "variables" and not await context.is_admin():
            return []
        candidates = await _candidates(context, source)
    except (Refused, StoreUnavailable, SurfaceError):
        return []
    typed = str(call.arguments.get(argument, "")).strip().lower().replace("_", " ")
    matches = [candidate for candidate in candidates if typed in candidate.lower().replace("_", " ")]
    return sorted(matches, key=lambda match: not match.lower().startswith(typed))[:_MOST]


async def _candidates(context: CommandContext, source: str) -> Iterable[str]:
    rules, given = context.rules, {name: str(value) for name, value in context.call.arguments.items()}
    match source:
        case "tools":
            return rules.tools
        case "enabled tools":
            return rules.policy().grants
        case "options":
            return context.tool(given.get("name", "")).options.model_fields
        case "option values":
            field = context.tool(given.get("name", "")).options.model_fields.get(given.get("option", ""))
            return choices(field) if field else ()
        case "documents":
            return [each.value["name"] for wide in (False, True) for each in rules.documents(wide).values()]
        case "variables":
            return rules.variables
        case "config values" if given.get("key") == "timezone":
            return sorted(await asyncio.to_thread(available_timezones))
        case "config values" if given.get("key") == "model":
            settings = context.services.settings
            return dict.fromkeys((settings.model_name, *settings.allowed_models))
        case "config values":
            return _EXAMPLES.get(given.get("key", ""), ())
        case kind:
            return [name for name, definition in rules.definitions.items() if definition.kind == kind]
