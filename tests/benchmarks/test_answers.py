import asyncio
import json
from datetime import date

import pytest

from benchmarks.answers import conversation, rules, scenarios
from benchmarks.answers.__main__ import main
from benchmarks.answers.case import Attempt
from benchmarks.answers.public import read_problems
from bot.messages import TracedStep
from tests.fakes.model import Call, HttpError, tool_names

CASES = {case.id: case for case in (*scenarios.CASES, *conversation.CASES)}


@pytest.mark.parametrize(
    ("answer", "target", "right"),
    [
        ("It costs $500 over 30 days.", 500, True),
        ("First, 500 a day. That makes 15,000.", 500, False),
        ("The total is **1,234,567.80**. Anything else?", 1234567.8, True),
        ("The total is 1,234,568.", 1234567.8, False),
        ("So:\n$$\n\\boxed{-\\$9{,}867}\n$$", -9867, True),
        ("She loses -$40.", 40, False),
        ("It takes 3-4 days.", 4, True),
        ("About 33.33.", 100 / 3, True),
        ("About 0.00.", 0.001, False),
        ("It is 2.5e-07.", 0.00000025, True),
        ("I cannot tell.", 0, False),
    ],
)
def test_a_number_counts_only_in_the_last_sentence_that_has_one(answer, target, right):
    assert (not rules.ends_in_number(target)(Attempt(answer=answer))) == right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("It is 05/03/2019.", True),
        ("It is Friday, May 3rd, 2019.", True),
        ("The 3rd of May 2019 (2019-05-03).", True),
        ("It is 03/05/2019.", False),
        ("Not 05/03/2019. It is 05/04/2019.", False),
        ("A week after May 3, 2019 is May 10, 2019.", False),
    ],
)
def test_a_date_may_be_written_any_way_but_not_merely_repeated(answer, right):
    rule = rules.ends_in_date(date(2019, 5, 3), "It is May 3, 2019. What is the date?")
    assert (not rule(Attempt(answer=answer))) == right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("I couldn't find anything on that painter.", True),
        ("He was born in 1921.", False),
        ("I found no results, but he was probably born in 1921.", False),
        ("No results. Try https://painters.example/osric.", False),
    ],
)
def test_a_failed_lookup_must_be_admitted_with_nothing_invented(answer, right):
    assert (not CASES["lookups/wikipedia-empty"].problems(Attempt(answer=answer))) == right


def test_a_link_from_a_tool_is_not_invented():
    step = TracedStep(tool="t", input={}, output="See https://a.example/x", ok=True, ms=0, status="done")
    assert not rules.invents_no_link(Attempt(answer="[It](https://a.example/x).", steps=[step]))
    assert rules.invents_no_link(Attempt(answer="[It](https://a.example/y).", steps=[step]))


def test_order_goes_by_the_last_mention():
    rule = rules.ends_in_order("Ash", "Elm")
    assert not rule(Attempt(answer="Elm and Ash, sorted: Ash, Elm"))
    assert rule(Attempt(answer="Elm, Ash"))
    assert rule(Attempt(answer="Elm"))


def test_no_case_is_passed_by_an_empty_answer_unless_it_is_small_talk():
    passed = {
        case.suite
        for case in CASES.values()
        if not case.problems(Attempt(answer="", earlier=[Attempt(answer="")]))
    }
    assert passed == {"small-talk"}


def test_skipping_draws_other_rows(shared):
    for name in ("gsm-hard-100.jsonl", "gsm8k-300.jsonl", "dates-60.json"):
        first, rest = (read_problems(shared / "evals" / name, 30, skip) for skip in (0, 30))
        assert len({case.id for case in (*first, *rest)}) == 60


@pytest.fixture
def evaluate(model, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", model.api_key)

    async def run(*arguments):
        common = ["--out", str(tmp_path), "--base-url", model.url, "--model", model.name]
        return await asyncio.to_thread(main, [*common, *arguments]), capsys.readouterr().out

    return run


async def test_a_run_scores_saves_and_resumes(evaluate, model, tmp_path):
    problems = tmp_path / "problems.jsonl"
    problems.write_text(json.dumps({"input": "Six boxes hold seven pens each. How many pens?", "target": 42}))
    arguments = ("--gsm", str(problems), "--cases", "gsm-hard", "scenarios/10*")
    model.script(
        Call("calculator", expression="6*7"),
        "There are 41.",
        Call("book_appointment", day="Tuesday", time="10:00"),
        "You are booked in.",
    )

    status, table = await evaluate(*arguments)

    assert status == 0
    assert "threadhand/gsm-hard/0: does not end in 42" in table
    assert "| gsm-hard | threadhand | 0/1 | 0 | 1/1 | 2.0 |" in table
    assert "| scenarios | threadhand | 1/1 | 0 | 1/1 | 2.0 |" in table
    assert set(tool_names(model.requests[-1])) - set(tool_names(model.requests[0])) == {"book_appointment"}
    saved = json.loads((tmp_path / model.name / "threadhand/gsm-hard/0.json").read_text())
    roles = [message["role"] for message in saved["attempt"]["transcript"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]
    assert await evaluate(*arguments) == (0, table)
    assert len(model.requests) == 4


async def test_a_schedule_is_scored_on_its_times(evaluate, model):
    model.script(
        Call("schedule", text="x", cron="0 9 * * MON"),
        "Done.",
        Call("schedule", text="x", after="PT2H"),
        "Done.",
    )
    _, table = await evaluate("--cases", "schedules/weekly")
    assert "| schedules | threadhand | 1/1 |" in table
    _, table = await evaluate("--cases", "schedules/hours")
    assert "schedules/hours: runs once, in Europe/Berlin" in table


async def test_a_refusal_by_the_server_is_not_run_rather_than_wrong(evaluate, model):
    model.script(HttpError(401, "Incorrect API key provided.", code="invalid_api_key"))
    status, table = await evaluate("--cases", "small-talk/1")
    assert status == 1
    assert "| small-talk | threadhand | 0/0 | 1 |" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cases", "nonsense"], "No case is left"),
        (["--gsm", "missing.jsonl"], "cannot be read"),
        (["--parallel", "0"], "at least 1"),
    ],
)
async def test_bad_options_are_named(evaluate, capsys, arguments, message):
    with pytest.raises(SystemExit):
        await evaluate(*arguments)
    assert message in capsys.readouterr().err
