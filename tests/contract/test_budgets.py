"""Budgets, the rate limit, pausing and stopping."""

import asyncio

import pytest

from tests.contract.support import WITH_EXAMPLES, ask, idle, reply_with, typed
from tests.fakes.model import Call, Calls, Say, Stall
from tests.fakes.platform import eventually

PRICED = {"price_input": 1000, "price_output": 1000}  # a dollar for a thousand tokens


async def test_fifty_questions_on_two_replicas_overshoot_by_one_call_at_most(chat, start, model, redis):
    model.respond = lambda _: Say("An answer.", usage=(600, 100), delay=0.01)
    settings = {"questions_per_minute": 0, "max_output_tokens": 100}
    async with start(**settings), start(replicas=2, **settings):
        await chat.command("budget set", amount="5000 tokens", period="day")
        threads = await asyncio.gather(*(chat.say(f"Question {n}") for n in range(50)))
        await eventually(lambda: all(chat.replies(thread) for thread in threads), timeout=60)
        await idle(redis)
    texts = [reply.text for thread in threads for reply in chat.replies(thread)]
    assert len(texts) == 50
    assert texts.count("An answer.") == len(model.requests) == 8  # 7 calls stay under it, and one crosses it
    assert (
        sum("5,000 tokens a day for this channel has run out. It resets on" in text for text in texts) == 42
    )


async def test_sub_agents_count_and_the_count_survives_a_restart(chat, start, model):
    model.script(Calls(Call("age_finder", input="A riddle"), usage=(400, 0)), Say("30", usage=(700, 0)))
    async with start(**WITH_EXAMPLES, **PRICED):
        await chat.command("budget set", amount="$1", period="month", everywhere=True)
        assert "$1.00 a month for the workspace has run out" in (await ask(chat, "How old?")).text
    async with start(**WITH_EXAMPLES, **PRICED):
        await reply_with(chat, await chat.say("And now?", channel="random"), text="has run out")
        assert "has run out" in (await chat.command("run", tool="gift", input="I am 30")).text
        assert "Used so far: $1.10" in (await chat.command("budget show")).text


async def test_a_personal_budget_leaves_the_others_theirs(chat, bot, model):
    model.script(Say("One.", usage=(100, 1)), "Two.", "Three.")
    await chat.command("budget set", amount="100 tokens", period="day", person=True)
    await ask(chat, "First")
    await reply_with(chat, await chat.say("Second"), text="each person in this channel has run out")
    assert (await ask(chat, "Mine", user="bob")).text == "Two."
    await chat.command("budget remove", period="day", person=True)
    assert (await ask(chat, "Again")).text == "Three."


async def test_a_dollar_budget_says_when_the_price_is_unknown(chat, bot):
    assert "`fake-model` is unknown" in (await chat.command("budget set", amount="$5", period="day")).text


async def test_usage_by_day_person_and_tool(chat, start, model):
    model.script(Calls(Call("calculator", expression="1/0"), usage=(100, 20)), Say("No.", usage=(200, 30)))
    async with start(**PRICED):
        await ask(chat, "Divide by zero", user="bob")
        report = (await chat.command("usage")).text
        assert "Nothing was used" in (await chat.command("usage", channel="random")).text
    rows = [line.replace("|", " ").lower().split() for line in report.splitlines()]
    assert ["bob", "1", "350", "$0.35", "1"] in rows
    assert ["calculator", "1", "1"] in rows


async def test_the_rate_limit_is_per_person(chat, bot, model):
    model.script("One.", "Two.")
    await chat.command("config set", key="rate", value="1 per hour")
    await ask(chat, "First")
    await reply_with(chat, await chat.say("Second"), text="limit of 1 question in 1 hour")
    assert (await ask(chat, "Mine", user="bob")).text == "Two."


