"""Runs searching and formatting off the event loop."""

from collections.abc import Callable

from bot.common.errors import Refused
from bot.common.threads import Result, in_thread
from bot.tool import ToolError


async def off_loop(work: Callable[..., Result], *arguments: object) -> Result:
    """A refusal fails the tool's call, and not the whole turn."""
    try:
        return await in_thread(work, *arguments)
    except Refused as error:
        raise ToolError(str(error)) from None
