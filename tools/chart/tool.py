"""The `chart` tool."""

import json
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from bot.agent.scope import Scope, ScopedContext
from bot.common.fair_queue import FILES
from bot.tool import File, Tool, ToolError, ToolResult, tool
from tools.chart.chart import MOST_POINTS, Chart, Kind
from tools.chart.process import DrawingProcess
from tools.chart.shaping import describe, from_numbers, from_table
from tools.data.dataset import Arguments, Text
from tools.data.limits import SQL_CHARACTERS, TOOL_SECONDS
from tools.data.query import is_cut, run_query
from tools.data.reach import join_tables
from tools.data.threads import off_loop
from tools.files.markdown import escape
from tools.files.names import identifier


def _decoded(value: object) -> object:
    """Models and chains often give a list or an object as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _as_series(value: object) -> object:
    value = _decoded(value)
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return {"": value}
    return value


class Drawing(Arguments):
    kind: Annotated[Kind, BeforeValidator(lambda kind: str(kind).lower())]
    title: Text = ""
    labels: Annotated[list[str], BeforeValidator(_decoded)] = []
    series: Annotated[dict[str, list[float | None]], BeforeValidator(_as_series)] = {}
    sql: Text = Field("", max_length=SQL_CHARACTERS)


def chart_tool(data_folder: Path, stack: AsyncExitStack) -> Tool:
    process = DrawingProcess(data_folder / "font-cache")
    stack.push_async_callback(process.close)

    @tool(timeout=TOOL_SECONDS)
    async def chart(asked: Drawing, context: ScopedContext) -> ToolResult:
        """Draw labels and series, or sql that selects label, numbers."""
        if asked.sql and asked.series:
            raise ToolError("Give either sql, or labels and series.")
        if asked.sql:
            content, notes = await _query(asked, context.scope)
        else:
            content, notes = await off_loop(from_numbers, asked.kind, asked.title, asked.labels, asked.series)
        picture, description = await process.draw(content), await off_loop(describe, content)
        if picture.missing:
            context.scope.turn.state.notices.append(
                f"No font on this server has {escape(' '.join(picture.missing))}, so the chart shows boxes "
                "in their place. The operator can install one."
            )
        name = f"{identifier(content.title)[:50].strip('_') or 'chart'}.png"
        return ToolResult(
            "\n".join([f"The picture is sent with your answer, so do not link it. {description}", *notes]),
            display="\n\n".join(map(escape, [description, *notes])),
            files=[File(name, picture.png, "image/png", description=description)],
        )

    return chart


async def _query(asked: Drawing, scope: Scope) -> tuple[Chart, list[str]]:
    async with FILES.slot():
        result = await run_query(await join_tables(asked.sql, scope), MOST_POINTS)
    [table] = result.tables
    if is_cut(result):
        raise ToolError(f"A chart can have {MOST_POINTS:,} points, and the query has more. Group or filter.")
    if not table.count:
        raise ToolError(" ".join([*result.notes, "There is nothing to draw."]))
    content, notes = await off_loop(from_table, asked.kind, asked.title, table)
    return content, [*result.notes, *notes]
