"""What is remembered, who gets to see it, and erasing it."""

import asyncio

import pytest

from tests.contract.support import WITH_EXAMPLES, ask, everything_in, idle, reply_with
from tests.fakes.model import Call, Calls, Say, prompt_text
from tests.fakes.platform import eventually


async def test_other_threads_are_background_and_survive_a_restart(chat, start, model):
    model.script("Understood.", "Heron.")
    async with start():
        await ask(chat, "The codename is Heron")
    async with start():
        await ask(chat, "What was it again?", user="bob")
    _, question = model.requests[-1]["messages"]
    assert "Background" in question["content"]
    assert "the codename is heron" in question["content"].lower()


async def test_nothing_crosses_a_dm_a_channel_or_a_workspace(chat, bot, model):
    model.script(Call("remember", fact="The codename is Heron"), "Noted.", "Noted.")
    await ask(chat, "Remember the codename Heron", channel="dm")
    await ask(chat, "The other codename is Egret")
    model.respond = lambda _: "No idea."
    for where in ({"channel": "random"}, {"channel": "dm", "user": "bob"}, {"workspace": "other"}):
        await ask(chat, "What is the codename?", **where)
        assert not {"Heron", "Egret"} & set(prompt_text(model.requests[-1]).split())
    await ask(chat, "What is the codename?")
    assert "Heron" not in prompt_text(model.requests[-1])
    assert "Egret" in prompt_text(model.requests[-1])


async def test_notes_keep_who_said_them(chat, bot, model):
    model.script(Call("remember", fact="Deploys are on Thursdays"), "Noted.", "Thursdays.")
    await ask(chat, "Keep that in mind", user="bob")
    assert "bob: deploys are on thursdays" in (await chat.command("memory show", user="carol")).text.lower()
    await ask(chat, "When?")
    assert "notes:\n- bob: deploys are on thursdays" in prompt_text(model.requests[-1]).lower()


@pytest.mark.parametrize("erase", ["memory clear", "forget me"])
async def test_an_erase_leaves_none_of_the_text(chat, start, model, redis, erase):
    model.script(
        Call("remember", fact="zanzibar note"),
        Call("python", code="'zanzibar trace'"),
        "zanzibar answer",
        Call("book_appointment", day="zanzibar day", time="10:00"),
    )
    async with start(**WITH_EXAMPLES):
        thread = await chat.say("zanzibar question", user="ada", files={"a.txt": b"zanzibar file"})
        await chat.answer(thread)
        waiting = await chat.say("zanzibar booking", user="ada")
        await reply_with(chat, waiting, button="Approve")
        assert "zanzibar" in everything_in(redis)

        await chat.command(erase)
        await reply_with(chat, waiting, text="Stopped")
        await idle(redis)
        assert "zanzibar" not in everything_in(redis)
        assert "Nothing is remembered" in (await chat.command("memory show")).text

        model.script("No idea.")
        await ask(chat, "What did I say?", thread=thread, user="ada")
        assert "zanzibar" not in prompt_text(model.requests[-1])


async def test_forget_me_reaches_the_whole_workspace_and_nobody_else(chat, bot, model, redis):
    model.respond = lambda _: "Fine."
    for channel in ("general", "random", "dm"):
        await ask(chat, "I like quinces", channel=channel)
    await ask(chat, "I like medlars", user="bob")
    await idle(redis)
    assert "3 items" in (await chat.command("forget me", user="alice")).text
    assert "quinces" not in everything_in(redis)
    assert "medlars" in everything_in(redis)


async def test_a_running_turn_cannot_write_erased_text_back(chat, bot, model, redis):
    gate = asyncio.Event()
    model.script("Noted.", Say("It is quince.", gate=gate))
    await ask(chat, "The password is quince")
    sent = await chat.say("Repeat it", user="bob")
    await eventually(lambda: len(model.requests) == 2)
    await chat.command("forget me", user="alice")
    gate.set()
    await chat.answer(sent)
    await idle(redis)
    assert "quince" not in everything_in(redis)


async def test_a_shorter_retention_reaches_what_is_already_stored(chat, bot, model, redis):
    model.script(Call("remember", fact="quince note"), "quince answer")
    await ask(chat, "quince question", files={"a.txt": b"quince file"})
    await chat.command("config set", key="retention", value="1 second", everywhere=True)
    await eventually(lambda: "quince" not in everything_in(redis))
    assert "Nothing is remembered" in (await chat.command("memory show")).text


async def test_every_key_expires_or_is_a_setting(chat, start, model, redis):
    model.script(Call("remember", fact="A note"), "Noted.", Call("book_appointment", day="Monday", time="9"))
    async with start(**WITH_EXAMPLES):
        await chat.command("budget set", amount="1m tokens", period="day")
        await chat.command("data add", name="stock", files={"stock.csv": b"item,count\nbolt,3\n"})
        await ask(chat, "Hello", files={"a.txt": b"Some text"})
        await reply_with(chat, await chat.say("Book"), button="Approve")
        await chat.command("run", tool="book_appointment", input='{"day": "Monday", "time": "9"}')
        lasting = [key.decode() for key in redis.command("KEYS", "*") if redis.command("TTL", key) == -1]
    kinds = sorted(key.partition("}:")[2].split(":")[0] for key in lasting)
    assert kinds == ["blob", *["quota"] * 3, "settings", "settings"]  # the quota counts the data tool's blob


async def test_forget_me_reaches_turns_that_would_go_on_to_wait(chat, start, model, redis):
    gate, booking = asyncio.Event(), Call("book_appointment", day="Monday", time="9")
    model.script(booking, Calls(booking, text="Hm", gate=gate))
    async with start(**WITH_EXAMPLES):
        bobs = await chat.say("Book me in", user="bob", channel="random")
        await reply_with(chat, bobs, button="Approve")
        await chat.say("A queued quince", thread=bobs)
        running = await chat.say("A running quince")
        await reply_with(chat, running, text="Hm")
        await eventually(lambda: "queued quince" in everything_in(redis))
        assert "1 question that I had not got to" in (await chat.command("forget me", user="alice")).text
        gate.set()
        await reply_with(chat, running, text="erased meanwhile")
        await eventually(lambda: "quince" not in everything_in(redis))


async def test_forget_me_spares_what_others_have_queued(chat, bot, model, redis):
    gate = asyncio.Event()
    model.script("Hello.", Say("The first.", gate=gate), Call("remember", fact="Bob's note"), "Noted.")
    await ask(chat, "Hello", user="carol")
    sent = await chat.say("First", user="bob")
    await reply_with(chat, sent, text="The")
    await chat.say("Second", user="bob", thread=sent, files={"a.txt": b"Bob's file"})
    await eventually(lambda: "Second" in everything_in(redis))
    await chat.command("forget me", user="carol")
    gate.set()
    await chat.answer(sent, 2)
    assert "Bob's file" in prompt_text(model.requests[-1])
    assert "Bob's note" in (await chat.command("memory show")).text


async def test_a_shorter_retention_reaches_a_running_turn(chat, bot, model, redis):
    gate = asyncio.Event()
    model.script(Say("A quince.", gate=gate))
    sent = await chat.say("Which fruit?")
    await reply_with(chat, sent, text="A")
    await chat.command("config set", key="retention", value="1 second")
    gate.set()
    await chat.answer(sent)
    await eventually(lambda: "quince" not in everything_in(redis))
