"""Makes a tool's JSON Schema fit to send: small, and in a form that providers take."""

from typing import Any

# Bounds are still enforced, and the error tells the model about them.
_UNNEEDED = {"title", "default", "minimum", "maximum", "minLength", "maxLength", "$defs"}
_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_COMBINATIONS, "enum", "const", "not", "$ref", "$schema")
_HOLD_SCHEMAS = (*_COMBINATIONS, "items", "prefixItems", "additionalProperties", "not", "then", "else")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def compact_schema(schema: dict[str, Any]) -> dict[str, Any]:
    definitions = schema.get("$defs", {})

    def compact(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [compact(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        node = dict(node)
        if "$ref" in node:  # inlined, since several providers refuse references
            name = node.pop("$ref").rpartition("/")[2]
            if name in within:
                return {"type": "object"}
            return compact(definitions[name] | node, (*within, name))
        choices = [choice for choice in node.get("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            del node["anyOf"]
            return compact(choices[0] | node, within)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        if isinstance(node.get("additionalProperties"), bool):
            del node["additionalProperties"]
        return {
            key: {name: compact(field, within) for name, field in value.items()}
            if key == "properties"
            else compact(value, within)
            for key, value in node.items()
            if key not in _UNNEEDED
        }

    compacted: dict[str, Any] = compact(schema, ())
    compacted.pop("description", None)
    return compacted


def repair_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Loosens what would make a provider refuse the whole request. Calls are still held to the original."""
    top = _as_one_object(schema, schema, depth=0)
    repaired: dict[str, Any] = _repair(
        {key: value for key, value in top.items() if key not in _NOT_AT_THE_TOP}
    )
    return repaired


def _as_one_object(node: Any, root: dict[str, Any], depth: int) -> dict[str, Any]:
    """One object with the properties of every alternative, which requires what all of them require."""
    if not isinstance(node, dict) or depth > 4:
        node = {}
    properties, required = dict(node.get("properties") or {}), list(node.get("required") or ())
    groups = [[part] for part in node.get("allOf", ())] + [
        node[key] for key in ("anyOf", "oneOf") if node.get(key)
    ]
    if "$ref" in node:
        definitions = root.get("$defs") or root.get("definitions") or {}
        groups.append([definitions.get(node["$ref"].rpartition("/")[2])])
    for group in groups:
        choices = [_as_one_object(choice, root, depth + 1) for choice in group]
        forms: dict[str, list[Any]] = {}
        for choice in choices:
            for name, form in choice["properties"].items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
        for name, found in forms.items():
            properties.setdefault(name, found[0] if len(found) == 1 else {"anyOf": found})
        needs = [choice.get("required", ()) for choice in choices]
        required += [name for name in needs[0] if all(name in need for need in needs)]
    merged: dict[str, Any] = node | {"type": "object", "properties": properties}
    return merged | {"required": list(dict.fromkeys(required))} if required else merged


def _repair(node: Any) -> Any:
    if isinstance(node, list):
        return [_repair(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    if "array" in str(node.get("type")) and not isinstance(node.get("items"), dict):
        # A tuple, or a list of anything. Providers want one schema for all the items.
        places = node.pop("prefixItems", None) or node.get("items")
        places = places if isinstance(places, list) else []
        forms = [form for index, form in enumerate(places) if form not in places[:index]]
        node["items"] = {"anyOf": forms} if len(forms) > 1 else forms[0] if forms else {}
    if not isinstance(node.get("required", []), list):
        del node["required"]
    for key in node.keys() & _HOLD_SCHEMAS:
        node[key] = _repair(node[key])
    for key in node.keys() & _HOLD_NAMED_SCHEMAS:
        node[key] = {name: {} if form is True else _repair(form) for name, form in node[key].items()}
    return node
