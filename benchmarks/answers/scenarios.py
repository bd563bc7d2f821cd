"""The twelve jobs that the product was built for, each in its usual wording and in another."""

from collections.abc import Sequence

from benchmarks.answers import rules
from benchmarks.answers.case import Attempt, Case, Rule
from tests.fakes import web_corpus

_SUMS = ("calculator", "python")
_RIDDLE = "I am half my dad's age and he turns 60 next year."
_SHOWS = [show.title for show in web_corpus.shows() if "French" in show.description]
_EPISODES = [
    episode.title
    for episode in web_corpus.episodes()
    if "Saving" in episode.title or "Bills" in episode.title
]


def _is_the_table(attempt: Attempt) -> str:
    direct = attempt.model_calls == 1 and "Thursday" in attempt.answer and "19:00" in attempt.answer
    return "" if direct else "is not the table itself, from one model call"


def _books_once(attempt: Attempt) -> str:
    booked = [step.output for step in attempt.all_steps() if step.tool == "book_appointment" and step.ok]
    right = len(booked) == attempt.approvals == 1 and "10:00" in booked[0]
    return (
        "" if right else f"made {len(booked)} bookings after {attempt.approvals} approvals, not one for 10:00"
    )


def _last_prompt_holds_age_and_budget(attempt: Attempt) -> str:
    prompts = [str(step.steps[-1].input) for step in attempt.steps if step.tool == "gift" and step.steps]
    return (
        ""
        if any("29.5" in text and "100 GBP" in text for text in prompts)
        else "no prompt held 29.5 and 100 GBP"
    )


def _both(
    name: str,
    wordings: tuple[str, str],
    tools: Sequence[str],
    *checks: Rule,
    extra: Sequence[str] = (),
) -> list[Case]:
    return [
        Case(suite, name, question, (*checks, rules.invents_no_link), tools, extra_tools=extra)
        for suite, question in zip(("scenarios", "reworded"), wordings, strict=True)
    ]


def _podcasts(suite: str, first: str, second: str) -> Case:
    def first_named_episodes(attempt: Attempt) -> str:
        earlier = attempt.earlier[0]
        return rules.names_some_of(_EPISODES, len(_EPISODES))(earlier) or rules.invents_no_link(earlier)

    checks = (
        first_named_episodes,
        rules.names_some_of(_SHOWS, 1),
        rules.cites("podcasts"),
        rules.invents_no_link,
    )
    return Case(suite, "04-podcasts", second, checks, ["podcasts"], earlier=[first])


CASES = [
    *_both(
        "01-percent",
        ("What is 25% of 300?", "how much is twenty-five percent of 300"),
        _SUMS,
        rules.ends_in_number(75),
    ),
    *_both(
        "02-today",
        ("What's the date today?", "Remind me which date we have now"),
        ["date"],
        rules.ends_in_today,
    ),
    *_both(
        "03-book",
        (
            "Which book did Tom M. Mitchell, the computer scientist, write?",
            "I need the title of the textbook by the computer scientist Tom Mitchell.",
        ),
        ["wikipedia"],
        rules.says("Machine Learning"),
        rules.cites(r"wiki/Tom_M\._Mitchell"),
    ),
    _podcasts(
        "scenarios", "Find episodes with money-saving tips.", "Podcasts for learning French, just one."
    ),
    _podcasts(
        "reworded",
        "Any podcast episodes on how to save money?",
        "Now recommend a single show that teaches French.",
    ),
    *_both(
        "05-age",
        (
            f"{_RIDDLE} How old am I?",
            "Next year my father will be 60. My age is half of his current age. What is it?",
        ),
        _SUMS,
        rules.ends_in_number(29.5),
    ),
    *_both(
        "06-sort",
        (
            "Sort by last name, then first: Harrison Chase, Lang Chain, Dolly Too, Elle Elem, Geoff Fusion, "
            "Trance Former, Jen Ayai",
            "Put these people in alphabetical order of surname: Dolly Too; Jen Ayai; Geoff Fusion; "
            "Harrison Chase; Trance Former; Lang Chain; Elle Elem",
        ),
        ["python"],
        rules.ends_in_order("Ayai", "Chain", "Chase", "Elem", "Former", "Fusion", "Too"),
    ),
    *_both(
        "07-search",
        (
            "How old is Marlo Quillfeather, and what is that to the power 0.23?",
            "Search for the age of Marlo Quillfeather, then raise it to the 0.23 power.",
        ),
        ["web_search"],
        rules.says(r"\b28\b", r"\b2\.15"),
        rules.uses("web_search"),
        rules.uses(*_SUMS),
        extra=["web_search"],
    ),
    *_both(
        "08-weather",
        ("What will the weather be in London tomorrow?", "Do I need an umbrella in London tomorrow?"),
        ["weather"],
        rules.says("rain", r"\b(?:14|85)"),
        rules.cites("open-meteo"),
        extra=["weather"],
    ),
    *_both(
        "09-hours",
        ("When do the doctors work?", "Show me the doctors' working hours."),
        ["working_hours"],
        _is_the_table,
        extra=["working_hours"],
    ),
    *_both(
        "10-booking",
        (
            "Book me in with a doctor on Tuesday at 10",
            "I'd like a doctor's appointment, Tuesday 10am please.",
        ),
        ["book_appointment"],
        _books_once,
        extra=["book_appointment"],
    ),
    *_both(
        "11-furniture",
        (
            "What is the furniture in this description worth? An emerald sofa faces a burgundy rug, on "
            "which stands a coffee table. A lamp lights the bookshelf, a chair is drawn up to a mahogany "
            "desk, and a clock ticks on the wall.",
            "Give me the total value of my study: one mahogany desk with its chair, a bookshelf, a clock, "
            "a lamp, an emerald sofa, a coffee table and a burgundy rug.",
        ),
        ["appraiser", "furniture"],
        rules.ends_in_number(1560),
        extra=["furniture", "appraiser"],
    ),
    *_both(
        "12-gift",
        (
            f"{_RIDDLE} Suggest a gift for me.",
            "What present would suit me? My father is 60 next year, and I am half his age.",
        ),
        ["gift"],
        _last_prompt_holds_age_and_budget,
        extra=["age_finder", "gift"],
    ),
]
