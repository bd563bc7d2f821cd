"""Amounts, periods and names as people write them in commands. Each reader raises Refused with an example."""

import re
from zoneinfo import available_timezones

from bot.commands.parse import quoted
from bot.common.errors import Refused
from bot.common.wording import nearest
from bot.store.budgets import Unit

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SECONDS |= {"month": 30 * 86_400, "year": 365 * 86_400}
_SHORT_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "d": "day"}
_SHORT_UNITS |= {"w": "week", "mo": "month", "y": "year", "yr": "year"}
_NUMBER = r"([0-9]{1,3}(?:[, _][0-9]{3}){1,4}|[0-9]{1,13})?(\.[0-9]{1,9})?"
_LONGEST_RETENTION = 3650 * 86_400
_MOST_STEPS = 100


def read_retention(text: str) -> int:
    """In seconds. A bare number is days."""
    match = re.fullmatch(r"([0-9]{1,9})\s*([a-z]*)", text.lower())
    seconds = int(match[1]) * _unit_seconds(match[2] or "day") if match else 0
    if not 0 < seconds <= _LONGEST_RETENTION:
        raise Refused(
            f"{quoted(text)} is no retention. Give one such as `12 hours` or `30 days`, up to `10 years`."
        )
    return seconds


def read_rate(text: str) -> tuple[int, int]:
    """Questions, and in how many seconds. A bare number is per minute."""
    if text.lower() in ("off", "none", "unlimited"):
        return 0, 60
    match = re.fullmatch(r"([0-9]{1,5})(?:\s*(?:questions?\s*)?(?:/|per\b|an?\b|)\s*([a-z]+))?", text.lower())
    seconds = _unit_seconds(match[2] or "minute") if match else 0
    if not match or not int(match[1]) or not 0 < seconds <= 86_400:
        raise Refused(
            f"{quoted(text)} is no rate. Give one such as `10 per minute` or `100 per day`, or `off`."
        )
    return int(match[1]), seconds


def read_switch(text: str) -> bool:
    word = text.lower().rstrip(".")
    if word not in ("on", "yes", "true", "off", "no", "false"):
        raise Refused(f"{quoted(text)} is neither `on` nor `off`.")
    return word in ("on", "yes", "true")


def read_page(text: str) -> int:
    """Counted from 0."""
    if not re.fullmatch(r"[1-9][0-9]{0,3}", text):
        raise Refused("PAGE must be a number, such as `2`.")
    return int(text) - 1


def read_days(text: str, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,4}", text) or not 1 <= int(text) <= most:
        raise Refused(f"DAYS must be a number from 1 to {most}.")
    return int(text)


def read_steps(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", text) or not 1 <= int(text) <= _MOST_STEPS:
        raise Refused(f"`steps` is how often one answer may call tools: a number from 1 to {_MOST_STEPS}.")
    return int(text)


def read_timezone(text: str) -> str:
    """Reads files, so call it off the event loop."""
    zones = sorted(available_timezones(), key=lambda zone: ("/" not in zone, zone))
    by_name = {
        zone.rpartition("/")[2].lower(): zone for zone in reversed(zones) if not zone.startswith("Etc/")
    }
    by_name |= {zone.lower(): zone for zone in zones}
    wanted = "_".join(text.lower().split())
    if wanted in by_name:
        return by_name[wanted]
    close = nearest(wanted, by_name, cutoff=0.75) if not re.search(r"[0-9]", wanted) else None
    advice = f"Did you mean `{by_name[close]}`?" if close else "Give one such as `Europe/London` or `UTC`."
    raise Refused(f"{quoted(text)} is no time zone. {advice}")


def read_amount(text: str) -> tuple[float, Unit]:
    cleaned = re.sub(r"\s*(?:\ba|\bper|\beach|/)$", "", " ".join(text.lower().split()))
    match = re.fullmatch(rf"(\$?) ?{_NUMBER} ?([km]?) ?(\$|usd|dollars?|tokens?)?", cleaned)
    if match and (match[2] or match[3]) and (match[1] or match[5]):
        amount = float(re.sub(r"[, _]", "", match[2] or "0") + (match[3] or ""))
        amount *= {"": 1, "k": 1e3, "m": 1e6}[match[4]]
        if not (match[5] or "").startswith("token"):
            return amount, "usd"
        if not match[1] and (match[4] or not match[3]):  # 200.000 tokens may well mean 200,000
            return round(amount), "tokens"
    raise Refused(f"{quoted(text)} is no amount. Give one such as `$5`, `$0.50` or `200000 tokens`.")


def _unit_seconds(word: str) -> int:
    singular = word if word == "s" else word.removesuffix("s")
    return _SECONDS.get(_SHORT_UNITS.get(singular, singular), 0)
