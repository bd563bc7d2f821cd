"""What the model reads about a run: its output, or what went wrong and how to mend it."""

from collections.abc import Callable

from bot.tool import ToolError
from tools.python.program import VALUE

MAX_OUTPUT_CHARACTERS = 12_000
FLOOD_CHARACTERS = 1_000_000
_MODULES = "math, statistics, decimal, datetime, json, re, csv, collections, itertools, functools, random"
_NO_ACCESS = "Programs have no files, network or environment. Put the data in the code."
_HINTS = {
    "ModuleNotFoundError": f"Use plain Python, or these modules: {_MODULES}.",
    "NotImplementedError": "This sandbox runs a subset of Python. Write it another way.",
    "PermissionError": _NO_ACCESS,
    "is not supported in this environment": _NO_ACCESS,
    "name 'input'": "There is no input. Put the values in the code.",
    "name 'datetime'": "Import it first: import datetime, or from datetime import datetime.",
    "timedelta() got an unexpected": "For months and years, use relativedelta(months=1). It needs no import.",
    "__init__() takes 1 positional": "relativedelta takes only amounts. For a gap, subtract the dates.",
    "TimeoutError": "Look for an endless loop, or use a formula in place of a search.",
    "MemoryError": "Work with less data at a time.",
}


class Printed:
    """Collects what a program prints."""

    def __init__(self, on_flood: Callable[[], None]) -> None:
        self._on_flood = on_flood
        self._kept = ""
        self._length = 0

    def write(self, stream: str, text: str) -> None:
        self._kept += text[: MAX_OUTPUT_CHARACTERS - len(self._kept)]
        if self._length <= FLOOD_CHARACTERS < self._length + len(text):
            self._on_flood()
        self._length += len(text)

    def text(self, limit: int = MAX_OUTPUT_CHARACTERS) -> str:
        cut = f"\n[cut: {self._length:,} characters were printed]" if self._length > limit else ""
        return self._kept[:limit].rstrip() + cut


def success(printed: Printed, value: str) -> str:
    if len(value) > MAX_OUTPUT_CHARACTERS:
        value = f"{value[:MAX_OUTPUT_CHARACTERS]}\n[cut: the value is longer]"
    output = "\n".join(filter(None, (printed.text(max(MAX_OUTPUT_CHARACTERS - len(value), 2_000)), value)))
    return output or "The program ran, but printed nothing and gave no value. Use print() to see a result."


def failure(message: str, source: str, line: int | None, printed: Printed) -> ToolError:
    parts = [message[:1_000]]
    lines = source.split("\n")
    if line and line <= len(lines):
        parts.append(f"Line {line}: {lines[line - 1].replace(f'{VALUE} = ', '').strip()[:200]}")
    parts += [hint for sign, hint in _HINTS.items() if sign in parts[0]][:1]
    if before := printed.text(2_000):
        parts.append(f"Printed before that:\n{before}")
    return ToolError("\n".join(parts))
