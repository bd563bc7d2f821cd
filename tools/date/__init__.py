"""Clocks and calendars: now, time zones, date arithmetic, working days and holidays."""

import asyncio
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from bot.tool import Tool, ToolContext, ToolResult
from tools.date.answers import answer
from tools.date.arguments import Arguments, Options

_CALENDAR = re.compile(r"work|business|holiday|easter", re.IGNORECASE)


async def _run(arguments: Arguments, context: ToolContext) -> ToolResult:
    options = context.options or Options()
    # In a thread, since zone files and holiday tables load on first use.
    return ToolResult(
        await asyncio.to_thread(answer, arguments, options, context.timezone, datetime.now(UTC))
    )


def _only_counts_days(given: Mapping[str, Any]) -> bool:
    """Programs know no time zones and no holidays."""
    try:
        call = Arguments.model_validate(given)
    except ValidationError:
        return True  # it would fail as it is
    zoned = {call.zone, call.to_zone} - {"", "UTC"}
    return not (zoned or call.country or _CALENDAR.search(f"{call.date} {call.add} {call.until}"))


date = Tool(
    "date",
    "Date and time now, weekdays, date arithmetic, time zones, holidays.",
    Arguments,
    _run,
    options=Options,
    is_plain_arithmetic=_only_counts_days,
)
