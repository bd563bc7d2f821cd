"""What a command is. Help, Discord's native options and the docs are all made from these records."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from bot.messages import Conversation, FileRef, Person
from bot.platform import CommandReply


class Arguments(BaseModel):
    """Flat: each field is a str, a Literal of strs or a bool, and has a description.

    Typed as text, the words fill the fields in order, and a bool is a --flag.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True, str_strip_whitespace=True)


def argument(
    description: str,
    default: Any = ...,
    *,
    rest: bool = False,
    verbatim: bool = False,
    flag: bool = False,
    suggest: str = "",
    ids: bool = False,
) -> Any:
    """The default of a handler's parameter, or a field of Arguments.

    `rest` takes as many words as the other fields leave, and with `verbatim` keeps the quotes around them.
    A `flag` is typed as `--name VALUE`.
    `suggest` names what autocomplete offers: see bot/commands/suggest.py.
    A mention arrives as `@name`, or with `ids` as the platform wrote it.
    """
    marks: dict[str, Any] = {"rest": rest, "verbatim": verbatim, "flag": flag, "suggest": suggest, "ids": ids}
    return Field(default, description=description, json_schema_extra={k: v for k, v in marks.items() if v})


def mark(field: FieldInfo, name: str) -> Any:
    return field.json_schema_extra.get(name) if isinstance(field.json_schema_extra, dict) else None


PAGE = argument("Which page of a long list", "1")
WORKSPACE = argument("For the whole workspace, not only this channel", False)


@dataclass(frozen=True)
class CommandCall:
    """One use of a command: `text` where it was typed or a button holds it, else `name` and `arguments`."""

    id: str  # the same wherever and however often this use is delivered
    conversation: Conversation
    author: Person
    text: str = ""
    name: str = ""
    arguments: Mapping[str, str | bool] = field(default_factory=dict)
    files: tuple[FileRef, ...] = ()
    platform_admin: bool | None = None  # None: the core asks the surface, if it matters
    show_progress: Callable[[str], Awaitable[None]] | None = None  # where the reply will appear


Handler = Callable[..., Awaitable[CommandReply | str]]


@dataclass(frozen=True)
class Command:
    name: str  # one word, or a group and a word
    help: str  # at most 100 characters
    arguments: type[Arguments]
    run: Handler  # takes a CommandContext and the arguments by name
    admin: bool = False
    hidden: bool = False  # only buttons use it
    takes_file: bool = False
    anyone_in_dm: bool = False  # an admin's command that anyone may use in their own DM
    unrestricted: bool = False  # works also for those whom the bot does not answer


def command(name: str, **traits: bool) -> Callable[[Handler], Command]:
    """Makes a Command of `async def handler(context, x: str = argument(...))`. Its docstring is the help."""

    def decorate(handler: Handler) -> Command:
        _, *parameters = inspect.signature(handler).parameters.values()
        fields: dict[str, Any] = {each.name: (each.annotation, each.default) for each in parameters}
        arguments = create_model("Arguments", __base__=Arguments, **fields)
        return Command(name, inspect.getdoc(handler) or "", arguments, handler, **traits)

    return decorate
