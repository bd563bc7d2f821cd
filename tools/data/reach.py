"""The tables that a query may name: those of the data tools that are on, and of the thread's files."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from bot.agent.scope import Scope
from bot.common.wording import one_line
from bot.messages import Attachment
from bot.tool import Tool, ToolError
from tools.data import limits
from tools.data.references import Reference, references, renamed
from tools.data.stored import table_names
from tools.data.threads import off_loop
from tools.files.names import identifier

ATTACHMENT_TOOL = "attachment"

_TABLE_FILE = re.compile(r"\.(?:csv|tsv|tab|xls[xm]?|ods|json|jsonl|ndjson)$", re.IGNORECASE)
_CUT_SHAPE = re.compile(r" …(?!\])")
_SHAPE_IN_PREVIEW = re.compile(r"^SQL for the `attachment` tool: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Origin:
    """A data tool or a file, which is loaded only if a query may mean it."""

    label: str
    shape: str  # empty if unknown
    load: Callable[[], Awaitable[bytes]]
    stem: str = ""  # a file's name without its ending

    @property
    def name(self) -> str:
        return identifier(self.label)

    def may_hold(self, table: str) -> bool:
        if table in (self.name, self.stem, "data") or not self.shape or _CUT_SHAPE.search(self.shape):
            return True
        return bool(re.search(rf'(?:^|; )"?{re.escape(table)}"?\(', self.shape))


@dataclass(frozen=True, kw_only=True)
class DataTool(Tool):
    origin: Origin


@dataclass
class Joined:
    """A query, and the tables that it takes from beyond its tool's own data."""

    sql: str
    blobs: list[bytes] = field(default_factory=list)
    tables: list[tuple[int, str, str]] = field(default_factory=list)  # blob, name there, name in `sql`


class _Found(NamedTuple):
    origin: Origin
    table: str
    blob: bytes


async def join_tables(sql: str, scope: Scope, own: Collection[str] = ()) -> Joined:
    """The names in `own` keep their meaning, whatever else is in reach."""
    named = references(sql)
    wanted = [each for each in named if each.source or each.table not in own]
    if not wanted:
        return Joined(sql)
    if len(wanted) > limits.JOINED_TABLES:
        raise ToolError(f"A query can name at most {limits.JOINED_TABLES} other tables.")
    reach, joined, names = _Reach(await _origins(scope)), Joined(sql), {}
    uses = Counter(each.table for each in named)
    for each in wanted:
        found = await reach.find(each)
        clashes = each.source and (uses[each.table] > 1 or each.table in own)
        names[each] = name = f"{each.source}__{each.table}" if clashes else each.table
        if found.blob not in joined.blobs:
            joined.blobs.append(found.blob)
        joined.tables.append((joined.blobs.index(found.blob), found.table, name))
    joined.sql = renamed(sql, names)
    return joined


async def _origins(scope: Scope) -> list[Origin]:
    """A tool that must ask is left out, since a join would read it with nobody asked."""
    tools = {name: g.tool for name, g in scope.grants(await scope.turn.policy()).items() if not g.ask}
    origins = [tool.origin for tool in tools.values() if isinstance(tool, DataTool)]
    files = {file.name: file for file in scope.attachments if ATTACHMENT_TOOL in tools}
    return origins + [
        Origin(name, _shape(file), partial(scope.load_attachment, name), identifier(PurePosixPath(name).stem))
        for name, file in files.items()
        if file.kind == "data" or _TABLE_FILE.search(name)  # one that somebody else posted is not read yet
    ]


def _shape(file: Attachment) -> str:
    found = _SHAPE_IN_PREVIEW.search(file.preview)
    return found[1] if found else ""


class _Reach:
    def __init__(self, origins: Sequence[Origin]) -> None:
        self._origins = origins
        self._opened: dict[Origin, tuple[bytes, list[str]]] = {}
        self._problems: dict[Origin, str] = {}

    async def find(self, reference: Reference) -> _Found:
        source, table = reference
        if not source:
            origins = [origin for origin in self._origins if origin.may_hold(table)]
        elif origins := self._named(f"{source}_{table}", whole=True):  # sales.csv, without quotes
            table = origins[0].name
        else:
            origins = self._named(source, whole=True) or self._named(source, whole=False)
        found = [each for origin in origins for each in await self._within(origin, table)]
        if len(found) > 1:
            choices = " or ".join(f"{each.origin.name}.{each.table}" for each in found)
            raise ToolError(f"Several tables are called {reference}. Write {choices}.")
        if not found:
            raise ToolError(f"There is no such table: {one_line(str(reference), 100)}. {self._listing()}")
        return found[0]

    def _named(self, name: str, *, whole: bool) -> list[Origin]:
        return [origin for origin in self._origins if name == (origin.name if whole else origin.stem)]

    async def _within(self, origin: Origin, table: str) -> list[_Found]:
        if origin not in self._opened:
            try:
                blob = await origin.load()
                self._opened[origin] = blob, await off_loop(table_names, blob)
            except ToolError as error:  # it may not be the one that was meant
                self._opened[origin], self._problems[origin] = (b"", []), str(error)
        blob, names = self._opened[origin]
        if len(names) == 1 and table in (origin.name, origin.stem, "data"):
            table = names[0]
        return [_Found(origin, table, blob)] if table in names else []

    def _listing(self) -> str:
        lines = [
            f"In {origin.name}: {self._problems.get(origin) or origin.shape or self._known(origin)}"
            for origin in self._origins
        ]
        return "\n".join(["Tables:", *lines]) if lines else "No data tool is on, and no table is attached."

    def _known(self, origin: Origin) -> str:
        return ", ".join(self._opened[origin][1]) if origin in self._opened else "not read yet"
