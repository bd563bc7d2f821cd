"""Turns what a model wrote into a program whose result can be seen. No line changes its number."""

import ast
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from bot.tool import ToolError

MAX_CHARACTERS = 50_000
VALUE = "_threadhand_value"
_FENCED = re.compile(r"\A```(?:[\w ]*\n)?(.*?)(?:\n *```.*|```)?\Z", re.DOTALL)
_OFTEN_FORGOTTEN = {
    **{name: f"import {name}" for name in ("math", "json", "re", "random", "statistics", "itertools")},
    "timedelta": "from datetime import timedelta",
    "Counter": "from collections import Counter",
    "relativedelta": Path(__file__).with_name("relativedelta.py").read_text(encoding="utf-8"),
}
_PROVIDED_IMPORT = re.compile(r"(?m)^( *)from dateutil\.relativedelta import relativedelta *(?:#.*)?$")


@dataclass(frozen=True)
class Program:
    source: str  # leaves its result in the variable VALUE
    preamble: str = f"{VALUE} = None"
    last_assigned: str = ""  # the variable to show if there is no other result


def prepare(code: str) -> Program:
    if len(code) > MAX_CHARACTERS:
        raise ToolError(f"The program is over {MAX_CHARACTERS:,} characters.")
    source = _PROVIDED_IMPORT.sub(r"\1pass", _unwrap(code))
    if not source.strip():
        raise ToolError("The program is empty. Give code such as print(2 + 2).")
    source, tree = _first_that_parses(source)
    if not tree or not tree.body:
        return Program(source)  # the sandbox words the error, or knows newer syntax than we do

    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imports = [line for name, line in _OFTEN_FORGOTTEN.items() if name in names]
    last = tree.body[-1]
    if isinstance(last, ast.Expr | ast.Return) and last.value:
        source = _capture(source, last)
    if "solution" not in names and any(map(_is_solution, tree.body)):
        source += f"\n{VALUE} = solution()"
    return Program(source, "\n".join([Program.preamble, *imports]), _last_assigned(tree))


def _unwrap(code: str) -> str:
    code = re.sub(r"\r\n?", "\n", code.encode(errors="replace").decode())
    if fenced := _FENCED.match(code.strip()):
        code = fenced[1]
    elif inline := re.fullmatch(r"`([^`]+)`", code.strip()):
        code = inline[1]
    return textwrap.dedent(code)


def _first_that_parses(source: str) -> tuple[str, ast.Module | None]:
    """Mends the slips of writing code in JSON: line breaks escaped twice, and the JSON's closing brace."""
    unescaped = source if "\n" in source else source.replace("\\n", "\n")
    for reading in dict.fromkeys((source, unescaped, unescaped.rstrip().removesuffix("}"))):
        if tree := _parse(reading):
            return reading, tree
    return source, None


def _parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _capture(source: str, statement: ast.stmt) -> str:
    """Assigns the last value, so that it becomes text inside the sandbox and within its limits."""
    lines = source.encode().split(b"\n")  # ast counts columns in bytes
    line, column = lines[statement.lineno - 1], statement.col_offset
    rest = line[column:] if isinstance(statement, ast.Expr) else line[column:].removeprefix(b"return")
    lines[statement.lineno - 1] = line[:column] + f"{VALUE} = ".encode() + rest
    return b"\n".join(lines).decode()


def _is_solution(node: ast.stmt) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.name != "solution":
        return False
    return len(node.args.posonlyargs + node.args.args) == len(node.args.defaults)


def _last_assigned(tree: ast.Module) -> str:
    for statement in reversed(tree.body):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name), *_])
                | ast.AugAssign(target=ast.Name(id=name))
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr())
            ):
                return name
    return ""
