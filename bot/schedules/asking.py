"""Tells by its words whether a message asks for a schedule, in English, German and Chinese."""

import re

_READ_CHARACTERS = 2000
# "Remind me how to..." and "remind me of..." may well ask for an answer now.
_REMINDER = re.compile(
    r"""\bremind\s\S+\s(?:to|in|at|on|every|each|tomorrow|tonight|next|later)\b
    |\bset\s(?:up\s)?an?\s(?:\w+\s)?reminder\b
    |\berinnere?\s(?:mich|uns)\s(?:bitte\s)?(?:in|um|am|jede\w?|morgen|heute)\b
    |[点钟后天].{0,3}提醒(?:我|大家)""",
    re.IGNORECASE | re.VERBOSE,
)
# "How do I set a reminder?" and "remind me at what time..." are questions, which a document may answer.
_QUESTION = re.compile(
    r"""\b(?:how|why|where|which|what|does|will(?!\syou)|(?:can|do|should)\s(?:i|we))\b[^.,?!\n]*\bremind
    |\bremind\s\S+\s\w+\s(?:what|which|whom)\b|(?:怎么|如何|为什么).*提醒""",
    re.IGNORECASE | re.VERBOSE,
)
_LATER = re.compile(
    r"""\b(?:remind(?!\s\S+\s(?:again\s)?(?:wh(?:at|en|ere|o|y|ich)|how)\b)|reminders?|snooze|erinner\w+)\b
    |\b(?:ping|nudge|notify)\s(?:me|us)\b|\bschedule\s(?:an?|it|this|that)\b
    |\b(?:every|each)\s(?:\w+\s)?(?:\w*day|week|month|year|morning|evening|night|hour|minute)s?\b
    |\b(?:hourly|daily|weekly|monthly|täglich|wöchentlich|monatlich)\b
    |\bjede[ns]?\s(?:\w*tag|mittwoch|woche|monat|morgen|abend|stunde)\b
    |\bon\s(?:mon|tues|wednes|thurs|fri|satur|sun|week)days\b|\d\s?[ap]m\b
    |\b(?:at|um)\s(?:\d|noon\b)|\bin\s\w+\s(?:min|hour|day|week|stunde|tag|woche)
    |提醒|每[天日周月]|[\d一二三四五六七八九十两]点""",
    re.IGNORECASE | re.VERBOSE,
)


def asks_for_reminder(message: str) -> bool:
    """Only where it can mean nothing else."""
    opening = message[:_READ_CHARACTERS]
    return bool(_REMINDER.search(opening)) and not _QUESTION.search(opening)


def may_ask_for_schedule(message: str) -> bool:
    """Whether it speaks of a reminder, a time or a repeat."""
    return bool(_LATER.search(message[:_READ_CHARACTERS]))
