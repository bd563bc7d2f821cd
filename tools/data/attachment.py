"""The tool that reads a thread's attached files. It caches nothing, so an erased file is gone."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from bot.agent.scope import Scope, ScopedContext
from bot.common.fair_queue import FILES
from bot.messages import Attachment
from bot.tool import ToolError, ToolResult, tool
from tools.data import limits
from tools.data.dataset import Arguments, Export, JsonPath, OpenDataset, Query, Sql, Text, ask_in_reach
from tools.data.passages import check_part, read_part, search_text
from tools.data.reach import ATTACHMENT_TOOL
from tools.data.threads import off_loop
from tools.files.contents import Table
from tools.files.markdown import table_lines

_ROWS_PER_PART = 50


class Reading(Arguments):
    query: Query = Field("", description="Words to find")
    name: Text = Field(
        "", description="The file's name", validation_alias=AliasChoices("name", "file", "filename")
    )
    part: Annotated[int, BeforeValidator(lambda part: part or 1)] = Field(
        1, ge=1, description="Or which part to read, from 1", validation_alias=AliasChoices("part", "page")
    )
    sql: Sql = ""
    path: JsonPath = ""
    export: Export = None


@tool(name=ATTACHMENT_TOOL, needs_attachments=True, timeout=limits.TOOL_SECONDS)
async def attachment(arguments: Reading, context: ScopedContext) -> ToolResult:
    """Searches or reads a file attached in this thread."""
    files, name, path = context.scope.attachments, arguments.name, arguments.path
    if path in (file.name for file in files):  # models take "path" for the file's
        name, path = path, ""
    if arguments.sql and not name and sum(file.kind != "image" for file in files) > 1:
        async with FILES.slot():
            return await ask_in_reach(arguments.sql, arguments.export, context.scope)
    file = _choose(files, name)
    if file.media_type:
        raise ToolError(f"{file.name} is an image. This tool reads only text and tables.")
    if file.kind == "image":  # from earlier in the thread, and not fetched yet
        await context.scope.load_attachment(file.name)
        return ToolResult(f"{file.name} now comes with the question.")
    async with FILES.slot():
        dataset = await off_loop(OpenDataset, await context.scope.load_attachment(file.name))
        return await _read(file, dataset, arguments.model_copy(update={"path": path}), context.scope)


async def _read(file: Attachment, dataset: OpenDataset, arguments: Reading, scope: Scope) -> ToolResult:
    query, sql, path = arguments.query, arguments.sql, arguments.path
    tables, text = dataset.contents.tables, dataset.contents.text
    if tables and (query or sql or path or arguments.export):
        return await dataset.ask(file.name, arguments, scope)
    if tables:
        return await off_loop(_read_rows, tables, arguments.part)
    if query:
        return await off_loop(search_text, text, query)
    if sql or path or arguments.export:
        raise ToolError(f"{file.name} is plain text, with no tables or paths. Use query or part.")
    return await off_loop(read_part, text, arguments.part)


def _choose(files: Sequence[Attachment], name: str) -> Attachment:
    if not files:
        raise ToolError("This thread has no attached files.")
    if name:
        found = [file for file in files if file.name == name] or [
            file
            for file in files
            if name.casefold() in (file.name.casefold(), PurePosixPath(file.name).stem.casefold())
        ]
    else:
        found = [file for file in files if file.kind != "image"] or list(files)
    if len({file.name for file in found}) != 1:
        raise ToolError(f"Give one of these as name: {', '.join(file.name for file in files)}.")
    return found[-1]


def _read_rows(tables: Sequence[Table], part: int) -> ToolResult:
    parts = [(table, start) for table in tables for start in range(0, table.count, _ROWS_PER_PART)]
    check_part(part, len(parts))
    table, start = parts[part - 1]
    end = min(start + _ROWS_PER_PART, table.count)
    rows = table.pick(range(start, end))
    lines, _ = table_lines(table.columns, rows, characters=2 * limits.MODEL_CHARACTERS, for_model=True)
    shown = start + len(lines) - 2
    top = f"Part {part} of {len(parts)}: rows {start + 1} to {shown} of {table.count:,} in {table.name}."
    if shown < end:
        lines.append(f"Rows {shown + 1} to {end} did not fit. Read them with sql and OFFSET {shown}.")
    return ToolResult("\n".join([top, *lines]))
