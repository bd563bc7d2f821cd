"""The native command, made from the core's table: `tools enable` is `/threadhand tools enable`."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from inspect import Parameter, Signature
from typing import Any, Literal, get_args, get_origin

import discord
from discord import app_commands
from pydantic.fields import FieldInfo

from adapters.discord.client import Client
from adapters.discord.render import shorten
from bot.commands.table import Command, mark

ROOT = "threadhand"

Run = Callable[[discord.Interaction], Awaitable[None]]
Suggest = Callable[[discord.Interaction, str], Coroutine[Any, Any, list[app_commands.Choice[str]]]]

# Not the contexts, which discord.py does not read back as they were written.
_COMPARED = ("type", "name", "description", "options", "required", "choices", "value", "autocomplete")


async def register(client: Client, tree: app_commands.CommandTree) -> None:
    """Writes only on a change, since Discord limits how often commands may be written."""
    stored = [command.to_dict() for command in await client.find(tree.fetch_commands()) or ()]
    if _essence(stored) != _essence([command.to_dict(tree) for command in tree.get_commands()]):
        await client.call(tree.sync())


def root_group(commands: Sequence[Command], run: Run, suggest: Suggest) -> app_commands.Group:
    # No default_permissions: they would cover the whole tree, and the core checks each command.
    root = app_commands.Group(
        name=ROOT,
        description="Tools, memory and settings of Threadhand",
        allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
        allowed_installs=app_commands.AppInstallationType(guild=True),
    )
    groups = {"": root}
    for command in commands:
        if not command.hidden:
            group, _, name = command.name.rpartition(" ")
            if group not in groups:
                groups[group] = app_commands.Group(
                    name=group, description=f"Commands for {group}", parent=root
                )
            groups[group].add_command(_subcommand(name, command, run, suggest))
    return root


def _subcommand(
    name: str, command: Command, run: Run, suggest: Suggest
) -> app_commands.Command[Any, ..., None]:
    async def callback(interaction: discord.Interaction, **_: object) -> None:
        await run(interaction)

    def suggester(key: str) -> Suggest:
        async def autocomplete(interaction: discord.Interaction, _: str) -> list[app_commands.Choice[str]]:
            return await suggest(interaction, key)

        return autocomplete

    fields = command.arguments.model_fields
    parameters = [_parameter(key, field) for key, field in fields.items()]
    descriptions = {key: shorten(field.description or key, 100) for key, field in fields.items()}
    if command.takes_file:
        parameters.append(
            Parameter("file", Parameter.KEYWORD_ONLY, default=None, annotation=discord.Attachment)
        )
        descriptions["file"] = "The file to read"
    # discord.py reads a command's options from the signature of its callback.
    vars(callback)["__signature__"] = Signature(
        [Parameter("interaction", Parameter.POSITIONAL_ONLY), *parameters]
    )
    app_commands.describe(**descriptions)(callback)
    app_commands.autocomplete(**{key: suggester(key) for key in fields if mark(fields[key], "suggest")})(
        callback
    )
    return app_commands.Command(name=name, description=shorten(command.help, 100), callback=callback)


def _parameter(name: str, field: FieldInfo) -> Parameter:
    kind: Any = bool if field.annotation is bool else str
    if get_origin(field.annotation) is Literal:
        kind = Literal[tuple(filter(None, get_args(field.annotation)))]
    default = Parameter.empty if field.is_required() else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _essence(value: Any) -> Any:
    """Discord adds ids to what it hands back, and leaves out what is false or empty."""
    if isinstance(value, list):
        return [_essence(item) for item in value]
    if isinstance(value, dict):
        return {key: _essence(value[key]) for key in _COMPARED if value.get(key)}
    return value
