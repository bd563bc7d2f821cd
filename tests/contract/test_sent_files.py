"""Charts, and the files that any tool returns."""

from functools import partial

import pytest

from tests.contract.support import everything_in, idle, reply_with
from tests.fakes.model import Call, Calls, tool_results

TOOLS = """
from bot.tool import File, ToolResult, tool

@tool
def make(name: str, size: int = 1, copies: int = 1) -> ToolResult:
    "Makes files."
    return ToolResult("Made.", files=[File(f"../{name}{n}.bin", bytes(size)) for n in range(copies)])
"""
CONFIG = """
[agents.helper]
description = "Helps"
instructions = "Help."
tools = ["make"]

[chains.steps]
description = "Two steps"
direct = false
steps = [{ tool = "make", input = "first" }, { tool = "make", input = "last" }]
"""


@pytest.fixture
def start(start, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/make.py").write_text(TOOLS)
    (tmp_path / "bot.toml").write_text(CONFIG)
    return partial(start, tools_dir=tmp_path / "tools", config=tmp_path / "bot.toml", data_dir=tmp_path)


async def replies_to(chat, redis, question, **more):
    sent = await chat.say(question, **more)
    await chat.answer(sent, 1, 60)
    await idle(redis)
    return chat.replies(sent)


def names(replies):
    return [name for reply in replies for name in reply.files]


async def test_a_chart_of_a_query_arrives_with_alt_text(chat, bot, model, redis):
    sql = "SELECT region, sum(amount) AS total FROM sales GROUP BY 1"
    model.script(Call("chart", kind="bar", title="Sales \U0010fffd", sql=sql), "North leads.")
    files = {"sales.csv": b"region,amount\nnorth,2\nsouth,3\nnorth,5\n"}
    answer, picture = await replies_to(chat, redis, "Chart it", files=files)
    assert picture.files["sales.png"].startswith(b"\x89PNG")
    assert "north: 7; south: 3" in picture.alt_texts[0]
    assert "No font on this server has" in answer.text
    assert "iVBOR" not in everything_in(redis)


async def test_files_from_every_depth_arrive_once_and_only_the_last_overflow(chat, bot, model, redis):
    rows = "item,n\n" + "".join(f"a{n},{n}\n" for n in range(99))
    for name in ("early", "late"):
        await chat.command("data add", name=name, direct=True, files={f"{name}.csv": rows.encode()})
    model.script(
        Calls(Call("make", name="own"), Call("python", code="make('program'); early(); late(); make('own')")),
        Call("steps", input="go"),
        Call("helper", input="go"),
        Call("make", name="agent"),
        "Helped.",
        "Done.",
    )
    expected = [f"{name}0.bin" for name in ("own", "program", "first", "last", "agent")]
    assert names(await replies_to(chat, redis, "Make them")) == [*expected, "late.csv"]


async def test_a_file_is_delivered_once_by_the_replica_that_takes_the_turn_over(chat, start, model, redis):
    model.script(Call("make", name="kept", size=3), Call("calculator", expression="1"), "Done.")
    async with start():
        await chat.command("tools ask", name="calculator")
        sent = await chat.say("Make it")
        waiting = await reply_with(chat, sent, button="Approve")
    async with start():
        await chat.press(waiting, "Approve")
        await idle(redis)
    assert [reply.files for reply in chat.replies(sent) if reply.files] == [{"kept0.bin": bytes(3)}]


async def test_files_past_a_limit_are_named(chat, bot, model, redis):
    model.script(
        Call("make", name="huge", size=21 * 2**20),
        Call("make", name="large", size=11 * 2**20),
        Call("make", name="small", copies=10),
        "Done.",
    )
    replies = await replies_to(chat, redis, "Make them")
    said = "\n".join(reply.text for reply in replies)
    assert "`huge0.bin` was not sent: it is 21 MB, and an answer's files can be 20 MB together" in said
    assert "`small9.bin` was not sent: an answer can bring at most 10 files" in said
    assert "was not sent" in tool_results(model.requests[1])[0]
    on_discord = chat.name == "discord"
    assert ("large0.bin here: it is 11 MB, and the limit is 10 MB" in said) == on_discord
    assert len(names(replies)) == 10 - on_discord
