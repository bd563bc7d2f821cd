"""Clocks and calendars: now, time zones, date arithmetic, working days and holidays."""

import asyncio
from datetime import UTC, datetime

from bot.tool import Tool, ToolContext, ToolResult
from tools.date.answers import answer
from tools.date.arguments import Arguments, Options


async def _run(arguments: Arguments, context: ToolContext) -> ToolResult:
    options = context.options or Options()
    # In a thread, since zone files and holiday tables load on first use.
    return ToolResult(
        await asyncio.to_thread(answer, arguments, options, context.timezone, datetime.now(UTC))
    )


date = Tool(
    "date",
    "Date and time now, weekdays, date arithmetic, time zones, holidays.",
    Arguments,
    _run,
    options=Options,
)
