"""What Discord refuses, and what a well-behaved bot must never send."""

import functools
import json
import re
from pathlib import Path

FILE_BYTES = 10 * 1024 * 1024
_MESSAGE_KEYS = {
    "content",
    "nonce",
    "enforce_nonce",
    "tts",
    "embeds",
    "allowed_mentions",
    "message_reference",
    "components",
    "attachments",
    "flags",
}


class Refusal(Exception):
    """An error reply that a bot has to expect."""

    def __init__(self, status, code, message, **extra):
        super().__init__(message)
        self.status = status
        self.body = {"code": code, "message": message, **extra}


class Violation(Refusal):
    """An error reply that is the bot's own fault."""


def form_error(field, problem, code="BASE_TYPE_BAD_LENGTH", kind=Violation):
    errors = {field: {"_errors": [{"code": code, "message": problem}]}}
    return kind(400, 50035, "Invalid Form Body", errors=errors)


def too_long(kind=Violation):
    return form_error("content", "Must be 2000 or fewer in length.", "BASE_TYPE_MAX_LENGTH", kind)


def length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def require(condition, field, problem):
    if not condition:
        raise form_error(field, problem)


def check_length(text, field, most):
    require(text.strip() and length(text) <= most, field, f"Must be between 1 and {most} in length.")


def check_message(body, files):
    require(body.keys() <= _MESSAGE_KEYS, "body", f"Unknown keys: {body.keys() - _MESSAGE_KEYS}")
    content = body.get("content") or ""
    if length(content) > 2000:
        raise too_long()
    if not (content.strip() or files or body.get("embeds") or body.get("components")):
        raise Violation(400, 50006, "Cannot send an empty message")
    if any(len(content) > FILE_BYTES for content in files.values()):
        raise Violation(413, 40005, "Request entity too large")
    require(len(files) <= 10 and len(body.get("embeds") or ()) <= 10, "attachments", "At most 10.")
    require(len(str(body.get("nonce", ""))) <= 25, "nonce", "Must be 25 or fewer in length.")
    allowed = body.get("allowed_mentions")
    unnamed = allowed is None or any(value for kind, value in allowed.items() if kind != "users")
    require(not unnamed, "allowed_mentions", "This could ping people who are not listed.")
    _check_components(body.get("components") or [])


def _check_components(rows):
    require(len(rows) <= 5, "components", "At most 5 rows.")
    require(all(1 <= len(row["components"]) <= 5 for row in rows), "components", "1 to 5 buttons a row.")
    buttons = [button for row in rows for button in row["components"]]
    for button in buttons:
        check_length(button["label"], "label", 80)
        check_length(button["custom_id"], "custom_id", 100)
    require(len({b["custom_id"] for b in buttons}) == len(buttons), "custom_id", "Must be unique.")


def check_choices(choices):
    require(len(choices) <= 25, "choices", "At most 25.")
    for choice in choices:
        check_length(choice["name"], "name", 100)
        check_length(choice["value"], "value", 100)


def check_command(command):
    require(_check_option(command, depth=0) <= 8000, "command", "At most 8000 characters in all.")


def _check_option(option, depth):
    """Returns the characters that count towards the command's total."""
    name, children, choices = option["name"], option.get("options", []), option.get("choices", [])
    require(re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), "name", f"Bad name {name!r}.")
    check_length(option["description"], f"{name}.description", 100)
    check_choices(choices)
    require(not (choices and option.get("autocomplete")), name, "Choices and autocomplete together.")
    require(len(children) <= 25 and depth <= 3, name, "Too many options, or nested too deep.")
    require(len({child["name"] for child in children}) == len(children), name, "Names must be unique.")
    require(len({child["type"] <= 2 for child in children}) <= 1, name, "Subcommands beside options.")
    required = [bool(child.get("required")) for child in children]
    require(required == sorted(required, reverse=True), name, "Required options must come first.")
    own = len(name) + len(option["description"]) + sum(len(c["name"]) + len(c["value"]) for c in choices)
    return own + sum(_check_option(child, depth + 1) for child in children)


def check_against_spec(specs, method, path, body):
    if error := _first_error(specs, method.lower(), path, json.dumps(body)):
        raise form_error(error.json_path, f"Breaks the OpenAPI spec: {error.message[:300]}")


@functools.lru_cache(maxsize=256)  # every start registers the same commands, which are slow to check
def _first_error(specs, method, path, body):
    validator = _validator(specs, method, path)
    return validator and next(validator.iter_errors(json.loads(body)), None)


@functools.cache
def _spec(specs: Path):
    return json.loads((specs / "discord-openapi.json" if specs.is_dir() else specs).read_bytes())


@functools.cache
def _validator(specs, method, path):
    from jsonschema import Draft202012Validator

    spec = _spec(specs)
    if not (request := spec["paths"][path][method].get("requestBody")):
        return None
    schema = request["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": spec["components"]})
