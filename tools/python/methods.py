"""The sandbox can call a method but not pass it on, as in `max(votes, key=votes.get)`."""

import ast

_TAKES_KEY = {"sorted", "sort", "min", "max", "groupby"}
_TAKES_FUNCTION = {"map", "filter", "reduce"}
_UNBOUND = "lambda self, *rest: self.{}(*rest)"
_BOUND = "lambda self: lambda *rest: self.{}(*rest)"
_TYPES = {"str", "list", "dict", "set", "int", "float", "date"}


def wrap_passed_methods(call: ast.Call, called: str) -> None:
    if called in _TAKES_FUNCTION and call.args:
        call.args[0] = _wrapped(call.args[0])
    for keyword in call.keywords:
        if called in _TAKES_KEY and keyword.arg == "key":
            keyword.value = _wrapped(keyword.value)


def _wrapped(node: ast.expr) -> ast.expr:
    match node:
        case ast.Attribute(ast.Name(owner), name) if owner in _TYPES and not name.startswith("from"):
            return ast.parse(_UNBOUND.format(name), mode="eval").body
        case ast.Attribute(receiver, name):
            return ast.Call(ast.parse(_BOUND.format(name), mode="eval").body, [receiver], [])
    return node
