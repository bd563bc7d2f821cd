"""Makes generator expressions lazy. The sandbox reads them as lists, though its `map` is lazy."""

import ast
from collections.abc import Callable

from bot.tool import ToolError

_FLATTEN = "_threadhand_flatten"
_MAP = "_threadhand_map"
_ITEM = "_threadhand_item"
PREAMBLE = f"""
import itertools as _threadhand_itertools
{_FLATTEN} = _threadhand_itertools.chain.from_iterable
{_MAP} = map

def _threadhand_any(step, items):
    for item in items:
        if any(step(item)):
            return True
    return False

def _threadhand_all(step, items):
    for item in items:
        if not all(step(item)):
            return False
    return True
"""
# These read to the end, so a list gives them the same result, and faster.
_READS_ALL = {"sum", "min", "max", "sorted", "list", "tuple", "set", "frozenset", "dict", "Counter", "join"}
_GIVES_A_LIST = {"zip", "enumerate", "reversed"}


class LazyGenerators(ast.NodeTransformer):
    def __init__(self, program: ast.Module) -> None:
        self._reads = [
            node
            for node in ast.walk(program)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        ]
        self._read_to_the_end: set[ast.expr] = set()

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match node:
            # Recursion through `map` soon reaches the sandbox's limit, and these two often recurse.
            case ast.Call(ast.Name("any" | "all" as name), [ast.GeneratorExp() as generator], []):
                return self._in_steps(
                    generator, lambda step, items: _call(f"_threadhand_{name}", step, items)
                )
        if len(node.args) == 1 and called_name(node) in _READS_ALL:
            self._read_to_the_end.add(node.args[0])
        elif node.args and called_name(node) == "next" and called_name(node.args[0]) in _GIVES_A_LIST:
            node.args[0] = _call("iter", node.args[0])
        self.generic_visit(node)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        if node in self._read_to_the_end:
            self.generic_visit(node)
            return node
        return self._in_steps(node, lambda step, items: _call(_FLATTEN, _call(_MAP, step, items)), _FLATTEN)

    def _in_steps(
        self, node: ast.GeneratorExp, loop: Callable[[ast.expr, ast.expr], ast.expr], flatten: str = ""
    ) -> ast.expr:
        """`(x for a in b if c)` becomes `loop(lambda item: [x for a in [item] if c], b)`."""
        self._refuse_escaping_names(node)
        self.generic_visit(node)
        result = node.elt
        for clause in reversed(node.generators):
            one_item = ast.List([ast.Name(_ITEM)])
            step: ast.expr = ast.ListComp(result, [ast.comprehension(clause.target, one_item, clause.ifs, 0)])
            if flatten and result is not node.elt:
                step = _call(flatten, step)
            function = ast.Lambda(ast.arguments([], [ast.arg(_ITEM)], None, [], [], None, []), step)
            result = loop(function, clause.iter)
        return result

    def _refuse_escaping_names(self, node: ast.GeneratorExp) -> None:
        """Inside the lambda, `:=` would set a variable that the rest of the program never sees."""
        inside = set(ast.walk(node))
        if bound := {each.target.id for each in inside if isinstance(each, ast.NamedExpr)}:
            for name in self._reads:
                if name.id in bound and name not in inside:
                    raise ToolError(
                        f"Line {node.lineno}: in this sandbox, '{name.id} :=' in a generator expression "
                        "cannot be read outside it. Write a for loop, or use next()."
                    )


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def called_name(node: ast.expr) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""
