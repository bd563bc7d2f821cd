"""A side effect that leaves a line in `bookings` each time it runs."""

import asyncio
from dataclasses import replace
from pathlib import Path

from bot.tool import tool


async def _book(tag: str) -> str:
    """Books something."""
    with Path("bookings").open("a") as bookings:  # noqa: ASYNC230
        bookings.write(f"{tag}\n")
    await asyncio.sleep(0.2)  # long enough for some kills to land here
    return f"Booked {tag}."


book = replace(tool(name="book", side_effects=True)(_book), needs_approval=False)
