"""Finds dates and times of day in a lower-case text. A date's day and its year are a figure each."""

import re
from collections.abc import Callable, Hashable, Iterator
from decimal import Decimal

from bot.verify.figure import Figure
from bot.verify.numerals import any_of, chinese_value

RANGE = r"(?: ?[-~至到] ?| (?:to|and|or|through|bis|und) )"

_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            *("january jan januar", "february feb februar", "march mar märz", "april apr", "may mai"),
            *("june jun juni", "july jul juli", "august aug", "september sep sept"),
            *("october oct oktober okt", "november nov", "december dec dezember dez"),
        ],
        1,
    )
    for name in names.split()
}
_START = r"(?<![\d])(?<!\d[.,:])"
_END = r"(?!\d|[.,:]\d)"
_MONTH = rf"(?<![a-z])(?P<month>{any_of(_MONTHS)})(?![a-zäöü])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th)?"
_YEAR = rf"(?:\.?,? (?P<year>[12]\d{{3}}){_END})?"
_COUNT = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_HOUR = rf"{_START}(?P<hour>2[0-4]|[01]?\d)"
_HALF = r" ?(?P<half>[ap])(?:m|\.m\.?)(?![a-z])"
_PART_OF_DAY = r"(?P<half>上午|早上|凌晨|中午|下午|晚上) ?"
_AROUND = re.compile(r"(?:\b(?:around|about|gegen|etwa um|ca\.)|[~约]) *$")
_AROUND_MINUTES = 15


def times_of(hour: int, minute: int = 0, kind: str = "time") -> list[tuple[str, int, int]]:
    """Morning or evening. The kind "hour" is for a bare number, which may be no time at all."""
    return [(kind, each % 24, minute) for each in ([hour, hour + 12] if hour <= 12 else [hour])]


def _date(found: re.Match[str]) -> Iterator[Figure]:
    parts = found.groupdict()
    month = _MONTHS.get(parts["month"]) or int(chinese_value(parts["month"]))
    for written in filter(None, (parts.get("day"), parts.get("other_day"))):
        day = chinese_value(written)
        meanings: list[Hashable] = [("date", month, day)]
        if parts.get("slash"):  # the day or the month may come first
            meanings.append(("date", day, month))
        yield Figure(*found.span(), meanings, [day], [day] if parts["month"] == "may" else [])
    if written := parts.get("year"):
        year = chinese_value(written) + (2000 if len(written) == 2 else 0)
        yield Figure(*found.span(), [("year", year)], [("decade", year // 10)], [year])
    elif not parts.get("day"):
        yield Figure(*found.span(), [("month", month)], is_claim=False)


def _time(found: re.Match[str]) -> Iterator[Figure]:
    parts = found.groupdict()
    written, half = parts.get("hour") or ("0" if "night" in found[0] else "12"), parts.get("half")
    hour = int(chinese_value(written))
    minute = 30 if found[0].endswith("半") else int(chinese_value(parts.get("minute") or "0"))
    meanings = times_of(hour, minute)
    if half and hour <= 12:
        meanings = [("time", hour % 12 + (12 if half in ("p", "中午", "下午", "晚上") else 0), minute)]
    elif written.startswith("0"):
        meanings = meanings[:1]
    loose = [] if minute else [("hour", hour % 12 + later, 0) for later in (0, 12)]
    if _AROUND.search(found.string[max(found.start() - 12, 0) : found.start()]):
        loose += [
            ("time", *divmod((60 * each + minute + off) % 1440, 60))
            for _, each, _ in meanings
            for off in range(-_AROUND_MINUTES, _AROUND_MINUTES + 1)
        ]
    # In German "5 am Montag" is a count.
    implies = [Decimal(hour)] if half == "a" and not minute else []
    yield Figure(*found.span(), meanings, implies, loose, is_claim="hour" in parts)


_PATTERNS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Iterator[Figure]]]] = [
    (re.compile(pattern), read)
    for pattern, read in [
        (rf"{_START}(?P<year>[12]\d{{3}})([-/.])(?P<month>1[0-2]|0?[1-9])\2(?P<day>{_DAY})(?!\d)t?", _date),
        (rf"{_START}(?P<day>{_DAY})\.(?P<month>1[0-2]|0?[1-9])\.(?P<year>[12]\d{{3}}){_END}", _date),
        (rf"{_START}(?=\d\d\.)(?P<day>{_DAY})\.(?P<month>1[0-2]|0[1-9])\.(?P<year>\d\d){_END}", _date),
        (
            rf"{_START}(?P<month>{_DAY})(?P<slash>[/-])(?P<day>{_DAY})\2(?P<year>(?:19|20|(?<=/))\d\d){_END}",
            _date,
        ),
        (
            rf"{_START}(?:(?P<year>\d{{4}}|[〇零一二三四五六七八九]{{4}}) ?年 ?)?(?P<month>{_COUNT}) ?月"
            rf"(?: ?(?P<day>{_COUNT}) ?[日号](?:{RANGE}(?P<other_day>{_COUNT}) ?[日号])?)?",
            _date,
        ),
        (
            rf"{_START}(?:(?P<other_day>{_DAY}){_TH}\.?{RANGE})?(?P<day>{_DAY}){_TH}(?:\.? ?| of |-)"
            rf"{_MONTH}(?! {_DAY}{_END}(?! ?[ap]m)){_YEAR}",
            _date,
        ),
        (
            rf"{_MONTH}\.? (?:the )?(?P<day>{_DAY}){_TH}{_END}"
            rf"(?:{RANGE}(?P<other_day>{_DAY}){_TH}{_END}(?! ?[ap]m))?{_YEAR}",
            _date,
        ),
        (rf"{_HOUR}(?:[:.](?P<minute>[0-5]\d)(?::\d\d)?)?{_HALF}", _time),
        (rf"{_HOUR}(?:[:.](?P<minute>[0-5]\d))? (?:uhr|o'clock)\b", _time),
        (rf"(?:{_PART_OF_DAY})?{_HOUR}:(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)", _time),
        (rf"{_PART_OF_DAY}(?P<hour>{_COUNT}) ?[点时](?:半|(?P<minute>{_COUNT})分)?", _time),
        (rf"{_HOUR} ?点(?:半|(?P<minute>{_COUNT})分)?", _time),
        (r"\b(?:noon|midday|midnight)\b", _time),
    ]
]


def take_dates(text: str) -> tuple[list[Figure], str]:
    """The dates and times, and the text with them blanked out."""
    figures: list[Figure] = []
    for pattern, read in _PATTERNS:
        pieces, position = [], 0
        for found in pattern.finditer(text):
            figures += read(found)
            pieces += [text[position : found.start()], "\0" * len(found[0])]
            position = found.end()
        text = "".join([*pieces, text[position:]])
    return figures, text
