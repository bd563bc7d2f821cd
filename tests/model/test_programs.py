"""A small model's word problems are solved by a program."""

import json
import subprocess
import sys

import pytest

from bot.model.small.examples import PROGRAMS
from tests.fakes.model import Call, Calls, HttpError, prompt_text, tool_names, tool_results
from tests.terminal import terminal

PROBLEM = "We have 7 desks, and each seats 4. How many can sit?"
PROGRAM = "desks = 7\nprint(desks * 4)"
WRITTEN = f"Here:\n```python\n{PROGRAM}\n```\nDone."
SLIP = Call("calculator", expression="7 + 4")


@pytest.fixture
def ask(backends, model):
    async def ask(question, first, written=WRITTEN, **settings):
        def respond(body):
            if not tool_names(body):
                return written
            if tool_results(body):
                return f"Result: {tool_results(body)[-1]}"
            return SLIP if "Reply with a tool call" in prompt_text(body) else first

        model.respond = respond
        async with terminal(backends, **{"small_model": "true", **settings}) as say:
            return await say(question)

    return ask


def tools_run(outcome):
    return [step.tool for step in outcome.steps]


@pytest.mark.parametrize("first", [SLIP, Calls(SLIP, SLIP), "Eleven can sit."], ids=["one", "two", "none"])
async def test_a_program_runs_in_place_of_the_calls(ask, model, first):
    outcome = await ask(PROBLEM, first)
    assert [(step.tool, step.input) for step in outcome.steps] == [("python", {"code": PROGRAM})]
    assert "28" in outcome.answer
    *_, for_program, last = model.requests
    assert for_program["messages"][-1] == {"role": "user", "content": PROBLEM}
    assert "7 + 4" not in prompt_text(last)


@pytest.mark.parametrize("written", ["```python\ndesks = 7\nprint(des", HttpError(400, "Refused")])
async def test_the_call_stands_if_no_whole_program_comes(ask, written):
    assert tools_run(await ask(PROBLEM, SLIP, written=written)) == ["calculator"]


@pytest.mark.parametrize(
    ("first", "settings"),
    [
        (SLIP, {"small_model": "false"}),
        (SLIP, {"word_problem_programs": "false"}),
        (SLIP, {"allowed_tools": "calculator"}),
        (Calls(SLIP, Call("calculator", expression="7 miles in km")), {}),
        (Call("python", code="print(wikipedia('desk'))"), {}),
        (Call("date", date="4pm EST", to_zone="UTC"), {}),
        (Call("remember", fact="We have 7 desks."), {}),
    ],
    ids=["capable", "off", "no python", "units", "a lookup", "a time", "a note"],
)
async def test_no_program_is_asked_for(ask, model, first, settings):
    assert (await ask(PROBLEM, first, **settings)).steps
    assert all(map(tool_names, model.requests))


async def test_no_program_is_asked_for_where_it_would_need_approval(ask):
    await ask("/tools ask python", None)
    assert tools_run(await ask(PROBLEM, SLIP)) == ["calculator"]


async def test_a_call_that_draws_on_memory_stands(ask):
    await ask("Our rent is 950, and the deposit 5k.", "Noted.")
    for question, expression in [
        ("We stay for 7 months, then 4 more. What is the rent in all?", "950 * (7 + 4)"),
        ("There are 4 of us. What is each one's share of the deposit?", "5000 / 4"),
    ]:
        assert tools_run(await ask(question, Call("calculator", expression=expression))) == ["calculator"]
    assert tools_run(await ask(PROBLEM, SLIP)) == ["python"]


async def test_a_call_that_draws_on_the_instructions_stands(ask):
    await ask("/config set instructions A seat costs 35.", None)
    outcome = await ask("We bought 40 seats. What is the total?", Call("calculator", expression="40 * 35"))
    assert tools_run(outcome) == ["calculator"]


async def test_a_sub_agents_call_stands(ask, model):
    await ask("""/agents add adder description="d" instructions="Add." tools=["python"]""", None)
    outcome = await ask(f"/run adder {json.dumps({'input': PROBLEM})}", Call("python", code="print(7 + 4)"))
    assert "11" in outcome.answer
    assert all(map(tool_names, model.requests))


def test_the_worked_examples_are_right():
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(PROGRAMS.values())], text=True)
    assert printed.split() == ["60995.0", "2015-05-18", "57", "2015-03-25"]
