"""What real model servers refuse, and readers for request bodies of either API."""

import json
import re
from itertools import pairwise

from tests.fakes.model_replies import HttpError

_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_COMMON = {"model", "stream", "tools", "tool_choice", "store", "temperature"}
_CHAT = _COMMON | {"messages", "stream_options", "max_tokens", "max_completion_tokens", "reasoning_effort"}
_RESPONSES = _COMMON | {"input", "instructions", "max_output_tokens", "include", "reasoning"}


def entries(body):
    return body.get("messages") or body.get("input") or []


def text_of(entry):
    content = entry.get("content") or entry.get("output") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def prompt_text(body):
    """All the text that the model was given, tool results included."""
    return "\n".join(text_of(entry) for entry in entries(body))


def tool_names(body):
    return [tool.get("function", tool).get("name") for tool in body.get("tools", [])]


def tool_results(body):
    return [text_of(e) for e in entries(body) if e.get("role") == "tool" or "output" in e]


def has_images(body):
    parts = [part for e in entries(body) if isinstance(e.get("content"), list) for part in e["content"]]
    return any("image_url" in part for part in parts)


def count_tokens(body):
    calls = [e.get("tool_calls") or e.get("arguments") for e in entries(body)]
    structure = "".join(json.dumps(part) for part in [body.get("tools"), *calls] if part)
    return len((prompt_text(body) + structure).encode()) // 4 + 3 * len(entries(body))


def malformed(body, api, extra_parameters):
    """The 400 that this request earns, or None."""
    known = (_CHAT if api == "chat" else _RESPONSES) | set(extra_parameters)
    for name in body.keys() - known:
        return HttpError(400, f"Unknown parameter: '{name}'.", code="unknown_parameter", param=name)
    if not entries(body) or body.get("tools") == []:
        return HttpError(400, "Expected an array with minimum length 1.", code="empty_array")
    if "tool_choice" in body and "tools" not in body:
        return HttpError(400, "'tool_choice' is only allowed when 'tools' are specified.")
    if any(("function" in tool) != (api == "chat") for tool in body.get("tools", [])):
        return HttpError(400, "The tools have the other API's shape.", code="missing_required_parameter")
    names = tool_names(body)
    for entry in entries(body):
        names += [call["function"]["name"] for call in entry.get("tool_calls", [])]
        names += [entry["name"]] if entry.get("type") == "function_call" else []
    if not all(_TOOL_NAME.fullmatch(name or "") for name in names):
        return HttpError(400, "Invalid 'name': string does not match pattern.", code="invalid_value")
    for tool in (tool.get("function", tool) for tool in body.get("tools", [])):
        if problem := schema_problem(tool["parameters"]):
            message = f"Invalid schema for function '{tool['name']}': {problem}"
            return HttpError(400, message, code="invalid_function_parameters")
    problem = _chat_problem(body) if api == "chat" else _responses_problem(body)
    return HttpError(400, problem) if problem else None


def schema_problem(schema):
    if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
        return "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level."
    if "properties" not in schema:
        return "object schema missing properties."
    for node in _objects_in(schema):
        kind = node.get("type")
        if (kind == "array" or (isinstance(kind, list) and "array" in kind)) and not isinstance(
            node.get("items"), dict
        ):
            return "array schema missing items."
    return None


def _objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _objects_in(item)


def mistral_problem(body):
    for earlier, message in pairwise(entries(body)):
        if (earlier["role"], message["role"]) == ("tool", "user"):
            return "Unexpected role 'user' after role 'tool'"
        if message["role"] == "tool" and not re.fullmatch(r"[a-zA-Z0-9]{9}", message["tool_call_id"]):
            return (
                f"Tool call id was {message['tool_call_id']} but must be a-z, A-Z, 0-9, with a length of 9."
            )
    return None


def _chat_problem(body):
    waiting = set()
    for message in [*entries(body), {"role": "user", "content": ""}]:
        role = message.get("role")
        if role not in ("system", "developer", "user", "assistant", "tool"):
            return f"Invalid value for 'role': {role!r}."
        if message.get("content") is None and not message.get("tool_calls"):
            return "Invalid value for 'content': expected a string, got null."
        if role == "tool":
            if not waiting:
                return (
                    "Messages with role 'tool' must be a response to a preceeding message with 'tool_calls'."
                )
            if message.get("tool_call_id") not in waiting:
                return "Invalid parameter: 'tool_call_id' not found in 'tool_calls' of previous message."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "An assistant message with 'tool_calls' must be followed by tool messages."
        else:
            ids = [call.get("id") for call in message.get("tool_calls", [])]
            waiting = set(ids)
            if not all(ids) or len(waiting) < len(ids):
                return "Each tool call needs an id of its own."
    return None


def _responses_problem(body):
    if body.get("store") is not False:
        return "This server keeps nothing: send store=false."
    waiting = set()
    items = entries(body)
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "function_call":
            waiting.add(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                return f"No tool call found for function call output with call_id {item['call_id']}."
            waiting.remove(item["call_id"])
        elif kind == "reasoning":
            if not item.get("encrypted_content"):
                return f"Item with id '{item.get('id')}' not found. Items are not persisted."
            if following.get("type") not in ("reasoning", "function_call", "message"):
                return "An item of type 'reasoning' was provided without its required following item."
        elif item.get("role") not in ("system", "developer", "user", "assistant"):
            return f"Invalid value for 'role': {item.get('role')!r}."
    return f"No tool output found for function call {min(waiting)}." if waiting else None
