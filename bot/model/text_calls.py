"""Recovers tool calls that a model wrote as text, which happens when its server has no parser for them."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from bot.messages import ToolSchema
from bot.model import call_formats as formats
from bot.model.events import parse_json
from bot.model.markers import Markers

Tools = Mapping[str, ToolSchema]
WrittenCall = tuple[str, str]  # name, arguments

_OPENINGS = Markers(formats.BLOCKS)
_WRAPPERS = Markers(formats.WRAPPERS)
_HELD = Markers([*formats.BLOCKS, *formats.WRAPPERS, '{"name"'])
_JSON_STARTS = ("{", "[{", "```json", "```{")
_JSON_NAME = re.compile(r'\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters)"\s*:')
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
        if marker := _HELD.pattern.search(text):
            self._closed = True
            return text[: marker.start()]
        self._held = _HELD.unfinished(text)
        return text.removesuffix(self._held)


def tool_meant(name: str, tools: Collection[str]) -> str | None:
    """The offered tool that a name stands for, despite a namespace, capitals or other punctuation."""
    for spelling in (name, formats.AROUND_NAME.sub("", name.strip())):
        if spelling in tools:
            return spelling
        alike = [tool for tool in tools if _letters(tool) == _letters(spelling)]
        if len(alike) == 1:
            return alike[0]
    return None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def recover_calls(
    text: str, tools: Tools, *, cut_short: bool = False, bare: bool = True
) -> tuple[str, list[WrittenCall]]:
    """The text without its calls, and the calls. Anything but a call to an offered tool stays text.

    With `bare`, a text that is nothing but calls needs no markers around them.
    """
    whole = text.strip().removeprefix("```json").removeprefix("```").removesuffix("```").strip()
    may_be_bare = bare and whole.startswith(("{", "["))
    if may_be_bare and (calls := _from_json(whole, tools, marked=False) or _from_python(whole, tools)):
        return "", calls
    calls, prose = [], []
    position = backticks = 0
    while block := _OPENINGS.pattern.search(text, position):
        prose.append(text[position : block.start()])
        backticks += prose[-1].count("`")
        if backticks % 2:  # quoted as an example
            found, position = [], block.end()
        else:
            ends = f"{re.escape(formats.BLOCKS[block[0]])}|(?={re.escape(block[0])})|\\Z"
            end = next(re.compile(ends).finditer(text, block.end()))
            position = end.end()
            if cut_short and end.start() == len(text):
                break
            found = _from_block(text[block.end() : end.start()], tools)
        if not found:
            prose.append(text[block.start() : position])
            backticks += prose[-1].count("`")
        calls += found
    remainder = "".join(prose) + text[position:]
    return (_WRAPPERS.pattern.sub("", remainder).strip() if calls else remainder), calls


def _from_block(body: str, tools: Tools) -> list[WrittenCall]:
    body = body.strip().removeprefix("```json").removesuffix("```").strip()
    if calls := _from_json(body, tools, marked=True) or _from_python(body, tools) or _from_named(body, tools):
        return calls
    # Broken arguments go on as they are, so that the model is told of its mistake.
    if (named := _JSON_NAME.match(body)) and (name := tool_meant(named[1], tools)):
        return [(name, body[named.end() :].strip().removesuffix("}"))]
    return []


def _from_json(text: str, tools: Tools, *, marked: bool) -> list[WrittenCall]:
    with suppress(ValueError, RecursionError):
        return _json_calls(parse_json(text.encode(errors="replace")), tools, marked)
    return []


def _json_calls(value: Any, tools: Tools, marked: bool) -> list[WrittenCall]:
    """Raises ValueError unless all of it is calls."""
    if isinstance(value, list):
        return [call for item in value for call in _json_calls(item, tools, marked)]
    fields = {k: v for k, v in value.items() if k not in ("type", "id")} if isinstance(value, dict) else {}
    for key in formats.ENVELOPE_KEYS:
        if fields.keys() == {key} and not isinstance(fields[key], str):
            return _json_calls(fields[key], tools, marked)
    name = next((tool_meant(str(fields.pop(key)), tools) for key in formats.NAME_KEYS if key in fields), None)
    given = [fields.pop(key) for key in formats.ARGUMENT_KEYS if key in fields]
    # With no markers around it, JSON that has only a name may well be an answer.
    if fields or not name or not (given or marked):
        raise ValueError("not a call")
    arguments: Any = next(filter(None, given), {})
    return [(name, arguments if isinstance(arguments, str) else _dump(arguments))]


def _from_named(body: str, tools: Tools) -> list[WrittenCall]:
    head = formats.NAME.match(body)
    if not head or not (name := tool_meant(head[1], tools)):
        return []
    rest = body[head.end() :].removesuffix("</function>")
    before, brace, after = rest.partition("{")
    for form in formats.ARGUMENTS:
        if form.search(before):
            properties = tools[name].parameters.get("properties", {})
            return [
                (name, _dump({key: _typed(text, properties.get(key)) for key, text in form.findall(rest)}))
            ]
    if re.sub(r"<[^<>]*>|\[\w+\]\w*|json|[\s\">`]", "", before):  # words, where only markup should be
        return []
    return [(name, _with_quotes(brace + after) or "{}")]


def _with_quotes(arguments: str) -> str:
    if arguments[1:].lstrip().startswith('"'):
        return arguments
    parts = arguments.split(formats.GEMMA_QUOTE)
    parts[::2] = [re.sub(r"([{,]\s*)(\w+):", r'\1"\2":', part) for part in parts[::2]]
    parts[1::2] = map(_dump, parts[1::2])
    return "".join(parts)


def _typed(value: str, schema: Any) -> Any:
    """XML has only text, so the schema says whether 42 is a number."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    if not any(isinstance(option, dict) and "string" in str(option.get("type")) for option in options):
        with suppress(ValueError):
            return parse_json(value.encode(errors="replace"))
    return value


def _from_python(code: str, tools: Tools) -> list[WrittenCall]:
    if len(code) > _LONGEST_PYTHON:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            return [call for statement in ast.parse(code).body for call in _python_calls(statement, tools)]
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
        return []


def _python_calls(node: ast.AST, tools: Tools) -> list[WrittenCall]:
    match node:
        case ast.Expr(value=inner) | ast.Call(func=ast.Name(id="print"), args=[inner]):
            return _python_calls(inner, tools)
        case ast.List(elts=items):
            return [call for item in items for call in _python_calls(item, tools)]
        case ast.Call(func=func, args=args, keywords=keywords) if name := tool_meant(
            ast.unparse(func), tools
        ):
            names = list(tools[name].parameters.get("properties", {}))
            nodes = {names[index]: value for index, value in enumerate(args)}
            nodes |= {keyword.arg: keyword.value for keyword in keywords}
            return [(name, _dump({key: ast.literal_eval(value) for key, value in nodes.items()}))]
    raise ValueError("not a call")


def _dump(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False).encode(errors="replace").decode()
