"""Admins run the bot from chat."""

import asyncio

import pytest

from tests.contract.support import WITH_EXAMPLES, ask, typed
from tests.fakes.model import Call, Calls, prompt_text, tool_names, tool_results
from tests.fakes.platform import eventually


async def test_anyone_can_look_and_run_a_tool(chat, bot):
    assert "tools list" in (await chat.command("help", user="bob")).text
    assert "fake-model" in (await chat.command("status", user="bob")).text
    reply = await chat.command("run", user="bob", tool="calculator", input="2^10")
    assert (reply.text, reply.private) == ("1024", True)
    reply = await chat.command(
        "run", user="bob", tool="date", input='{"date": "2024-02-28", "add": "2 days"}'
    )
    assert "2024-03-01" in reply.text


async def test_a_non_admin_is_refused_in_private_and_nothing_changes(chat, bot):
    listing = await chat.command("tools list", user="bob")
    refusals = [
        await chat.command("tools disable", user="bob", name="python"),
        await chat.command("tools disable", user="bob", name="python", channel="dm", everywhere=True),
        await chat.press(listing, "Disable python", user="bob"),
        await typed(chat, "/tools disable python", user="bob"),
    ]
    assert all(refusal.private and "Only an admin" in refusal.text for refusal in refusals)
    assert "**on**" in (await chat.command("tools why", name="python")).text


async def test_the_operator_can_name_admins(chat, start):
    async with start(admins=f"someone, {chat.user_id('bob')}"):
        assert "is now off" in (await chat.command("tools disable", user="bob", name="python")).text


async def test_a_tool_that_is_off_is_neither_offered_nor_run_and_only_here(chat, bot, model):
    await chat.command("tools disable", name="python")
    model.script(Call("python", code="6 * 7"), "I cannot.", Call("python", code="6 * 7"), "42.")
    assert "python (failed)" in (await ask(chat, "Use Python")).footer
    assert "python" not in tool_names(model.requests[0])
    assert "42" not in tool_results(model.requests[1])[0]
    assert "is off here" in (await chat.command("run", tool="python", input="1")).text
    await ask(chat, "Use Python", channel="data")
    assert "42" in tool_results(model.requests[3])[0]


async def test_the_list_has_switches(chat, bot):
    listing = await chat.press(await chat.command("tools list"), "Enable weather", user="ada")
    assert "Disable weather" in listing.buttons
    why = (await chat.command("tools why", name="weather")).text.lower()
    assert "**on**: set for this channel by ada on 20" in why


async def test_the_channel_wins_over_the_workspace_which_dms_follow(chat, bot, model):
    model.respond = lambda _: "Fine."
    await chat.command("tools disable", name="podcasts", everywhere=True)
    await chat.command("tools enable", name="podcasts")
    for channel, offered in (("general", True), ("random", False), ("dm", False)):
        await ask(chat, "Hello", channel=channel)
        assert ("podcasts" in tool_names(model.requests[-1])) is offered
    await chat.command("tools reset", name="podcasts")
    assert "set for the workspace" in (await chat.command("tools why", name="podcasts")).text


async def test_a_change_on_one_replica_holds_inside_a_running_sub_agent(chat, start, model):
    gate = asyncio.Event()
    model.script(
        Call("age_finder", input="A riddle"),
        Calls(
            Call("python", code="calculator('59 / 2')"),
            Call("calculator", expression="59 / 2"),
            text="Hm",
            gate=gate,
        ),
        "Unknown.",
        "I cannot tell.",
    )
    async with start(**WITH_EXAMPLES), start(replicas=2, **WITH_EXAMPLES):
        sent = await chat.say("How old am I?")
        await eventually(lambda: len(model.requests) == 2)
        await chat.command("tools disable", name="calculator")
        gate.set()
        await chat.answer(sent)
    results = tool_results(model.requests[2])
    assert len(results) == 2
    assert all(result.startswith("Failed") and "29.5" not in result for result in results)


