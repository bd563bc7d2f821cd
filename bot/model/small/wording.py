"""What the English wording of a question or an answer gives away."""

import re
from collections.abc import Sequence

_LONGEST_PROBLEM = 1_500
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_PREMISE = re.compile(r"(?s:.+)[.!?]\s+(?=\S)|(?i:if|suppose|given|when) .+, ")
_CODE = re.compile(r"`|[a-z]\(")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_QUANTITY = re.compile(
    rf"(?i){_NUMBER.pattern}|\b(?:half|twice|two|three|four|five|six|seven|eight|nine|ten|dozen)\b"
)
_ASKS_FOR_NUMBER = re.compile(
    r"(?i)\b(?:how (?:many|much|old|long|far|fast)|total|percent(?:age)?|average)\b"
)
_ASKS_FOR_DATE = re.compile(r"(?i)\b(?:(?:the|today.s) date|(?:what|which) (?:date|day|weekday))\b")
_ASKS_WHEN = re.compile(r"(?i)when (?:is|are|was|were|do|does|did|will)\b")
_CALENDAR_DAY = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|\d[/.-]\d\d?[/.-]\d"
    r"|\d(?:st|nd|rd|th)? (?:of )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
)
_YEAR = re.compile(r"(?<![$£€])\b(?:1[5-9]|2[01])\d\d\b|\d/\d\d?/\d\d")
_FILE_WORDS = re.compile(r"(?i)export|download|(?<![.a-z])(?:csv|xlsx?|excel|spreadsheet|file)\b")
_GIVES_UP = re.compile(r"(?i)\b(?:not|cannot|unable|failed)\b|n['’]t\b")
_REFERRAL = re.compile(r"(?i)\b(?:use|call) (?:the|a) \W?(\w+)\W? (?:tool|function)\b")
_ADDRESSES_THE_ASKER = re.compile(r"(?i)\b(?:you can|you could|please)\b")


def referred_tool(answer: str, tools: Sequence[str]) -> str | None:
    """The tool that an answer tells the asker to use. A word of its name will do: "a search tool"."""
    if not (_GIVES_UP.search(answer) and _ADDRESSES_THE_ASKER.search(answer)):
        return None
    named = [name.lower() for name in _REFERRAL.findall(answer)]
    return next((tool for name in named for tool in tools if name in (tool, *tool.split("_"))), None)


def may_ask_for_file(question: str) -> bool:
    return bool(_FILE_WORDS.search(question))


def needs_working_out(question: str) -> bool:
    """Whether it is a word problem that asks for a number from two quantities, or a date in a given year."""
    if not is_word_problem(question):
        return False
    if asks_for_date(question):
        return bool(_YEAR.search(question))
    return bool(_ASKS_FOR_NUMBER.search(_request(question))) and len(quantities(question)) > 1


def is_word_problem(question: str) -> bool:
    """Whether it states a quantity before it asks. A question about code is none."""
    if len(question) > _LONGEST_PROBLEM or _CODE.search(question):
        return False
    premise = _PREMISE.match(question)
    return bool(premise and _QUANTITY.search(premise[0]))


def asks_for_date(question: str) -> bool:
    request = _request(question)
    asks = _ASKS_FOR_DATE.search(request) or (_ASKS_WHEN.match(request) and _CALENDAR_DAY.search(question))
    return bool(asks) and not _ASKS_FOR_NUMBER.search(request)


def quantities(text: str) -> list[str]:
    """In digits or in words."""
    return _QUANTITY.findall(text)


def numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}


def _request(question: str) -> str:
    """The last sentence that asks something, or else the very last."""
    sentences = _SENTENCE_END.split(question.strip())
    return next((sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1])
