"""Reads a definition as it is typed in chat: TOML or JSON, fenced or not, on one line or many."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from bot.common.errors import Refused
from bot.common.wording import problems
from bot.tool import TOOL_NAME
from tools.defined.schema import SPECS, Spec

_FENCED = re.compile(r"```(?:(?:toml|json)\s)?(.*)```", re.DOTALL)
_STRAIGHT_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')
# A quoted text is matched, and kept, so that only a key outside any text starts a new line.
_KEY_ON_SAME_LINE = re.compile(
    r'("(?:[^"\\]|\\.)*")|,?(?<![ \t])[ \t]++(?=(?:description|instructions|tools|steps|direct)\s*=)'
)


def read_definition(kind: str, text: str) -> tuple[str, Spec]:
    """`text` is a name and a definition, or a definition under its [KIND.NAME] heading."""
    name, body = [*text.split(maxsplit=1), "", ""][:2]
    if not TOOL_NAME.fullmatch(name) or body.startswith("="):
        name, body = "", text
    fields = _parse(body.strip())
    if set(fields) == {kind} and isinstance(fields[kind], dict) and len(fields[kind]) == 1:
        [(heading, fields)] = fields[kind].items()
        name = name or heading
    if isinstance(fields, dict) and isinstance(fields.get("name"), str):
        name = name or fields["name"]
        del fields["name"]
    if not name:
        raise Refused(f"The name is missing. Use `{kind} add NAME DEFINITION`.")
    try:
        return name, SPECS[kind].model_validate(fields)
    except ValidationError as error:
        raise Refused(f"That definition won't do: {problems(error)}.") from None


def as_toml(name: str, spec: Spec) -> str:
    """Written so that `add` reads it back."""
    fields = spec.model_dump(exclude_defaults=True)
    return "\n".join(
        [f"[{spec.kind}.{name}]", *(f"{key} = {_value(value)}" for key, value in fields.items())]
    )


def _parse(body: str) -> dict[str, Any]:
    if fenced := _FENCED.fullmatch(body):
        body = fenced[1].strip()
    body = body.strip("`")
    first_error = None
    for spelling in _spellings(body):
        try:
            parsed = json.loads(spelling) if re.match(r'\{\s*"', spelling) else tomllib.loads(spelling)
        except (ValueError, RecursionError) as error:
            first_error = first_error or error
        else:
            return dict(parsed["inline"] if spelling.startswith("inline = {") else parsed)
    raise Refused(f"I can't read that as TOML or JSON: {first_error}.")


def _spellings(body: str) -> Iterator[str]:
    for text in (body, body.translate(_STRAIGHT_QUOTES)):
        yield text
        yield (
            f"inline = {text}"
            if text.startswith("{")
            else _KEY_ON_SAME_LINE.sub(lambda m: m[1] or "\n", text)
        )


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if TOOL_NAME.fullmatch(key) else _value(key)} = {_value(item)}"
            for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "[\n" + "".join(f"  {_value(item)},\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
