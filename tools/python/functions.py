"""The channel's tools, as functions that a program can call."""

import json
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from bot.agent.scope import Scope
from bot.tool import Tool, ToolError

MAX_CALLS = 50
MAX_ARGUMENT_CHARACTERS = 50_000


class CallFailed(Exception):
    """Carries the exception that the program sees, and may catch."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class ToolFunctions:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._calls = 0

    async def available(self) -> dict[str, Tool]:
        tools = await self._scope.tools_for_programs()
        return {name.replace("-", "_"): tool for name, tool in tools.items()}

    async def call(self, name: str, positional: Sequence[Any], named: Mapping[str, Any]) -> str:
        available = await self.available()
        if name not in available:
            tools = f". Tools that can be called here: {', '.join(available)}" if available else ""
            raise CallFailed(NameError(f"name '{name}' is not defined{tools}"))
        arguments = _bind(name, available[name], positional, named)
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise ToolError(f"The program was stopped: it may call tools at most {MAX_CALLS} times.")
        step = await self._scope.call(available[name].name, arguments, str(self._calls))
        if not step.ok:
            raise CallFailed(RuntimeError(f"{name} failed: {step.output}"))
        return step.output


def _bind(name: str, tool: Tool, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    parameters = list(tool.schema.parameters.get("properties", {}))
    if len(positional) > len(parameters) or named.keys() & parameters[: len(positional)]:
        raise CallFailed(TypeError(f"{name} is called as {name}({', '.join(parameters)})"))
    # Encoded piece by piece, because a list that holds one list many times over is vast as JSON.
    text = ""
    try:
        for piece in json.JSONEncoder(default=_as_json).iterencode(
            {**dict(zip(parameters, positional, strict=False)), **named}
        ):
            text += piece
            if len(text) > MAX_ARGUMENT_CHARACTERS:
                raise ValueError(f"they are over {MAX_ARGUMENT_CHARACTERS:,} characters")
    except (TypeError, ValueError, RecursionError) as error:
        raise CallFailed(ValueError(f"{name} cannot take these arguments: {error}")) from None
    arguments: dict[str, Any] = json.loads(text)
    return arguments


def _as_json(value: object) -> object:
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, date | time | timedelta | Decimal):
        return str(value)
    raise TypeError("pass text, numbers, dates, lists or dicts")
