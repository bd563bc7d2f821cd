"""The help that a small model gets, and a capable one does not."""

import random

import pytest

from bot.config import Settings
from bot.model.small.profile import SmallProfile, profile_for, without_speaker
from bot.model.small.wording import asks_for_date, is_word_problem, referred_tool
from tests.fakes.model import Call, HttpError, prompt_text, tool_results
from tests.harness import ROOT, environment, threadhand
from tests.terminal import terminal

PROBLEM = "We have 7 desks, and each seats 4. How many can sit?"
SUM = Call("calculator", expression="7 * 4")
REMINDER = "Reply with a tool call"


@pytest.fixture
def ask(backends, model):
    async def ask(question, first, reminded=SUM, **settings):
        def respond(body):
            if tool_results(body):
                return f"Result: {tool_results(body)[-1]}"
            return reminded if REMINDER in prompt_text(body) else first

        model.respond = respond
        async with terminal(backends, **{"small_model": "true", **settings}) as say:
            return (await say(question)).model_dump(mode="json")

    return ask


def is_small(name, **settings):
    return isinstance(profile_for(name, Settings(**settings)), SmallProfile)


def tools_run(outcome):
    return [step["tool"] for step in outcome["steps"]]


async def test_an_answer_from_the_models_own_head_is_asked_for_again(ask, model):
    outcome = await ask(PROBLEM, "Eleven can sit.", word_problem_programs="false")
    assert tools_run(outcome) == ["calculator"]
    assert "28" in outcome["answer"] and "Eleven" not in outcome["answer"]
    assert [REMINDER in prompt_text(request) for request in model.requests] == [False, True, False]


@pytest.mark.parametrize(
    "reminded", ["Still no call.", Call("remember", fact="7 desks"), HttpError(400, "Refused")]
)
async def test_the_first_answer_stands_if_no_arithmetic_comes(ask, reminded):
    assert (await ask(PROBLEM, "Eleven can sit.", reminded=reminded))["answer"] == "Eleven can sit."


@pytest.mark.parametrize(
    ("question", "settings"),
    [
        ("I have 2 kids. How much sleep do they need?", {}),
        ("I wrote 2 drafts of 3 pages. Make this one totally formal.", {}),
        (PROBLEM, {"small_model": "false"}),
        (PROBLEM, {"allowed_tools": "wikipedia"}),
    ],
)
async def test_other_answers_need_no_call(ask, model, question, settings):
    assert (await ask(question, "Sure.", **settings))["answer"] == "Sure."
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("answer", "call", "ran"),
    [
        ('I cannot know that. You can call the "date" tool.', Call("date", date="now"), ["date"]),
        ("I cannot know that. Please use the date tool.", SUM, []),
        ("I cannot know that. You can use the remember tool.", Call("remember", fact="A day."), []),
        ("I cannot know that. Please use the python tool.", Call("python", code="print(3)"), []),
        ("For days, you can use the date tool.", Call("date", date="now"), []),
    ],
    ids=["referred", "another tool", "a side effect", "a program", "only advice"],
)
async def test_a_model_that_refers_the_asker_to_a_tool_is_told_to_call_it(
    backends, model, tmp_path, answer, call, ran
):
    model.respond = lambda body: (
        call if "tool now." in prompt_text(body) and not tool_results(body) else answer
    )
    variables = environment(backends, small_model="true")
    outcome = (
        await threadhand("ask", "--json", "What day is it?", variables=variables, folder=tmp_path)
    ).json
    assert tools_run(outcome) == ran
    assert outcome["answer"] == answer


async def test_after_a_failed_call_the_reminder_comes_last(backends, model, tmp_path):
    replies = iter(
        [
            Call("calculator", expression="today"),
            "It failed. Please use a date tool.",
            Call("date", date="now"),
        ]
    )
    model.respond = lambda body: next(replies, "It is today.")
    variables = environment(backends, small_model="true")
    outcome = (
        await threadhand("ask", "--json", "What day is it?", variables=variables, folder=tmp_path)
    ).json
    assert (tools_run(outcome), outcome["answer"]) == (["calculator", "date"], "It is today.")
    assert model.requests[2]["messages"][-1] == {"role": "user", "content": "Call the date tool now."}


