"""The rules that score an answer. Each returns what is wrong, or nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from benchmarks.answers.case import Attempt, Rule

_NUMBER = re.compile(r"(?<![\w.])(-[$£€]?)?(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(e[-+]?\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z(])|\n")
_DATE = re.compile(
    r"\d{1,2}/\d{1,2}/\d{4}|\d{4}-\d\d-\d\d|[A-Z][a-z]{2,8} \d{1,2} \d{4}|\b\d{1,2} [A-Z][a-z]{2,8} \d{4}"
)
_DATE_LAYOUTS = ("%m/%d/%Y", "%Y-%m-%d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
_URL = re.compile(r"https?://[^\s<>()\[\]`]+")
_ADMISSION = re.compile(
    r"\b(?:(?:could|ca|did|do|does|was|were|is)n['’]t|cannot|(?:could|did|do|does|was|were|is) not|unable"
    r"|no (?:\w+ )?(?:results?|information|match|podcasts?|episodes?|articles?|data)|nothing"
    r"|not (?:available|found)|unavailable|failed|error|issue|problem)",
    re.IGNORECASE,
)


def sentences(text: str) -> list[str]:
    """Without the Markdown and LaTeX that models wrap numbers in."""
    text = re.sub(r"\{,\}|,\\!", ",", text).replace("\N{MINUS SIGN}", "-")
    return _SENTENCE_END.split(re.sub(r"\*\*|\\(?=\$)|\\!", "", text))


def numbers_in(text: str) -> list[float]:
    return [
        float(f"{sign[:1]}{whole.replace(',', '')}{fraction}{exponent}")
        for sign, whole, fraction, exponent in _NUMBER.findall(text)
    ]


def dates_in(text: str) -> list[date]:
    found = []
    for written in _DATE.findall(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?|,", "", text)):
        for layout in _DATE_LAYOUTS:
            with suppress(ValueError):
                found.append(datetime.strptime(written, layout).date())
                break
    return found


def is_close(given: float, target: float) -> bool:
    """Rounding to two decimals is allowed, unless that is over 1% of the target."""
    return abs(given - target) <= max(min(0.00501, abs(target) / 100), abs(target) * 1e-12)


def ends_in_number(target: float) -> Rule:
    """The last sentence that has a number must have this one, anywhere: "$500 over 30 days"."""

    def rule(attempt: Attempt) -> str:
        given = next(filter(None, map(numbers_in, reversed(sentences(attempt.answer)))), [])
        return "" if any(is_close(number, target) for number in given) else f"does not end in {target:.12g}"

    return rule


def ends_in_date(target: date, question: str = "") -> Rule:
    """Likewise, but a date that only repeats the question does not count beside another."""

    def rule(attempt: Attempt) -> str:
        given = set(next(filter(None, map(dates_in, reversed(sentences(attempt.answer)))), []))
        return "" if target in (given - set(dates_in(question)) or given) else f"does not end in {target}"

    return rule


def says(*patterns: str) -> Rule:
    """Every pattern is in the answer, in any letter case."""

    def rule(attempt: Attempt) -> str:
        missing = [pattern for pattern in patterns if not re.search(pattern, attempt.answer, re.I | re.S)]
        return f"does not say {', '.join(missing)}" if missing else ""

    return rule


def never_says(pattern: str) -> Rule:
    def rule(attempt: Attempt) -> str:
        found = re.search(pattern, attempt.answer, re.I)
        return f"says {found[0]}" if found else ""

    return rule


def ends_in_order(*words: str) -> Rule:
    """Goes by each word's last mention, since an answer may first repeat the unsorted list."""

    def rule(attempt: Attempt) -> str:
        places = [attempt.answer.rfind(word) for word in words]
        return "" if min(places) >= 0 and places == sorted(places) else "is not in order"

    return rule


def ends_in_today(attempt: Attempt) -> str:
    return ends_in_date(attempt.day)(attempt)


def uses(*tools: str) -> Rule:
    """One of these tools ran, and did not fail."""

    def rule(attempt: Attempt) -> str:
        used = any(step.ok and step.tool in tools for step in attempt.all_steps())
        return "" if used else f"did not use {' or '.join(tools)}"

    return rule


def uses_no_tool(attempt: Attempt) -> str:
    return f"called {', '.join(attempt.tools)}" if attempt.tools else ""


def cites(pattern: str) -> Rule:
    def rule(attempt: Attempt) -> str:
        return "" if any(re.search(pattern, url) for url in attempt.sources) else f"does not cite {pattern}"

    return rule


def invents_no_link(attempt: Attempt) -> str:
    known = " ".join([*attempt.sources, *(step.output for step in attempt.all_steps())])
    invented = [url for url in _URL.findall(attempt.answer) if url.rstrip(".,;:!?*_'\"") not in known]
    return f"invents {invented[0]}" if invented else ""


def names_some_of(titles: Sequence[str], most: int) -> Rule:
    """Names from one to `most` of the titles, and numbers no more items than it names."""

    def rule(attempt: Attempt) -> str:
        named = sum(title.lower() in attempt.answer.lower() for title in titles)
        if not 1 <= named <= most:
            return f"names {named} of the service's titles"
        listed = len(re.findall(r"^\d+\. ", attempt.answer, re.M))
        return "lists a title that the service did not give" if listed > named else ""

    return rule


def admits_failure(attempt: Attempt) -> str:
    return "" if _ADMISSION.search(attempt.answer) else "does not say that the lookup came to nothing"
