"""What the loop makes of the calls in a model's reply."""

import pytest

from tests.fakes.model import Call, Calls, tool_names, tool_results
from tests.terminal import terminal


@pytest.fixture
async def say(backends):
    async with terminal(backends) as say:
        yield say


async def test_the_same_call_several_times_in_one_reply_is_no_circle(say, model):
    model.script(Calls(*[Call("calculator", expression="50")] * 3), "Three chairs.")
    await say("Three of them")
    assert tool_results(model.requests[-1]) == ["<data>50</data>"] * 3
    assert tool_names(model.requests[-1])


async def test_words_beside_a_note_are_kept_and_those_before_a_lookup_are_not(say, model):
    model.script(
        Calls(Call("date"), text="Let me check."),
        Calls(Call("remember", fact="We meet in Paris"), text="Paris is the capital."),
        "Noted.",
    )
    assert (await say("The capital? We meet there.")).answer == "Paris is the capital.\n\nNoted."


async def test_a_call_that_cannot_be_read_is_a_step_too(say, model):
    model.script(Call.verbatim("calculator", '{"expression": '), "Sorry.")
    [step] = (await say("One and one?")).steps
    assert (step.tool, step.ok, "not valid JSON" in step.output) == ("calculator", False, True)
