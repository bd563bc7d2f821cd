"""Turns an MCP server's tools and results into ours."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, SchemaError  # type: ignore[import-untyped]
from jsonschema.exceptions import best_match  # type: ignore[import-untyped]
from jsonschema.validators import validator_for  # type: ignore[import-untyped]
from mcp import types
from pydantic import RootModel, field_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.messages import Source
from bot.tool import TOOL_NAME, Tool, ToolContext, ToolError, ToolResult
from tools.mcp.config import McpServer

MOST_TOOLS = 100
LONGEST_DESCRIPTION = 1024
_TIMEOUT_MARGIN = 10  # the link's own timeout comes first, since it can say more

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
    parts = [_as_text(block) for block in result.content]
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(parts).strip()
    if result.is_error:
        raise ToolError(text or "The tool failed and gave no reason.")
    sources = [
        Source(title=block.title or block.name, url=str(block.uri))
        for block in result.content
        if isinstance(block, types.ResourceLink) and str(block.uri).startswith(("http://", "https://"))
    ]
    return ToolResult(text, sources) if text else ToolResult("The tool returned nothing.", empty=True)


def _as_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.title or block.name}: {block.uri}"
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return f"[{block.type} left out: only text can be passed on]"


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
            given = {name: _unquoted(value, schema["properties"].get(name)) for name, value in given.items()}
            try:
                mistake = best_match(validator.iter_errors(given))
            except (Unresolvable, re.error, RecursionError):
                return given  # a schema that only its server can apply
            if mistake:
                place = ".".join(map(str, mistake.absolute_path))
                raise ValueError(f"{place}: {mistake.message}".removeprefix(": ")[:300])
            return given

    return Arguments


def _unquoted(value: Any, schema: Any) -> Any:
    """Typed commands and small models give 3 as "3"."""
    expected = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(value, str) and expected in ("integer", "number", "boolean", "array", "object"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    return value
