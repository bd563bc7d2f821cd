"""What the model reads about a run: its output, or what went wrong and how to mend it."""

from collections.abc import Callable

from bot.tool import ToolError
from tools.python.program import Program

MAX_OUTPUT_CHARACTERS = 12_000
FLOOD_CHARACTERS = 1_000_000
_MODULES = "math, statistics, decimal, datetime, json, re, csv, collections, itertools, functools, random"
_NO_ACCESS = "Programs have no files, network or environment. Put the data in the code."
_SUBSET = "This sandbox runs a subset of Python."
# By a piece of the error. The first that fits is given.
_HINTS = {
    "'fractions'": "Use the calculator, as in calculator('1/3 + 1/6 as a fraction'), or math.gcd on pairs.",
    "'calendar'": "Use datetime: day.weekday(), day.strftime('%A %B'), and for the length of a month "
    "(date(y, m, 1) + relativedelta(months=1, days=-1)).day.",
    "'heapq'": "Use sorted(items)[:n], or keep a list in order with bisect.insort and take pop(0).",
    "named 'string'": "Write the letters out, or use str.isalpha() and str.isdigit().",
    "'operator'": "Use a lambda, such as key=lambda row: row[1].",
    "'zoneinfo'": "Call the date tool, or use datetime.timezone(timedelta(hours=2)).",
    "'pytz'": "Call the date tool, or use datetime.timezone(timedelta(hours=2)).",
    "named 'io'": "Pass text.splitlines() in place of a file.",
    "'enum'": "Use plain constants or a dict.",
    "'OrderedDict'": "Use dict, which keeps its order.",
    "'cmp_to_key'": "Sort with a key that returns a tuple.",
    "'isocalendar'": "Use year, week, weekday = map(int, day.strftime('%G %V %u').split()).",
    "'timetuple'": "For the day of the year, use int(day.strftime('%j')).",
    "'function' object has no attribute": "If that is datetime's date, write from datetime import date.",
    "attribute 'today'": "Use datetime.now() or date.today().",
    "'utcnow'": "Use datetime.now(timezone.utc).",
    "'utcfromtimestamp'": "Use datetime.fromtimestamp(seconds, timezone.utc).",
    "'setrecursionlimit'": "Leave that line out. For deep recursion, write a loop.",
    "yield": f"{_SUBSET} Append to a list and return it, or use a generator expression.",
    "'del' statement": f"{_SUBSET} Use items.pop(key).",
    "method decorators": f"{_SUBSET} Use a plain method or a function.",
    "support subclassing": f"{_SUBSET} Use the built-in class itself, such as ValueError.",
    "'list' object is not an iterator": "Wrap it in iter().",
    "name 'Print'": "Write print in lower case.",
    "ModuleNotFoundError": f"Use plain Python, or these modules: {_MODULES}.",
    "NotImplementedError": f"{_SUBSET} Write it another way.",
    "ImportError": f"{_SUBSET} Write that part with plain loops, lists and dicts.",
    "AttributeError": f"{_SUBSET} To pass a method, wrap it in a lambda. Else use plain operations.",
    "PermissionError": _NO_ACCESS,
    "is not supported in this environment": _NO_ACCESS,
    "name 'input'": "There is no input. Put the values in the code.",
    "name 'datetime'": "Import it first: import datetime, or from datetime import datetime.",
    "timedelta() got an unexpected": "For months and years, use relativedelta(months=1). It needs no import.",
    "__init__() takes 1 positional": "relativedelta takes only amounts. For a gap, subtract the dates.",
    "TimeoutError": "Look for an endless loop, or use a formula in place of a search.",
    "RecursionError": "Look for a missing base case, or write it with for and while loops.",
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


def failure(message: str, program: Program, line: int | None, printed: Printed) -> ToolError:
    parts = [message[:1_000]]
    if quoted := line and program.quote(line):
        parts.append(quoted)
    parts += [hint for sign, hint in _HINTS.items() if sign in parts[0]][:1]
    if before := printed.text(2_000):
        parts.append(f"Printed before that:\n{before}")
    return ToolError("\n".join(parts))
