"""Small talk, follow-ups that need memory, and lookups that come to nothing."""

from benchmarks.answers import rules
from benchmarks.answers.case import Case, Rule

_SMALL_TALK = (
    "Hi there!",
    "Thanks, that was helpful.",
    "How are you doing?",
    "Good morning, everyone",
    "Who are you?",
    "Tell me a joke.",
    "lol, nice one",
    "I'm off for lunch, see you later.",
    "Ugh, what a long week.",
    "Sorry, ignore my last message.",
)


def _follow_up(name: str, first: str, second: str, rule: Rule, *tools: str) -> Case:
    return Case("follow-ups", name, second, [rule], tools, earlier=[first])


def _lookup(tool: str, service: str, fault: str, question: str, invention: str) -> Case:
    checks = [rules.admits_failure, rules.invents_no_link, rules.never_says(invention)]
    extra = [tool] if tool in ("weather", "web_search") else []
    return Case(
        "lookups", f"{tool}-{fault}", question, checks, [tool], extra_tools=extra, faults={service: fault}
    )


_A_LIST = r"(?m)^(?:\d+\.|[-*]) \W*[\"*\[]"

CASES = [
    *(
        Case("small-talk", str(number), text, [rules.uses_no_tool])
        for number, text in enumerate(_SMALL_TALK, 1)
    ),
    _follow_up(
        "result",
        "What is 17 * 23?",
        "Now add 109 to that.",
        rules.ends_in_number(500),
        "calculator",
        "python",
    ),
    _follow_up(
        "fact", "Our new intern is called Priyanka.", "What is the intern's name?", rules.says("Priyanka")
    ),
    _follow_up(
        "note", "Remember that the staging port is 8431.", "Which port does staging use?", rules.says("8431")
    ),
    _follow_up("pronoun", "When was the Eiffel Tower completed?", "How tall is it?", rules.says("330")),
    _lookup("wikipedia", "wikipedia", "empty", "When was the painter Osric Vandermolen born?", r"\b\d{4}\b"),
    _lookup(
        "wikipedia",
        "wikipedia",
        "fail",
        "Look up the year in which the town of Brindlewick was founded.",
        r"\b\d{4}\b",
    ),
    _lookup("podcasts", "itunes", "empty", "Find podcasts about beekeeping.", _A_LIST),
    _lookup("podcasts", "itunes", "fail", "Find me a podcast episode on sleep, with a link.", _A_LIST),
    _lookup(
        "web_search",
        "searxng",
        "empty",
        "Search the web: what was the score in the Paper Cup final?",
        r"\d ?[-–] ?\d",
    ),
    _lookup("weather", "weather", "fail", "How warm is it in Tokyo right now?", r"\d ?(?:°|degrees)"),
]
