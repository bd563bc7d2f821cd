"""Slips that models make around a tool call."""

from tests.fakes.model import Call, tool_names
from tests.harness import environment, threadhand


async def test_a_call_written_as_text_on_the_last_pass_is_not_shown(backends, model, tmp_path):
    written = 'It is 2.\n<tool_call>{"name": "calculator", "arguments": {"expression": "1+1"}}</tool_call>'
    model.respond = lambda body: Call("calculator", expression="1+1") if tool_names(body) else written
    finished = await threadhand("ask", "--json", "Add up", variables=environment(backends), folder=tmp_path)
    assert finished.json["answer"] == "It is 2."
