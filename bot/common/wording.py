"""Small pieces of phrasing that messages to people and to the model share."""

import difflib
from collections.abc import Collection

from pydantic import ValidationError

NOT_IN_FILE = "Not in the file:"  # opens a line of search words, which the answer check must pass over


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def megabytes(size: int) -> str:
    """Rounded up, so that a size over a limit never reads as the limit."""
    return f"{-(-size * 10 // 2**20) / 10:g} MB"


def dollars(amount: float) -> str:
    if amount >= 1 or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${amount:.{4 if amount >= 0.01 else 6}f}".rstrip("0")


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size or (seconds >= size and seconds % size == 0):
            return count(round(seconds / size), unit)
    return count(max(1, round(seconds)), "second")


def any_case(word: str, choices: Collection[str]) -> str:
    """The choice that `word` spells in whatever letter case, or else `word`."""
    return next((choice for choice in choices if choice.lower() == word.lower()), word)


def nearest(word: str, choices: Collection[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def hint(word: str, choices: Collection[str]) -> str:
    """The nearest match to a mistyped word, or else all the choices."""
    if match := nearest(word, choices):
        return f"Did you mean `{match}`?"
    return f"Choose from: {', '.join(f'`{choice}`' for choice in choices)}." if choices else "There are none."


def problems(error: ValidationError) -> str:
    """Each field and what is wrong with it, without echoing the input."""
    lines = []
    for problem in error.errors()[:5]:
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{place}: {reason}" if place else reason)
    return "; ".join(lines).rstrip(".")
