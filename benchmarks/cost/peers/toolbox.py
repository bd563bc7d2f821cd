"""Six tools as the peers take them. They are async, which spares the peers a hop to a thread."""

from collections.abc import Awaitable, Callable

from tools.calculator.parser import calculate
from tools.calculator.tokens import tokenize

_ONLY_OFFERED = "The standard turn offers this tool, and never calls it."


async def calculator(expression: str) -> str:
    """Evaluate an arithmetic expression exactly."""
    return calculate(tokenize(expression))


async def date(date: str = "", add: str = "", until: str = "", timezone: str = "") -> str:
    """Today's date and time, and date arithmetic."""
    raise RuntimeError(_ONLY_OFFERED)


async def wikipedia(query: str) -> str:
    """Look up facts in Wikipedia."""
    raise RuntimeError(_ONLY_OFFERED)


async def podcasts(query: str) -> str:
    """Search for podcasts and their episodes."""
    raise RuntimeError(_ONLY_OFFERED)


async def python(code: str) -> str:
    """Run a short Python program."""
    raise RuntimeError(_ONLY_OFFERED)


async def remember(fact: str) -> str:
    """Save a note for this channel."""
    raise RuntimeError(_ONLY_OFFERED)


TOOLS: list[Callable[..., Awaitable[str]]] = [calculator, date, wikipedia, podcasts, python, remember]
