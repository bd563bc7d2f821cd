"""A tool with a side effect. The bot shows its arguments and asks for approval before it runs.

Each booking is a line of JSON in the file that CLINIC_BOOKINGS_FILE names, or else in ./bookings.jsonl.
"""

import datetime
import json
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from bot.tool import ToolContext, ToolError, tool

OPENS, CLOSES = datetime.time(8), datetime.time(18)


@tool(side_effects=True)
def book_appointment(
    day: Annotated[str, Field(description="A weekday or a date", min_length=1, max_length=40)],
    time: Annotated[str, Field(description="Such as 14:30")],
    context: ToolContext,
) -> str:
    """Book the asker an appointment with a doctor at the clinic."""
    start = _read_time(time)
    if not OPENS <= start < CLOSES:
        raise ToolError(f"Appointments run from {OPENS:%H:%M} to {CLOSES:%H:%M}. Ask for another time.")
    booking = {"patient": context.author.name, "day": day, "time": f"{start:%H:%M}"}
    with Path(os.environ.get("CLINIC_BOOKINGS_FILE") or "bookings.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps(booking) + "\n")
    return f"Booked for {day} at {start:%H:%M}."


def _read_time(text: str) -> datetime.time:
    for layout in ("%H:%M", "%H", "%H:%M:%S", "%I:%M%p", "%I%p"):
        try:
            return datetime.datetime.strptime(text.replace(" ", ""), layout).time()
        except ValueError:
            continue
    raise ToolError("Give the time like 14:30.")