async def test_pause_and_resume(chat, bot, model):
    model.script("Back.")
    await chat.command("pause")
    await reply_with(chat, await chat.say("Hello?"), text="paused")
    await chat.command("resume")
    assert (await ask(chat, "Hello?")).text == "Back."


async def test_the_stop_button_closes_the_stream_and_the_thread_goes_on(chat, bot, model):
    model.script(Stall("Half an"), "Next.")
    sent = await chat.say("Hello")
    draft = await reply_with(chat, sent, text="Half")
    assert "Only the person who asked" in (await chat.press(draft, "Stop", user="bob")).text
    await chat.press(draft, "Stop")
    stopped = await chat.answer(sent)
    assert stopped.text.startswith("Half an")
    assert "Stopped before the answer was complete" in stopped.text
    await eventually(lambda: model.aborted)
    assert (await ask(chat, "Go on", thread=sent)).text == "Next."
    assert "Nothing was used" not in (await chat.command("usage")).text


async def test_the_stop_command_cancels_a_tool_while_other_channels_are_answered(chat, bot, model, web):
    web.hang("searxng")
    model.script(Call("web_search", query="anything"), "Meanwhile.")
    sent = await chat.say("Search")
    await eventually(lambda: web.requests_to("searxng"))
    assert (await ask(chat, "Hello", channel="random")).text == "Meanwhile."
    await chat.say("/stop", thread=sent, mention=False)
    assert (await chat.answer(sent)).text == "Stopped."
    assert "Only an admin" in (await typed(chat, "/pause", user="bob", thread=sent)).text


@pytest.mark.parametrize(
    ("change", "notice"), [("/pause", "paused"), ("/budget set 100 tokens day", "has run out")]
)
async def test_a_change_reaches_calls_that_wait_for_the_budget(chat, bot, model, change, notice):
    gate = asyncio.Event()
    model.script(Say("The first.", gate=gate, usage=(100, 10)))
    await chat.command("budget set", amount="2000 tokens", period="day")
    await reply_with(chat, await chat.say("First"), text="The")
    waiting = await chat.say("Second")
    await reply_with(chat, waiting, button="Stop")
    await typed(chat, change)
    gate.set()
    await reply_with(chat, waiting, text=notice)


async def test_a_workspace_budget_names_another_channels_unpriced_model(chat, start, model):
    model.models.append("unpriced")
    model.script("Hello.")
    async with start(**PRICED):
        await chat.command("config set", key="model", value="unpriced", channel="random")
        await ask(chat, "Hello", channel="random")
        reply = await chat.command("budget set", amount="$1", period="day", everywhere=True)
    assert "`unpriced` is unknown" in reply.text


async def test_stop_outside_a_thread_reaches_the_callers_answer_and_run(chat, start, model):
    model.script(Stall("Half"), Stall())
    async with start(**WITH_EXAMPLES):
        sent = await chat.say("Hello")
        await reply_with(chat, sent, text="Half")
        await chat.say("/stop")
        assert "Stopped" in (await chat.answer(sent)).text

        running = asyncio.create_task(chat.command("run", user="bob", tool="gift", input="I am 30"))
        await eventually(lambda: len(model.requests) == 2)
        while "Nothing" in (await chat.command("stop")).text:
            await asyncio.sleep(0.05)
        assert (await running).text == "Stopped."
        await eventually(lambda: model.aborted == 2)
        assert "age_finder" in (await chat.command("steps")).text


async def test_the_workspaces_usage_names_no_tool_of_another_channel(chat, bot):
    await chat.command("data add", name="layoffs", channel="board", files={"l.csv": b"name,n\nx,1\n"})
    await chat.command("run", tool="layoffs", input="select * from layoffs", channel="board")
    await chat.command("run", tool="calculator", input="1 + 1", channel="board")
    text = (await chat.command("usage", everywhere=True)).text
    assert ("layoffs" in text, "others" in text, "calculator" in text) == (False, True, True)
    assert "layoffs" in (await chat.command("usage", channel="board", everywhere=True)).text
