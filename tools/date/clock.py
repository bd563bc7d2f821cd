"""Rewrites a spoken time of day, such as "tonight at 9" or "half past 3", as a day and a 24-hour clock."""

import re

_PART_OF_DAY = re.compile(
    r"\b(?:(?P<which>this|last) |in the |at )?(?P<part>morning|afternoon|evening|night|tonight)\b"
)
_HOUR_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_MINUTES = {"half past": 30, "quarter past": 15, "quarter to": -15}
_SPOKEN = re.compile(
    rf"(?<![\w:./+-])(?P<at>at )?(?:(?:a )?(?P<minutes>{'|'.join(_MINUTES)}) )?"
    rf"(?P<hour>\d\d?|{_HOUR_WORDS})(?P<rest>[:.]\d\d)?(?P<oclock> o'? ?clock)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?![^ ,])",
    re.ASCII,
)


def plain_clock(text: str, notes: list[str]) -> tuple[str, int]:
    """The text, and 1 where the time is after the midnight that ends the day named."""
    part = ""
    if found := _PART_OF_DAY.search(text):
        part = found["part"].removeprefix("to")
        day = {"this": "today", "last": "yesterday"}.get(found["which"], "today" * (found["part"] != part))
        text = f"{text[: found.start()]}{day} {text[found.end() :]}"
    spoken = next((each for each in _SPOKEN.finditer(text) if _is_a_time(each, part)), None)
    if not spoken:
        return " ".join(text.split()), int(part in ("evening", "night") and "midnight" in text)

    digits = spoken["hour"]
    hour = int(digits) if digits.isdigit() else _HOUR_WORDS.split("|").index(digits) + 1
    if on_a_dial := 1 <= hour <= 12 and not digits.startswith("0"):
        hour = hour % 12 + 12 * _is_after_noon(hour, spoken["half"], part)
    elif spoken["half"]:
        return text, 0
    hour, minute = divmod(hour * 60 + _MINUTES.get(spoken["minutes"], 0), 60)
    clock = f"{hour % 24 if hour < 0 else hour:02}:{(spoken['rest'] or f':{minute:02}')[1:]}"
    if on_a_dial and not (part or spoken["half"]):
        notes.append(f"Took the time as {clock}, since it has no am or pm.")
    text = f"{text[: spoken.start()]} {clock} {text[spoken.end() :]}"
    return " ".join(text.split()), int(part == "night" and hour < 5)


def _is_a_time(spoken: re.Match[str], part: str) -> bool:
    """A lone number is more often a day of the month, and a plain 3:30 is on the 24-hour clock."""
    if spoken["minutes"] or spoken["oclock"]:
        return not (spoken["minutes"] and spoken["rest"])
    if spoken["half"] or (spoken["rest"] or "").startswith(":"):
        return bool(part) or spoken["hour"].isalpha()
    opens = spoken.string[: spoken.start()].strip() in ("", "today") and not re.match(
        r" (?!to|yester|$| )", spoken.string[spoken.end() :]
    )
    return bool(spoken["at"] or (part and opens))


def _is_after_noon(hour: int, half: str | None, part: str) -> bool:
    if half:
        return half == "p"
    if part == "night":
        return 5 <= hour < 12
    return part != "morning" if part else hour < 7 or hour == 12  # with no other clue, in waking hours
