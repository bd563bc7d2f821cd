"""The native command, made from the core's table: `tools enable` is `/threadhand tools enable`."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from adapters.discord.api import Api, Json
from adapters.discord.render import shorten
from bot.commands.table import Command, mark

ROOT = "threadhand"
SUBCOMMAND, GROUP, STRING, BOOLEAN, ATTACHMENT = 1, 2, 3, 5, 11

_COMMANDS = "/applications/{application}/commands"
_SERVERS_AND_DMS = [0, 1]
_INSTALLED_IN_A_SERVER = [0]
_COMPARED = (
    *("type", "name", "description", "options", "required", "choices", "value", "autocomplete"),
    *("contexts", "integration_types"),
)


async def register(api: Api, commands: Sequence[Command]) -> None:
    """Writes only on a change, since Discord limits how often commands may be written."""
    application, wanted = str(api.client.application_id), [command_tree(commands)]
    if _essence(await api.find(_COMMANDS, application=application)) != _essence(wanted):
        await api.call("PUT", _COMMANDS, wanted, application=application)


def command_tree(commands: Sequence[Command]) -> Json:
    entries: dict[str, Json] = {}
    for command in commands:
        if command.hidden:
            continue
        first, _, second = command.name.partition(" ")
        if not second:
            entries[first] = _subcommand(first, command)
            continue
        group = entries.setdefault(first, _option(GROUP, first, f"Commands for {first}") | {"options": []})
        group["options"].append(_subcommand(second, command))
    # No default_member_permissions: it would cover the whole tree, and the core checks each command.
    return {
        "type": 1,
        "name": ROOT,
        "description": "Tools, memory and settings of Threadhand",
        "contexts": _SERVERS_AND_DMS,
        "integration_types": _INSTALLED_IN_A_SERVER,
        "options": list(entries.values()),
    }


def _subcommand(name: str, command: Command) -> Json:
    options = [_argument(key, field) for key, field in command.arguments.model_fields.items()]
    if command.takes_file:
        options.append(_option(ATTACHMENT, "file", "The file to read"))
    options.sort(key=lambda option: not option.get("required"))
    return _option(SUBCOMMAND, name, command.help) | {"options": options}


def _argument(name: str, field: FieldInfo) -> Json:
    option = _option(BOOLEAN if field.annotation is bool else STRING, name, field.description)
    option["required"] = field.is_required()
    if get_origin(field.annotation) is Literal:
        option["choices"] = [{"name": value, "value": value} for value in get_args(field.annotation) if value]
    elif mark(field, "suggest"):
        option["autocomplete"] = True
    return option


def _option(kind: int, name: str, description: str | None) -> Json:
    return {"type": kind, "name": name, "description": shorten(description or name, 100)}


def _essence(value: Any) -> Any:
    """Discord adds ids to what it hands back, and leaves out what is false or empty."""
    if isinstance(value, list):
        return [_essence(item) for item in value]
    if isinstance(value, dict):
        return {key: _essence(value[key]) for key in _COMPARED if value.get(key)}
    return value
