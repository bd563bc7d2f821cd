"""Turns what a model wrote into a program that the sandbox runs as Python would, with a result to show."""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.tool import ToolError
from tools.python import generators, methods, typography

MAX_CHARACTERS = 50_000
VALUE = "_threadhand_value"
_FENCED = re.compile(r"\A```(?:[\w ]*\n)?(.*?)(?:\n *```.*|```)?\Z", re.DOTALL)
_QUOTED = re.compile(r"""["“„]([^"“”]+)["“”]|['‘]([^'‘’]+)['’]""")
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
    written: str  # before it was adapted to the sandbox
    preamble: str = f"{VALUE} = None"
    last_assigned: str = ""  # the variable to show if there is no other result
    lines: Mapping[int, int] = field(default_factory=dict)  # from `source` to `written`, if they differ

    def quote(self, line: int) -> str:
        """The written line that a line of `source` came from, with its number."""
        line = self.lines.get(line, line)
        text = "".join(self.written.split("\n")[line - 1 : line]).replace(f"{VALUE} = ", "").strip()
        return text and f"Line {line}: {text[:200]}"


def prepare(code: str) -> Program:
    if len(code) > MAX_CHARACTERS:
        raise ToolError(f"The program is over {MAX_CHARACTERS:,} characters.")
    source = _PROVIDED_IMPORT.sub(r"\1pass", _unwrap(code))
    if not source.strip():
        raise ToolError("The program is empty. Give code such as print(2 + 2).")
    source, tree = _first_that_parses(source)
    if not tree or not tree.body:
        return Program(source, source)  # the sandbox words the error, or knows newer syntax than we do

    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imports = [line for name, line in _OFTEN_FORGOTTEN.items() if name in names]
    last = tree.body[-1]
    if isinstance(last, ast.Expr | ast.Return) and last.value:
        source = _capture(source, last)
    if "solution" not in names and any(map(_is_solution, tree.body)):
        source += f"\n{VALUE} = solution()"
    adapted, lines = _adapt(source)
    preamble = [Program.preamble, *imports, generators.PREAMBLE if lines else ""]
    return Program(adapted, source, "\n".join(preamble), _last_assigned(tree), lines)


def _adapt(source: str) -> tuple[str, dict[int, int]]:
    """Rewrites what the sandbox would get wrong. Also gives the line that each statement came from."""
    if not (tree := _parse(source)):
        return source, {}
    try:
        before = ast.dump(tree)
        generators.LazyGenerators(tree).visit(tree)
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(ast.Name("datetime") | ast.Attribute(attr="datetime"), "today"):
                    node.attr = "now"
                case ast.Call():
                    methods.wrap_passed_methods(node, generators.called_name(node))
        if ast.dump(tree) == before:
            return source, {}
        adapted = ast.unparse(tree)
        pairs = zip(_statements(ast.parse(adapted)), _statements(tree), strict=True)
        return adapted, {new.lineno: old.lineno for new, old in pairs}
    except (SyntaxError, ValueError, RecursionError):  # nested too deeply to be written out again
        return source, {}


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.stmt))


def _unwrap(code: str) -> str:
    code = re.sub(r"\r\n?", "\n", code.encode(errors="replace").decode())
    if fenced := _FENCED.match(code.strip()):
        code = fenced[1]
    elif inline := re.fullmatch(r"`([^`]+)`", code.strip()):
        code = inline[1]
    elif (quoted := _QUOTED.fullmatch(code.strip())) and _computes(quoted[1] or quoted[2]):
        code = quoted[1] or quoted[2]
    return textwrap.dedent(code)


def _computes(text: str) -> bool:
    """Tells a program in quotes, such as "print(1)" or "2 + 2", from a string, such as "well-known"."""
    _, tree = _first_that_parses(textwrap.dedent(text))
    kinds = {type(node) for node in ast.walk(tree)} if tree else set()
    if ast.Name in kinds:
        return bool(kinds & {ast.Call, ast.Store, ast.Import, ast.ImportFrom, ast.Attribute})
    return bool(kinds & {ast.BinOp, ast.Compare, ast.Call, ast.Subscript})


def _first_that_parses(source: str) -> tuple[str, ast.Module | None]:
    """Mends a phone's quotes, and the slips of code in JSON: line breaks escaped twice, a closing brace."""
    unescaped = source if "\n" in source else source.replace("\\n", "\n")
    readings = (source, unescaped, unescaped.rstrip().removesuffix("}"), *typography.readings(source))
    for reading in dict.fromkeys(readings):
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
