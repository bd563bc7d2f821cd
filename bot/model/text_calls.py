"""Recovers tool calls that a model wrote as text, which happens when its server has no parser for them."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from bot.messages import ToolSchema
from bot.model.events import parse_json

Tools = Mapping[str, ToolSchema]
WrittenCall = tuple[str, str]  # name, arguments

_BLOCKS = {
    "<tool_call>": "</tool_call>",
    "<tools>": "</tools>",  # copied from the chat template, where it holds the schemas
    "<function=": "</function>",
    "```tool_code": "```",
}
_BLOCK_START = re.compile("|".join(_BLOCKS))
_PARTIAL_START = re.compile(
    "(?:" + "|".join({start[:length] for start in _BLOCKS for length in range(1, len(start))}) + r")\Z"
)
_LONGEST_START = max(map(len, _BLOCKS))
_JSON_STARTS = ("{", "[{", "```json", "```{")
_JSON_NAME = re.compile(r'\s*\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"\s*:')
_XML_FUNCTION = re.compile(r"\s*<function=([\w-]+)>")
_XML_PARAMETER = re.compile(r"([\w-]+)>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)
_LONGEST_PYTHON = 100_000


class CallGuard:
    """Holds back streamed text from the point where it may be a call. `recover_calls` has the last word."""

    def __init__(self) -> None:
        self._held = ""
        self._at_start = True
        self._closed = False

    def feed(self, text: str) -> str:
        if self._closed:
            return ""
        text, self._held = self._held + text, ""
        if self._at_start:
            opening = "".join(text[:64].split())
            self._closed = opening.startswith(_JSON_STARTS)
            if self._closed or any(start.startswith(opening) for start in _JSON_STARTS):
                self._held = text
                return ""
            self._at_start = False
        if "<" not in text and "`" not in text:
            return text
        if block := _BLOCK_START.search(text):
            self._closed = True
            return text[: block.start()]
        if partial := _PARTIAL_START.search(text, max(len(text) - _LONGEST_START, 0)):
            self._held = partial[0]
        return text.removesuffix(self._held)


def recover_calls(text: str, tools: Tools, *, cut_short: bool = False) -> tuple[str, list[WrittenCall]]:
    """The text without its calls, and the calls. Anything but a call to an offered tool stays text."""
    # With no tags around it, JSON that has only a name may well be an answer.
    has_arguments = '"arguments"' in text or '"parameters"' in text
    if calls := _from_json(_unfenced(text), tools) if has_arguments else []:
        return "", calls
    prose = []
    position = backticks = 0
    while block := _BLOCK_START.search(text, position):
        before = text[position : block.start()]
        prose.append(before)
        backticks += before.count("`")
        if backticks % 2:  # quoted as an example
            found, position = [], block.end()
        else:
            body, closed, position = _block_body(text, block)
            if cut_short and not closed:
                break
            found = _from_block(block[0], body, tools)
        if not found:
            prose.append(text[block.start() : position])
            backticks += prose[-1].count("`")
        calls += found
    remainder = "".join(prose) + text[position:]
    return (remainder.strip() if calls else remainder), calls


def _unfenced(text: str) -> str:
    return text.strip().removeprefix("```json").removeprefix("```").removesuffix("```").strip()


def _block_body(text: str, block: re.Match[str]) -> tuple[str, bool, int]:
    closing = _BLOCKS[block[0]]
    end = text.find(closing, block.end())
    if end < 0:
        return text[block.end() :], False, len(text)
    return text[block.end() : end], True, end + len(closing)


def _from_block(opening: str, body: str, tools: Tools) -> list[WrittenCall]:
    if opening == "<function=":
        return _from_xml(opening + body, tools)
    if calls := _from_json(_unfenced(body), tools) or _from_xml(body, tools) or _from_python(body, tools):
        return calls
    # Broken arguments go on as they are, so that the model is told of its mistake.
    named = _JSON_NAME.match(body)
    if named and named[1] in tools:
        return [(named[1], body[named.end() :].strip().removesuffix("}"))]
    return []


def _from_json(text: str, tools: Tools) -> list[WrittenCall]:
    if not text.startswith(("{", "[")):
        return []
    try:
        value = parse_json(text.encode(errors="replace"))
    except ValueError:
        return []
    calls = []
    for item in value if isinstance(value, list) else [value]:
        call = item.get("function", item) if isinstance(item, dict) else None
        if not isinstance(call, dict) or call.keys() - {"name", "arguments", "parameters", "type", "id"}:
            return []
        if not isinstance(call.get("name"), str) or call["name"] not in tools:
            return []
        arguments = call.get("arguments", call.get("parameters")) or {}
        calls.append((call["name"], arguments if isinstance(arguments, str) else _dump(arguments)))
    return calls


def _from_xml(text: str, tools: Tools) -> list[WrittenCall]:
    function = _XML_FUNCTION.match(text)
    if not function or function[1] not in tools:
        return []
    body = text[function.end() :].strip().removesuffix("</function>")
    if body.startswith("{"):
        return [(function[1], body)]
    properties = tools[function[1]].parameters.get("properties", {})
    matches = [_XML_PARAMETER.match(part) for part in body.split("<parameter=")[1:]]
    arguments = {match[1]: _typed(match[2], properties.get(match[1])) for match in matches if match}
    return [(function[1], _dump(arguments))]


def _typed(value: str, schema: Any) -> Any:
    """XML has only text, so the schema says whether 42 is a number."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    if any(isinstance(option, dict) and "string" in str(option.get("type")) for option in options):
        return value
    try:
        return parse_json(value.encode(errors="replace"))
    except ValueError:
        return value


def _from_python(code: str, tools: Tools) -> list[WrittenCall]:
    if len(code) > _LONGEST_PYTHON:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code.strip()).body
        return [_python_call(statement, tools) for statement in statements]
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
        return []


def _python_call(statement: ast.stmt, tools: Tools) -> WrittenCall:
    node = statement.value if isinstance(statement, ast.Expr) else None
    match node:
        case ast.Call(func=ast.Name(id="print"), args=[inner]):
            node = inner
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=args, keywords=keywords):
            names = list(tools[name].parameters.get("properties", {}))
            nodes = {names[index]: value for index, value in enumerate(args)}
            nodes |= {keyword.arg: keyword.value for keyword in keywords}
            return name, _dump({key: ast.literal_eval(value) for key, value in nodes.items()})
    raise ValueError("not a call")


def _dump(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False).encode(errors="replace").decode()
