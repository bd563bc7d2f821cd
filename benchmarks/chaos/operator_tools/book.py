"""A side effect that leaves a line in `bookings` each time it runs."""

import asyncio
from pathlib import Path

from bot.tool import tool


@tool(side_effects=True, needs_approval=False)
async def book(tag: str) -> str:
    """Books something."""
    with Path("bookings").open("a") as bookings:  # noqa: ASYNC230
        bookings.write(f"{tag}\n")
    await asyncio.sleep(0.2)  # long enough for some kills to land here
    return f"Booked {tag}."
