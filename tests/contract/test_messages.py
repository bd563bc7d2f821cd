"""Edits, and files that others posted."""

import asyncio

import pytest

from tests.contract.support import PIXEL, ask, everything_in, idle
from tests.fakes.model import Call, Say, prompt_text, tool_names, tool_results
from tests.fakes.model_rules import has_images
from tests.fakes.platform import eventually

ROTA = {"rota.csv": b"name,shifts\nImke,14\nTomasz,9\n"}


@pytest.fixture
def downloads(chat):
    return lambda: (chat.api if chat.name == "slack" else chat.http).calls["download"]


@pytest.mark.parametrize(("channel", "to"), [("general", ""), ("dm", ""), ("general", "@bob ")])
async def test_an_edited_question_replaces_the_old_one(chat, bot, model, redis, channel, to):
    model.respond = lambda _: "Noted."
    sent = await chat.say("Order forty walnut chairs", channel=channel)
    await chat.answer(sent)
    await chat.edit(sent, f"{to}Order sixty birch chairs", mention=not to)
    await eventually(lambda: "walnut" not in everything_in(redis))
    await ask(chat, "Try again", thread=sent)
    await ask(chat, "What was ordered?", channel=channel)
    assert len(model.requests) == 3
    for request in model.requests[1:]:
        assert "sixty birch" in prompt_text(request)
        assert "walnut" not in prompt_text(request)


async def test_an_edit_made_while_the_bot_was_away_is_read_from_the_thread(chat, start, model, monkeypatch):
    model.respond = lambda _: "Noted."
    async with start() as core:
        sent = await chat.say("Book 12 seats")
        await chat.answer(sent)

        async def miss(*_, **__):
            pass

        monkeypatch.setattr(core, "receive_edit", miss)
        await chat.edit(sent, "Book 31 seats")
        await ask(chat, "Again, please", thread=sent)
    assert "Book 31 seats" in prompt_text(model.requests[-1])
    assert "Book 12 seats" not in prompt_text(model.requests[-1])


async def test_an_edit_made_during_the_answer_is_remembered(chat, bot, model):
    finish = asyncio.Event()
    model.script(Say("Noted.", gate=finish))
    sent = await chat.say("Meet on Tuesday", channel="dm")
    await eventually(lambda: model.requests)
    await chat.edit(sent, "Meet on Thursday")
    await eventually(lambda: any(copy.edited for copy in bot.services.later_copies.values()))
    finish.set()
    await chat.answer(sent)
    shown = await chat.command("memory show", user="alice", channel="dm")
    assert "Meet on Thursday" in shown.text


async def test_a_mention_edited_in_is_answered_once(chat, bot, model, redis):
    model.script("Lisbon.", "You are welcome.")
    sent = await chat.say("Capital of Portugal?", mention=False)
    await chat.edit(sent, "Capital of Portugal?")
    assert (await chat.answer(sent)).text == "Lisbon."
    await chat.edit(sent, "The capital of Portugal?")
    await ask(chat, "Thank you", thread=sent)
    await idle(redis)
    assert [reply.text for reply in chat.replies(sent)] == ["Lisbon.", "You are welcome."]


async def test_a_colleagues_file_is_read_when_spoken_of_and_never_stored(chat, bot, model):
    model.script("Two people.")
    root = await chat.say("Next week", mention=False, user="bob", files=ROTA)
    await ask(chat, "Summarise the file above", thread=root)
    assert "Tomasz" in prompt_text(model.requests[0])
    assert "0 files" in (await chat.command("memory show")).text


async def test_a_file_just_above_in_the_channel_is_read_when_pointed_at(chat, bot, model, downloads):
    model.script(
        "Online.", "Two people.", Call("attachment", sql="SELECT sum(shifts) FROM rota"), "23.", "None."
    )
    await chat.say("Last week", mention=False, user="bob", files={"old.csv": b"name,shifts\nOyelaran,3\n"})
    await chat.say("Next week", mention=False, user="bob", files=ROTA)
    await ask(chat, "How do I file expenses?")
    assert downloads() == 0

    await chat.answer(sent := await chat.say("Summarise the file that Bob just posted"))
    assert "Tomasz" in prompt_text(model.requests[1]) and "old.csv" not in prompt_text(model.requests[1])
    await ask(chat, "And how many shifts in all?", thread=sent)
    assert "23" in tool_results(model.requests[-1])[0]

    await chat.command("tools disable", name="read_channel")
    await ask(chat, "Summarise the file above")
    assert "Tomasz" not in prompt_text(model.requests[-1])


async def test_a_colleagues_file_is_fetched_only_if_the_model_opens_it(chat, bot, model, downloads):
    model.script("Hello.", Call("attachment", sql="SELECT sum(shifts) FROM rota"), "23.")
    root = await chat.say("", mention=False, user="bob", files=ROTA)
    await ask(chat, "Good morning", thread=root)
    assert downloads() == 0
    await ask(chat, "Wie viele Schichten insgesamt?", thread=root)
    assert "23" in tool_results(model.requests[-1])[0]
    assert downloads() == 1


async def test_a_colleagues_image_is_shown_once_the_model_opens_it(chat, bot, model):
    model.script(Call("attachment", name="crash.png"), "A dot.")
    root = await chat.say("Broken again", mention=False, user="bob", files={"crash.png": PIXEL})
    await ask(chat, "What went wrong?", thread=root)
    assert [bool(has_images(request)) for request in model.requests] == [False, True]


async def test_a_colleagues_file_that_cannot_be_used_is_named(chat, bot, model):
    model.script("I can't tell.")
    root = await chat.say("", mention=False, user="bob", files={"dump.bin": b"\x00\x01\x00\xff" * 99})
    assert "I couldn't use `dump.bin`: " in (await ask(chat, "What is in dump.bin?", thread=root)).text


async def test_forget_me_puts_a_persons_earlier_files_out_of_reach(chat, bot, model, downloads):
    model.script("I see none.")
    root = await chat.say("Next week", mention=False, user="bob", files=ROTA)
    await chat.command("forget me", user="bob")
    await ask(chat, "Summarise the file above", thread=root)
    assert "rota" not in prompt_text(model.requests[0])
    assert "attachment" not in tool_names(model.requests[0])
    assert downloads() == 0
