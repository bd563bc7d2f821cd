"""Turns an MCP server's tools and results into ours."""

import base64
import copy
import hashlib
import json
import mimetypes
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any
from urllib.parse import unquote, urlsplit

from jsonschema import Draft202012Validator, SchemaError  # type: ignore[import-untyped]
from jsonschema.exceptions import best_match  # type: ignore[import-untyped]
from jsonschema.validators import validator_for  # type: ignore[import-untyped]
from mcp import types
from pydantic import RootModel, field_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.messages import Source
from bot.tool import TOOL_NAME, File, Tool, ToolContext, ToolError, ToolResult
from tools.mcp.config import McpServer

MOST_TOOLS = 100
LONGEST_DESCRIPTION = 1024
_TIMEOUT_MARGIN = 10  # the link's own timeout comes first, since it can say more
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}

Call = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]


def tool_name(server: str, tool: str) -> str:
    """SERVER__TOOL. It depends on no other tool, so channel settings keep their meaning as servers change."""
    name = f"{server}__{tool}"
    if TOOL_NAME.fullmatch(name) and name.index("__") == len(server):
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()
    return f"{re.sub(r'[^a-zA-Z0-9_-]', '_', name)[:55]}_{digest[:8]}"


def as_tools(
    name: str, server: McpServer, listing: Sequence[types.Tool], call: Call
) -> tuple[list[Tool], list[str]]:
    """The tools to offer, in a stable order, and the problems."""
    listed = {remote.name: remote for remote in listing}
    named = {*(server.tools or ()), *(() if isinstance(server.approval, bool) else server.approval)}
    problems = [f"has no tool named {missing!r}" for missing in sorted(named - listed.keys())]
    wanted = sorted(listed if server.tools is None else listed.keys() & server.tools)
    if len(wanted) > MOST_TOOLS:
        problems.append(f"has {len(wanted)} tools, and only {MOST_TOOLS} are offered. Choose with `tools`")
    tools = []
    for remote in wanted[:MOST_TOOLS]:
        try:
            tools.append(_as_tool(name, server, listed[remote], call))
        except SchemaError as error:
            problems.append(f"the tool {remote!r} has an invalid schema: {error.message[:200]}")
    return tools, problems


def as_result(result: types.CallToolResult) -> ToolResult:
    contents = [_content(block) for block in result.content]
    files = [content for content in contents if isinstance(content, File)]
    parts = [content for content in contents if isinstance(content, str)]
    if result.structured_content is not None and not _repeats(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(parts).strip()
    if result.is_error:
        raise ToolError(text or "The tool failed and gave no reason.")
    # The model cannot see them, so it is told that they exist.
    text = "\n".join([text, *(f"[{file.name} is sent with your answer]" for file in files)]).strip()
    sources = [
        Source(title=block.title or block.name, url=str(block.uri))
        for block in result.content
        if isinstance(block, types.ResourceLink) and str(block.uri).startswith(("http://", "https://"))
    ]
    return (
        ToolResult(text, sources, files=files)
        if text
        else ToolResult("The tool returned nothing.", empty=True)
    )


def _repeats(structured: Any, parts: list[str]) -> bool:
    """Most servers send the same data both ways, some with {"result": ...} around it."""
    values: list[Any] = list(parts)
    for position, part in enumerate(parts):
        with suppress(ValueError, RecursionError):
            values[position] = json.loads(part)
    return any(structured in (said, {"result": said}) for said in (*parts, *values, parts, values) if parts)


def _content(block: types.ContentBlock) -> str | File:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.title or block.name}: {block.uri}"
    if not isinstance(block, types.EmbeddedResource):
        return _as_file(block.type, block.data, block.mime_type)
    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    name = unquote(urlsplit(str(resource.uri)).path).rpartition("/")[2]
    return _as_file(name or "file", resource.blob, resource.mime_type or "application/octet-stream")


def _as_file(name: str, encoded: str, media_type: str) -> str | File:
    name += "" if "." in name else mimetypes.guess_extension(media_type) or ""
    try:
        return File(name, base64.b64decode(encoded), media_type)
    except ValueError:
        return f"[{name} left out: it is not valid base64]"


def _as_tool(name: str, server: McpServer, remote: types.Tool, call: Call) -> Tool:
    async def run(arguments: RootModel[dict[str, Any]], context: ToolContext) -> ToolResult:
        return await call(remote.name, arguments.root)

    needs_approval = server.needs_approval(remote.name)
    read_only = bool(remote.annotations and remote.annotations.read_only_hint)
    schema = {"type": "object", "properties": {}} | remote.input_schema
    return Tool(
        tool_name(name, remote.name),
        (remote.description or remote.title or remote.name).strip()[:LONGEST_DESCRIPTION],
        _arguments_model(schema),
        run,
        side_effects=needs_approval or not read_only,  # the server's word alone does not make a tool harmless
        needs_approval=needs_approval,
        timeout=server.timeout + _TIMEOUT_MARGIN,
        parameters={key: value for key, value in schema.items() if key != "$schema"},
    )


def _arguments_model(schema: dict[str, Any]) -> type[RootModel[dict[str, Any]]]:
    dialect = validator_for(schema, default=Draft202012Validator)
    dialect.check_schema(schema, format_checker=None)
    validator = dialect(schema, registry=Registry())  # an empty registry, so that no $ref is ever fetched

    class Arguments(RootModel[dict[str, Any]]):
        @field_validator("root")
        @classmethod
        def _matches_schema(cls, given: dict[str, Any]) -> dict[str, Any]:
            try:
                given = _retyped(given, validator)
                mistake = best_match(validator.iter_errors(given))
            except (Unresolvable, re.error, RecursionError):
                return given  # a schema that only its server can apply
            if mistake:
                place = ".".join(map(str, mistake.absolute_path))
                raise ValueError(f"{place}: {mistake.message}".removeprefix(": ")[:300])
            return given

    return Arguments


def _retyped(given: dict[str, Any], validator: Any) -> dict[str, Any]:
    """Typed commands and small models give 3 as "3", and the reverse. What the schema takes is kept."""
    given = copy.deepcopy(given)
    for _ in range(3):  # text may hold a list that holds text
        errors = list(validator.iter_errors(given))
        for error in errors:
            errors += error.context  # those of each choice in an anyOf
            is_mistyped = error.absolute_path and error.validator in ("type", "enum", "const")
            if is_mistyped and (value := _other_type(error)) is not error.instance:
                *parents, last = error.absolute_path
                reduce(getitem, parents, given)[last] = value
    return given


def _other_type(error: Any) -> Any:
    value, wanted = error.instance, error.validator_value
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(_PYTHON_WORDS.get(value, value), parse_constant=str)
    return str(value) if type(value) is int and wanted in ("string", ["string", "null"]) else value
