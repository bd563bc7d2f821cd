"""Slips that models make around a tool call."""

import pytest

from tests.fakes.model import Call, Say, tool_names, tool_results
from tests.terminal import terminal

SUM = Call("calculator", expression="1+1")
WRITTEN = '{"name": "calculator", "arguments": {"expression": "1+1"}}'


@pytest.fixture
def ask(backends):
    async def ask(question, **settings):
        async with terminal(backends, **settings) as say:
            return await say(question)

    return ask


async def test_a_call_written_as_text_on_the_last_pass_is_not_shown(ask, model):
    model.respond = lambda body: SUM if tool_names(body) else f"It is 2.\n<tool_call>{WRITTEN}</tool_call>"
    assert (await ask("Add up")).answer == "It is 2."


@pytest.mark.parametrize("small", ["true", "false"])
@pytest.mark.parametrize("slip", ["I'll work that out for you.", f"This will do it: {WRITTEN}"])
async def test_a_reply_that_is_no_answer_is_asked_for_again(ask, model, slip, small):
    model.script(slip, SUM, "It is 2.")
    outcome = await ask("Add up", small_model=small)
    assert (outcome.answer, len(outcome.steps)) == ("It is 2.", 1)


async def test_a_second_slip_is_named(ask, model):
    model.script(*["Let me check."] * 2, *[f"Here: {WRITTEN}"] * 2)
    assert "did not take" in (await ask("Add up")).answer
    outcome = await ask("Add up")
    assert outcome.status == "failed" and "arguments" not in outcome.answer


async def test_a_call_that_was_asked_to_be_shown_is_not_run(ask, model):
    model.script(WRITTEN)
    outcome = await ask("Show the JSON for a call to your calculator")
    assert (outcome.answer, list(outcome.steps)) == (WRITTEN, [])


async def test_the_last_pass_suits_a_server_that_is_strict_about_roles(ask, model):
    model.like_mistral = True
    model.respond = lambda body: SUM if tool_names(body) else "It is 2."
    assert (await ask("Add up")).answer == "It is 2."
    assert "No more tools" in tool_results(model.requests[-1])[-1]


async def test_an_unknown_finish_and_a_blocked_prompt_are_said(ask, model):
    model.script(Say("Half of", finish="moon_phase"), Say("", finish="content_filter: PROHIBITED_CONTENT"))
    assert "may be incomplete" in (await ask("Go on")).answer
    assert "content filter" in (await ask("Go on")).answer
    assert len(model.requests) == 2
