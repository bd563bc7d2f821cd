"""A read-only tool. With `return_direct`, what it returns is the answer, with no further model call."""

from typing import Annotated

from pydantic import Field

from bot.tool import ToolError, tool

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
WEEKEND = ("Saturday", "Sunday")


@tool(return_direct=True)
async def opening_hours(day: Annotated[str, Field(description="A day of the week")]) -> str:
    """When the clinic is open."""
    day = day.strip().capitalize()
    if day in WEEKDAYS:
        return f"On {day} the clinic is open from 08:00 to 18:00."
    if day in WEEKEND:
        return f"The clinic is closed on {day}."
    raise ToolError("Give a day of the week, such as Monday.")
