"""Stored data, opened for questions. Data tools and the attachment tool both ask through it."""

import re
from dataclasses import replace
from threading import Lock
from typing import Annotated, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.agent.scope import Scope
from bot.common.fair_queue import QUERIES
from bot.common.limits import SENT_BYTES
from bot.tool import ToolError, ToolResult
from tools.data import limits
from tools.data.export import Format, export
from tools.data.query import run_query
from tools.data.reach import join_tables
from tools.data.results import Selection, present, whole
from tools.data.search import Index, Match
from tools.data.stored import open_stored
from tools.data.threads import off_loop
from tools.files.contents import Contents
from tools.files.isolation import run_isolated
from tools.files.limits import ROWS
from tools.files.names import identifier, shape

_ITEM_BREAK = re.compile(r"[;\n]|,(?!\d)|\band\b")
_SELECT = re.compile(r"\s*select\s.*\bfrom\s", re.IGNORECASE | re.DOTALL)
_ABOUT_TOTALS = "If a total is wanted, call the calculator now with these figures. Never add them yourself."
_POOR_MATCHES_SHOWN = 5


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else value


Text = Annotated[str, BeforeValidator(_as_text)]
Query = Annotated[Text, Field(max_length=limits.QUERY_CHARACTERS)]
JsonPath = Annotated[Query, Field(description="Or a JSON path: a.b[0], a[*].c, or $")]
Sql = Annotated[
    Text,
    Field(
        max_length=limits.SQL_CHARACTERS,
        description="Or a SQLite SELECT, for totals and filters. It may join other tools' and files' tables",
    ),
]
Export = Annotated[
    Format | None,
    BeforeValidator(lambda given: str(given).lower() if given else None),
    Field(description="Sends the result as a file, if asked for"),
]


class Arguments(BaseModel):
    # An unknown argument is refused: ignoring a filter would pass off the whole table as its result.
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )


class Question(Protocol):
    query: str
    sql: str
    path: str
    export: Format | None


class OpenDataset:
    def __init__(self, blob: bytes) -> None:
        self.blob = blob
        self.contents = open_stored(blob)
        self._indexes: list[Index] = []
        self._indexing = Lock()

    @property
    def size(self) -> int:
        """About how many bytes of memory it holds."""
        rows = sum(len(batch) for table in self.contents.tables for batch in table.batches)
        return (
            len(self.blob) + rows + len(self.contents.document) + sum(index.size for index in self._indexes)
        )

    async def ask(self, name: str, asked: Question, scope: Scope, *, direct: bool = False) -> ToolResult:
        """`direct` says that a person reads the result, with no model in between."""
        filename, query, path = f"{name}.csv" if direct else None, asked.query, asked.path
        if sql := asked.sql or (query if _SELECT.match(query) else ""):
            return await self._run_sql(sql, name, filename, asked.export, scope)
        if asked.export and (query or path):
            raise ToolError("Give export with sql, or alone for all rows.")
        if asked.export:
            return await export(Contents(self.contents.tables), name, asked.export)
        if path and self.contents.document:
            found = await run_isolated(
                "tools.data.json_path:run", self.blob, seconds=limits.SQL_SECONDS, queue=QUERIES, path=path
            )
            text = found.decode()
            return ToolResult(text, display=f"```\n{text}\n```")  # one line, so it cannot close the fence
        if path and not query:
            raise ToolError(f"This data has no paths. Use query or sql on {shape(self.contents)}.")
        return await off_loop(self._search, query, filename)

    async def _run_sql(
        self, sql: str, name: str, filename: str | None, format: Format | None, scope: Scope
    ) -> ToolResult:
        tables = [table.name for table in self.contents.tables]
        aliases = [identifier(name), "data"] if len(tables) == 1 else []
        joined = await join_tables(sql, scope, own=[*tables, *aliases])
        async with QUERIES.slot():  # held until the result, which may be large, is cut down
            result = await run_query(
                joined,
                ROWS if filename or format else limits.MODEL_ROWS,
                own=self.blob,
                aliases=aliases,
                most_bytes=SENT_BYTES if format else 0,
            )
            return await (export(result, name, format) if format else off_loop(present_sql, result, filename))

    def _search(self, query: str, filename: str | None) -> ToolResult:
        tables = self.contents.tables
        if not any(character.isalnum() for character in query):
            return present(whole(tables), filename=filename)
        found = {query: self._find(query)}
        items = [item.strip() for item in _ITEM_BREAK.split(query) if item.strip()]
        if len(items) > limits.ITEMS_PER_QUERY:
            raise ToolError(f"Look up at most {limits.ITEMS_PER_QUERY} items at a time.")
        if len(items) > 1 and not any(not match.missing for match in found[query]):
            found = {item: self._find(item) for item in items}

        matched = any(found.values())
        if filename and not all(matches and matches[0].quality != "poor" for matches in found.values()):
            return present(whole(tables), filename=filename)
        selections = [
            _select(item, match, several_tables=len(tables) > 1, quiet=bool(filename) and len(found) == 1)
            for item, matches in found.items()
            for match in matches
        ]
        remarks = [f'No row matches "{item}".' for item, matches in found.items() if not matches]
        if remarks and sum(table.count for table in tables) <= limits.DISPLAY_ROWS:
            # A model can see that a couch is a sofa.
            selections += [Selection(t, range(t.count), f"All rows of {t.name}:") for t in tables]
        result = present(selections, remarks=remarks, filename=filename, empty=not matched)
        if matched and len(found) > 1 and not filename:
            return replace(result, text=f"{result.text}\n\n{_ABOUT_TOTALS}")
        return result

    def _find(self, query: str) -> list[Match]:
        """The match in each table that has as much of the query as any."""
        with self._indexing:
            for table in self.contents.tables[len(self._indexes) :]:
                self._indexes.append(Index(table))
        matches = [match for index in self._indexes if (match := index.find(query))]
        matches.sort(key=lambda match: match.score, reverse=True)
        return [match for match in matches if match.score[0] == matches[0].score[0]]


async def ask_in_reach(sql: str, format: Format | None, scope: Scope) -> ToolResult:
    """For a query that belongs to no one file."""
    joined = await join_tables(sql, scope)
    async with QUERIES.slot():
        if format:
            return await export(await run_query(joined, ROWS, most_bytes=SENT_BYTES), "result", format)
        return await off_loop(present_sql, await run_query(joined, limits.MODEL_ROWS), None)


def present_sql(result: Contents, filename: str | None) -> ToolResult:
    selections = whole([table for table in result.tables if table.count])
    return present(selections, remarks=result.notes, filename=filename, empty=not selections)


def _select(item: str, match: Match, *, several_tables: bool, quiet: bool) -> Selection:
    place = f" in {match.table.name}" if several_tables else ""
    lacking = f"not found: {', '.join(match.missing)}" if match.missing else "spelled differently"
    if match.quality == "poor":
        caption = f'Only a poor match for "{item}"{place} ({lacking}). It may be something else:'
        return Selection(match.table, match.positions[:_POOR_MATCHES_SHOWN], caption, len(match.positions))
    if match.quality == "close":
        return Selection(match.table, match.positions, f'Closest to "{item}"{place} ({lacking}):')
    return Selection(
        match.table, match.positions, "" if quiet and not place else f'Matching "{item}"{place}:'
    )
