"""Tells the calls that a program could stand in for from those that need this tool."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from bot.tool import ToolContext
from tools.date.arguments import Arguments, Options

_CLOCK_OR_HOLIDAY = re.compile(
    r"(?i:\d ?[ap]\.?m\b|\d:\d|work|business|holiday|easter|christmas|thanksgiving|new year)|\w (?:Day|Eve)\b"
)
_IN_EITHER_ORDER = re.compile(r"(?<![\d/-])(?:0?\d|1[0-2])[/.-](?:0?\d|1[0-2])\b")


def only_shifts_a_day(given: Mapping[str, Any], context: ToolContext) -> bool:
    """Programs know no time zones, no holidays and none of the channel's options."""
    try:
        call = Arguments.model_validate(given)
    except ValidationError:
        return True  # it would fail as it is
    options = context.options or Options()
    words = f"{call.today} {call.date} {call.add}"
    month_first = options.date_order == "mdy" or (options == Options() and context.timezone == "UTC")
    return not (
        call.zone not in ("", "UTC")
        or call.to_zone
        or call.until
        or call.country
        or _CLOCK_OR_HOLIDAY.search(words)
        or (_IN_EITHER_ORDER.search(words) and not month_first)
    )
