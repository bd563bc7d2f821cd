"""`{name}` in instructions, agents and chains. Names are substituted once, and nothing is evaluated."""

import re
from collections.abc import Mapping

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
RESERVED_NAMES = ("input", "previous")  # a chain's input, and its previous step's output
# {{name}} stands for the text "{name}". Other braces, as in JSON, are left alone.
_PLACEHOLDER = re.compile(rf"\{{(\{{{VARIABLE_NAME.pattern}\}})\}}|\{{({VARIABLE_NAME.pattern})\}}")


def variables_in(template: str) -> list[str]:
    return list(dict.fromkeys(match[2].lower() for match in _PLACEHOLDER.finditer(template) if match[2]))


def fill(template: str, values: Mapping[str, str]) -> str:
    """`values` has lower-case names. A name with no value stays as written."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values.get(match[2].lower(), match[0]), template)
