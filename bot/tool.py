"""What a tool is. The names in `__all__` are Threadhand's whole public Python API."""

import asyncio
import inspect
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, TypedDict, Unpack, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, create_model
from pydantic_core import to_jsonable_python

from bot.common.schema import compact_schema, repair_schema
from bot.messages import Conversation, File, Person, Source, ToolSchema

__all__ = ["File", "Source", "ToolContext", "ToolError", "ToolResult", "tool"]

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class ToolError(Exception):
    """A failure that the model and the asker may read. Say what went wrong and what to try instead."""


@dataclass(frozen=True)
class ToolResult:
    """A tool's output, with the links that are shown beneath the answer."""

    text: str
    sources: Sequence[Source] = ()
    _: KW_ONLY
    display: str | None = None  # Markdown for a person, where `text` is written for the model
    files: Sequence[File] = ()  # sent along with the answer
    direct: bool | None = None  # overrides `return_direct` for this call
    storable: bool = True  # False where the service forbids keeping its content
    empty: bool = False  # a lookup that found nothing
    evidence: bool = False  # a document, history or web page: has the answer's quotes and figures checked


@dataclass(frozen=True)
class ToolContext:
    """Who is asking, and where. A tool receives it by taking a parameter of this type."""

    conversation: Conversation
    author: Person
    timezone: str = "UTC"
    options: Any = None  # an instance of the tool's `options` model, with this channel's values


class NoOptions(BaseModel):
    pass


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any, Any], Awaitable[ToolResult]]  # takes an instance of `arguments`, and the context
    options: type[BaseModel] = NoOptions
    return_direct: bool = False
    side_effects: bool = False  # runs at most once, alone, and never from a program
    deferred: bool = False  # its side effect waits in the turn's state, so an interrupted call can run again
    needs_approval: bool = False
    timeout: float | None = 30.0  # None leaves only the turn's own limit
    on_by_default: bool = True
    unavailable: str = ""  # why it cannot be switched on, such as a missing key
    calls_tools: bool = False  # an agent, chain or program, which programs may not call
    needs_attachments: bool = False  # offered only in a thread that has files
    needs_platform: bool = False  # off in the terminal
    needs_documents: bool = False  # off in a channel that has none
    parameters: dict[str, Any] | None = None  # a JSON Schema to offer in place of the one of `arguments`
    guidance: str = ""  # for the system prompt where the tool is on, once however many tools share it

    def __post_init__(self) -> None:
        if not TOOL_NAME.fullmatch(self.name):
            raise ValueError(f"tool name {self.name!r} must be 1 to 64 letters, digits, '_' or '-'")

    @cached_property
    def schema(self) -> ToolSchema:
        parameters = self.parameters or compact_schema(self.arguments.model_json_schema())
        return ToolSchema(self.name, self.description, repair_schema(parameters))

    @property
    def runs_alone(self) -> bool:
        """An agent or a chain may have a side effect somewhere inside it."""
        return self.side_effects or self.calls_tools

    @property
    def first_argument(self) -> str | None:
        return next(iter(self.schema.parameters.get("properties", {})), None)


class Keywords(TypedDict, total=False):
    """What `@tool` takes. `Tool` has their meanings and defaults."""

    name: str | None
    description: str | None
    options: type[BaseModel]
    return_direct: bool
    side_effects: bool
    deferred: bool
    needs_approval: bool
    timeout: float | None
    on_by_default: bool
    unavailable: str
    calls_tools: bool
    needs_attachments: bool
    needs_platform: bool
    needs_documents: bool
    parameters: dict[str, Any]


@overload
def tool(function: Callable[..., Any], /, **keywords: Unpack[Keywords]) -> Tool: ...
@overload
def tool(**keywords: Unpack[Keywords]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **keywords: Unpack[Keywords]) -> Any:
    """Makes a typed function, sync or async, into a tool. Its docstring tells the model when to use it.

    The arguments are the function's parameters, or the fields of its one pydantic model parameter.
    It returns text, a ToolResult, or anything that can be written as JSON.
    """
    if function is None:
        return partial(tool, **keywords)
    given: dict[str, Any] = {"needs_approval": keywords.get("side_effects", False), **keywords}
    name = given.pop("name", None) or function.__name__
    description = given.pop("description", None) or inspect.getdoc(function)
    if not description:
        raise ValueError(f"{function.__name__} needs a docstring that tells the model what it is for")
    return Tool(name, description, *_adapt(function), **given)


def _adapt(
    function: Callable[..., Any],
) -> tuple[type[BaseModel], Callable[[Any, ToolContext], Awaitable[ToolResult]]]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    context_names = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in hints or parameter.kind not in (
            parameter.POSITIONAL_OR_KEYWORD,
            parameter.KEYWORD_ONLY,
        ):
            raise ValueError(f"{function.__name__}: '{name}' must be a named parameter with a type")
        if inspect.isclass(hints[name]) and issubclass(hints[name], ToolContext):
            context_names.append(name)
        else:
            fields[name] = (hints[name], ... if parameter.default is parameter.empty else parameter.default)

    only = hints[next(iter(fields))] if len(fields) == 1 else None
    model = only if inspect.isclass(only) and issubclass(only, BaseModel) else None
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    async def run(arguments: BaseModel, context: ToolContext) -> ToolResult:
        given: dict[str, Any] = dict.fromkeys(fields, arguments) if model else dict(arguments)
        given |= dict.fromkeys(context_names, context)
        if inspect.iscoroutinefunction(function):
            return _as_result(await function(**given))
        return _as_result(await asyncio.to_thread(function, **given))

    return model or create_model(function.__name__, __config__=config, **fields), run


def _as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    if isinstance(value, str):
        return ToolResult(value)
    if value is None:
        return ToolResult("Done.")
    return ToolResult(json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False))