@pytest.mark.parametrize(
    ("question", "small", "offered"),
    [
        ("Who works on Monday? [attached rota.csv]", "true", False),
        ("Send me the rota for Excel", "true", True),
        ("Who works on Monday?", "false", True),
    ],
)
async def test_export_is_offered_only_if_a_file_may_be_wanted(ask, model, question, small, offered):
    await ask(
        question,
        "Sure.",
        small_model=small,
        config=ROOT / "examples/threadhand.toml",
        tools_dir=ROOT / "examples/tools",
    )
    tools = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}
    arguments = tools["working_hours"]["parameters"]["properties"]
    assert "sql" in arguments and ("export" in arguments) is offered


def test_a_word_of_a_tools_name_refers_to_it():
    assert referred_tool("Not found. Please use a search tool.", ["date", "web_search"]) == "web_search"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (PROBLEM, True),
        ("If 3 of us share $40, what does each pay?", True),
        ("I am half her age.\nHow old will I be when she is 80?", True),
        ("What is 12.5% of 300?", False),
        ("Ada is an engineer. What is her age times 3?", False),
        ("This prints 3 lines. Run it: `print(1)`", False),
        ("I have 1 snippet. Run this: print(1)", False),
        ("It has 3 parts. " * 200, False),
    ],
)
def test_a_word_problem_states_a_quantity_before_it_asks(question, expected):
    assert is_word_problem(question) is expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("It began on May 3. When is day 40? Thanks.", True),
        ("It is due in 9 days. Give me the date.", True),
        ("If today is 3 May 2020, what day was it 9 days ago?", True),
        ("The date is in 3 weeks. How many hours is that?", False),
        ("A tank holds 2000 litres and leaks 20 an hour. When is it empty?", False),
        ("Our 3 servers are down. Is the runbook up to date?", False),
        ("We move on May 3. When should we tell the team?", False),
        ("I am 30. When she is 80, how old am I?", False),
    ],
)
def test_what_is_asked_decides_between_dates_and_numbers(question, expected):
    assert asks_for_date(question) is expected


def test_no_text_without_a_quantity_is_a_word_problem():
    draw = random.Random(0)
    pieces = ["If ", "so", ", ", ". ", "?", "\n", " ", "é", "$"]
    assert not any(is_word_problem("".join(draw.choices(pieces, k=draw.randrange(900)))) for _ in range(200))


@pytest.mark.parametrize(
    "name", ["builtin", "qwen3:4b", "llama3.2:3b-instruct", "Qwen/Qwen2.5-1.5B-Instruct"]
)
def test_it_is_on_for_small_models(name):
    assert is_small(name)
    assert not is_small(name, small_model=False)
    assert is_small(name, word_problem_programs=False)


@pytest.mark.parametrize("name", ["gpt-6-luna", "qwen3", "qwen3:14b", "Qwen3-30B-A3B", "exaone3.5:7.3b"])
def test_it_is_off_for_others(name):
    assert not is_small(name)
    assert is_small(name, word_problem_programs=True)
    assert not is_small(name, small_model=False, word_problem_programs=True)


@pytest.mark.parametrize(
    ("output", "amount"),
    [("4795436.8", "4,795,436.8"), ("total = -12345678", "-12,345,678"), ("Cost: $1000000", "1,000,000")],
)
def test_a_long_number_comes_with_its_digits_grouped(output, amount):
    assert SmallProfile().hint(output) == f"\nAs an amount: {amount}"


@pytest.mark.parametrize("output", ["1560", "2.1520202182226886", "0123456789", "AB1234567", "1\n12345678"])
def test_other_results_are_left_alone(output):
    assert SmallProfile().hint(output) == ""


def test_an_answer_does_not_open_with_the_askers_label():
    assert without_speaker("Sam: ", "Sam: Good morning!") == "Good morning!"
    assert without_speaker("Sam: ", "Sam: 3 tasks\nAda: 4 tasks") == "Sam: 3 tasks\nAda: 4 tasks"


@pytest.mark.parametrize("small", [True, False])
async def test_only_a_small_model_is_coaxed(ask, model, small):
    await ask("Work it out.", Call("calculator", expression="1000 * 4000"), small_model=small)
    last = model.requests[-1]
    [date] = [tool["function"]["parameters"] for tool in last["tools"] if tool["function"]["name"] == "date"]
    assert date.get("required") == (["today"] if small else None)
    assert (next(iter(date["properties"])) == "today") is small
    assert ("Never work out numbers" in prompt_text(last)) is small
    assert ("As an amount: 4,000,000" in prompt_text(last)) is small
