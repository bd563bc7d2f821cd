"""Reads a model's tool arguments. Harmless slips are mended; the rest come back as a correction."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from bot.common.wording import one_line, problems
from bot.tool import Tool, ToolError


def parse_arguments(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text.strip() or "{}", strict=False)
        if isinstance(value, str):  # encoded twice
            value = json.loads(value, strict=False)
        # Half a surrogate pair is valid JSON, but can be neither stored nor shown.
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({one_line(str(error), 80)}).") from None
    if not isinstance(value, dict):
        raise ToolError("The arguments must be a JSON object.")
    return value


def validate_arguments(tool: Tool, given: Mapping[str, Any]) -> BaseModel:
    known = tool.schema.parameters.get("properties", {})
    required = tool.schema.parameters.get("required", ())
    arguments = dict(given)
    if tool.parameters is None:  # in somebody else's schema, a null may mean something
        arguments = {name: value for name, value in given.items() if value is not None or name in required}
    missing = [name for name in required if name not in arguments]
    strays = [name for name in arguments if name not in known]
    if len(missing) == len(strays) == 1 and not tool.side_effects:
        arguments[missing[0]] = arguments.pop(strays[0])
    try:
        return tool.arguments.model_validate(arguments)
    except ValidationError as error:
        names = ", ".join(name if name in required else f"{name} (optional)" for name in known)
        raise ToolError(
            f"Bad arguments: {problems(error)}. {tool.name} takes: {names or 'nothing'}."
        ) from None
