"""Clocks and calendars: now, time zones, date arithmetic, working days and holidays."""

from datetime import UTC, datetime

from bot.tool import ToolContext, tool
from tools.date.answers import answer
from tools.date.arguments import Arguments, Options


@tool(options=Options)
def date(arguments: Arguments, context: ToolContext) -> str:
    """Date and time now, weekdays, date arithmetic, time zones, holidays."""
    return answer(arguments, context.options or Options(), context.timezone, datetime.now(UTC))
