"""Input past a stated limit is refused before any work is done."""

import pytest

from adapters.terminal.session import local_file
from bot.common import limits
from tests.fakes.model import Call, Calls, tool_results
from tests.terminal import terminal


@pytest.fixture
async def say(backends):
    async with terminal(backends) as say:
        yield say


@pytest.mark.parametrize("start", ["", "/run python "])
async def test_a_message_or_command_that_is_too_long(say, model, start):
    outcome = await say(start + "x" * (limits.QUESTION_CHARACTERS + 1))
    assert (outcome.status, "40,000" in outcome.answer, model.requests) == ("refused", True, [])


async def test_a_message_that_the_model_cannot_hold(say, model):
    outcome = await say("Several words. " * 2600)
    assert (outcome.status, "attach it as a file" in outcome.answer, model.requests) == ("failed", True, [])


async def test_a_file_that_is_too_large_and_too_many_files(say, model, tmp_path):
    with (tmp_path / "0.txt").open("wb") as large:
        large.truncate(limits.FILE_BYTES + 1)
    for number in range(1, 11):
        (tmp_path / f"{number}.txt").write_text("Short")
    model.script("Read.")
    outcome = await say("Read these", [local_file(str(tmp_path / f"{number}.txt")) for number in range(11)])
    assert "`0.txt`: it is larger than the limit of 25 MB" in outcome.answer
    assert "`10.txt`: one message can bring at most 10 files" in outcome.answer


async def test_too_many_calls_in_one_step(say, model):
    model.script(
        Calls(*(Call("calculator", expression=str(n)) for n in range(limits.CALLS_PER_STEP + 1))), "Done."
    )
    assert len((await say("Count")).steps) == limits.CALLS_PER_STEP
    assert "at most 16 calls" in tool_results(model.requests[-1])[-1]
