"""What in a turn may vouch for its answer."""

from benchmarks.search.marks import worded_cases
from bot.agent.prompt import Prompt
from bot.agent.state import Answer, Step, Transcript, TurnState
from bot.messages import Message, ToolCall
from bot.turn.evidence import checked


def step(output, status="done", **fields):
    return Step(tool="any", input={}, status=status, output=output, **fields)


async def unverified(text, state, **prompt):
    prompt = Prompt(system="", question="How many?", clock="(Sent 55)", **prompt)
    return (await checked(Answer(text=text), state, prompt, "message", "UTC")).unverified


async def test_an_agents_reply_a_failure_and_the_clock_vouch_for_nothing():
    steps = {
        "/chain": step("22"),
        "/chain/agent": step("22"),
        "/chain/agent/page": step("11", evidence=True),
        "/failed": step("33", "failed"),
        "/empty": step("No results for 44", "empty", evidence=True),
    }
    state = TurnState(steps=steps, transcripts={"": Transcript(), "/chain/agent": Transcript()})
    assert await unverified("11; 22; 33; 44; 55", state) == ("22", "33", "44", "55")


async def test_a_search_vouches_for_what_it_found_and_not_for_its_query():
    for output in ("Read 1 message for “22 33”.\nAnn: 22", "Not in the file: 33.\n\nThere are 22"):
        search = Step(tool="any", input={"query": "22 33"}, status="done", output=output, evidence=True)
        assert await unverified("22; 33", TurnState(steps={"/search": search})) == ("33",)


async def test_an_answer_to_a_picture_and_a_tools_own_output_are_left_alone():
    state = TurnState(has_evidence=True, transcripts={"": Transcript()})
    assert await unverified("22", state) == ("22",)
    assert not await unverified("22", state, images={"chart.png": "data:"})
    call = ToolCall(id="1", name="table", arguments="{}")
    state.transcripts[""].messages.append(Message(role="assistant", content="", tool_calls=(call,)))
    assert not await unverified("22", state)


def test_few_of_the_benchmarks_worded_answers_are_misjudged():
    cases = list(worded_cases())
    assert sum(case.marked for case in cases if case.kind == "faithful") <= 1
    assert sum(not case.marked for case in cases if case.kind != "faithful") <= 3
