"""Slips that small models make around a tool call."""

import pytest

from bot.agent.prompt import as_data, as_result, without_speaker
from tests.fakes.model import Call, tool_names
from tests.harness import environment, threadhand


@pytest.mark.parametrize(
    ("output", "amount"),
    [("4795436.8", "4,795,436.8"), ("total = -12345678", "-12,345,678"), ("Cost: $1000000", "1,000,000")],
)
def test_a_long_number_comes_with_its_digits_grouped(output, amount):
    assert as_result(output) == f"{as_data(output)}\nAs an amount: {amount}"


@pytest.mark.parametrize("output", ["1560", "2.1520202182226886", "0123456789", "AB1234567", "1\n12345678"])
def test_other_results_are_left_alone(output):
    assert as_result(output) == as_data(output)


def test_an_answer_does_not_open_with_the_askers_label():
    assert without_speaker("Sam", "Sam: Good morning!") == "Good morning!"
    assert without_speaker("Sam", "Sam: 3 tasks\nAda: 4 tasks") == "Sam: 3 tasks\nAda: 4 tasks"


async def test_a_call_written_as_text_on_the_last_pass_is_not_shown(backends, model, tmp_path):
    written = 'It is 2.\n<tool_call>{"name": "calculator", "arguments": {"expression": "1+1"}}</tool_call>'
    model.respond = lambda body: Call("calculator", expression="1+1") if tool_names(body) else written
    finished = await threadhand("ask", "--json", "Add up", variables=environment(backends), folder=tmp_path)
    assert finished.json["answer"] == "It is 2."