async def test_typed_options_reach_the_tool(chat, bot, web):
    refusal = await chat.command("tools set", name="podcasts", option="results", value="many")
    assert "won't do" in refusal.text
    await chat.command("tools set", name="Podcasts", option="Country", value="de")
    await chat.command("run", tool="podcasts", input="French")
    assert web.requests_to("itunes")[-1].query["country"].upper() == "DE"


async def test_instructions_variables_zone_and_model_are_the_channels_own(chat, start, model):
    model.models.append("larger-model")
    model.script("Arr.", "Hello.")
    async with start(allowed_models="larger-model"):
        await typed(chat, "/VARS   set team “R&D's crew”")
        await typed(
            chat, "/config set Instructions Don't be <formal> with {team}; see https://example.com/a?b=1&c=2"
        )
        await chat.command("config set", key="timezone", value="tokyo")
        assert "`larger-model`?" in (await chat.command("config set", key="model", value="large-model")).text
        await chat.command("config set", key="model", value="larger-model")
        await ask(chat, "Hello")
        await ask(chat, "Hello", channel="random")
    here, there = model.requests
    assert (
        "Don't be <formal> with R&D's crew; see https://example.com/a?b=1&c=2"
        in here["messages"][0]["content"]
    )
    assert (here["model"], there["model"]) == ("larger-model", "fake-model")
    assert "Asia/Tokyo" in prompt_text(here)
    assert "crew" not in prompt_text(there)


async def test_the_operator_limits_what_admins_may_enable(chat, start, model):
    model.script("Fine.")
    async with start(allowed_tools="calculator,weather"):
        assert "THREADHAND" in (await chat.command("tools enable", name="python")).text
        refusal = await chat.command(
            "chains add", name="c", definition='description="d" steps=[{prompt="p"}]'
        )
        assert "THREADHAND" in refusal.text
        await chat.command("tools enable", name="weather")
        await ask(chat, "Hello")
    assert tool_names(model.requests[0]) == ["calculator", "weather"]


async def test_history_lists_changes_and_undo_takes_them_back_in_turn(chat, bot):
    await chat.command("config set", key="steps", value="3")
    await chat.command("config set", key="steps", value="4")
    await chat.command("tools disable", name="date", everywhere=True)
    await chat.command("memory clear")
    lines = (await chat.command("history")).text.lower().splitlines()
    assert [line.partition("ada ")[2] for line in lines] == [
        "cleared the memory",
        "switched date off (whole workspace)",
        "set steps to 4",
        "set steps to 3",
    ]
    assert "cannot be undone" in (await chat.command("undo")).text
    await chat.command("undo")
    assert "**on**" in (await chat.command("tools why", name="date", channel="random")).text
    await chat.command("undo")
    assert "`steps`: `3`" in (await chat.command("config show")).text
    await chat.command("undo")
    assert "nothing to undo" in (await chat.command("undo")).text


async def test_mistakes_get_the_nearest_match(chat, bot):
    assert "`tools enable`?" in (await typed(chat, "/tools enabel python")).text
    assert "`wikipedia`?" in (await chat.command("tools enable", name="wikipdia")).text
    assert (
        "`Europe/London`?" in (await chat.command("config set", key="timezone", value="Europe/Lodnon")).text
    )


@pytest.mark.parametrize("everywhere", [False, True])
async def test_disable_and_enable_by_button_keep_the_need_for_approval(chat, bot, everywhere):
    async def off_and_on():
        await chat.press(await chat.command("tools list"), "Disable date", user="ada")
        await chat.press(await chat.command("tools list"), "Enable date", user="ada")
        return (await chat.command("tools list")).text

    await chat.command("tools ask", name="date", everywhere=everywhere)
    assert "`date` (ask)" in await off_and_on()
    await chat.command("tools enable", name="date", everywhere=everywhere)
    if everywhere:
        await chat.command("tools reset", name="date")
    assert "`date` (on)" in await off_and_on()
