"""Shrinks pydantic's JSON Schema to what a model needs. Every token is paid for on every call."""

from typing import Any

# Bounds are still enforced, and the error tells the model about them.
_UNNEEDED = {"title", "default", "minimum", "maximum", "minLength", "maxLength", "$defs"}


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
