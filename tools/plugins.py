"""Loads the operator's tools: from the files of one folder, and from installed packages' entry points."""

import ast
import importlib.util
import itertools
import sys
import traceback
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from bot.common.errors import SettingsError
from bot.common.redaction import redact
from bot.tool import Tool

ENTRY_POINT_GROUP = "threadhand.tools"

_loads = itertools.count()


def load_plugins(folder: Path | None, taken: Collection[str] = ()) -> tuple[list[Tool], list[str]]:
    """The tools, and a line for each problem. No tool gets one of the `taken` names.

    This runs the operator's code, so it blocks.
    """
    found = _Collection(taken)
    if folder is not None:
        files = _tool_files(folder)
        package = _package_for(folder)
        for file in files:
            found.add_file(package, file)
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: (entry.name, entry.value)):
        found.add_entry_point(entry)
    return list(found.tools.values()), [redact(problem) for problem in found.problems]


class _Collection:
    def __init__(self, taken: Collection[str]) -> None:
        self.tools: dict[str, Tool] = {}
        self.problems: list[str] = []
        self._owners = dict.fromkeys(taken, "a built-in tool")

    def add_file(self, package: str, file: Path) -> None:
        try:
            module = _import_file(package, file)
        except (Exception, SystemExit) as error:
            self.problems.append(f"{_where_raised(error, file.parent) or file}: {_describe(error)}")
        else:
            self._add_module(module)

    def add_entry_point(self, entry: EntryPoint) -> None:
        origin = f"entry point {entry.name} = {entry.value}"
        try:
            target = entry.load()
        except (Exception, SystemExit) as error:
            place = _where_raised(error, entry.module.partition(".")[0])
            self.problems.append(f"{f'{place} ({origin})' if place else origin}: {_describe(error)}")
            return
        tools = target if isinstance(target, list | tuple) else [target]
        if isinstance(target, ModuleType):
            self._add_module(target)
        elif all(isinstance(tool, Tool) for tool in tools):
            for tool in tools:
                self._add(tool, origin)
        else:
            self.problems.append(f"{origin}: must name a @tool function, a list of them, or a module")

    def _add_module(self, module: ModuleType) -> None:
        file = module.__file__ or module.__name__
        tools = {name: value for name, value in vars(module).items() if isinstance(value, Tool)}
        if not tools:
            self.problems.append(f"{file}:1: has no @tool function. Start a helper file's name with '_'")
        lines = _definition_lines(Path(file))
        for name, tool in tools.items():
            self._add(tool, f"{file}:{lines.get(name, 1)}")

    def _add(self, tool: Tool, place: str) -> None:
        if self.tools.get(tool.name) is tool:
            return  # one file imported it from another
        if tool.name in self._owners:
            self.problems.append(f"{place}: the name '{tool.name}' is taken by {self._owners[tool.name]}")
            return
        try:
            _ = tool.schema  # built lazily, and it must not fail in the middle of a turn
        except Exception as error:
            self.problems.append(
                f"{place}: an argument of '{tool.name}' has no JSON form. {_describe(error)}"
            )
            return
        self.tools[tool.name] = tool
        self._owners[tool.name] = place


def _tool_files(folder: Path) -> list[Path]:
    try:
        files = sorted(folder.absolute().iterdir())
    except OSError as error:
        raise SettingsError(
            f"THREADHAND_TOOLS_DIR: cannot read the folder {folder} ({error.strerror}). "
            "Name a folder of Python files, or unset it."
        ) from None
    return [file for file in files if file.suffix == ".py" and not file.name.startswith(("_", "."))]


def _package_for(folder: Path) -> str:
    """The folder becomes a package and stays off sys.path, so a file named calendar.py shadows nothing."""
    spec = ModuleSpec(f"_threadhand_tools_{next(_loads)}", None, is_package=True)
    spec.submodule_search_locations = [str(folder.absolute())]
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    return spec.name


def _import_file(package: str, file: Path) -> ModuleType:
    name = f"{package}.{file.stem.replace('.', '-')}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader  # every .py path has both
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _where_raised(error: BaseException, within: Path | str) -> str | None:
    """The innermost line of the operator's own code, which is in the given folder or package."""
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        return f"{error.filename}:{error.lineno or 1}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if within in (Path(file).parent, frame.f_globals.get("__name__", "").partition(".")[0]):
            return f"{file}:{line}"
    return None


def _describe(error: BaseException) -> str:
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    first_line = message.strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}"


def _definition_lines(file: Path) -> dict[str, int]:
    try:
        statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return {}  # a package can be installed without its source
    lines = {}
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            lines[statement.name] = statement.lineno
        elif isinstance(statement, ast.Assign):
            lines[ast.unparse(statement.targets[0])] = statement.lineno
    return lines
