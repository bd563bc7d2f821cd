"""What was not said to the bot may get no reply, and then no trace of one."""

import asyncio
import re
from functools import partial

import pytest

from bot.platform import SurfaceError
from tests.contract.support import ask, command_in, everything_in, idle, reply_with
from tests.fakes.model import Call, HttpError, Say, prompt_text
from tests.fakes.platform import eventually


@pytest.fixture
async def thread(chat, bot, model, redis):
    """A thread in which the bot has answered once."""
    model.script("Paris.")
    sent = await chat.say("Capital of France?")
    await chat.answer(sent)
    await idle(redis)
    return sent


async def heard(chat, core, text, thread, outcome="declined", **how):
    """Says it with no mention, and waits until its turn has ended so."""
    ended = core.services.metrics.turns.labels(chat.name, outcome).collect

    def count():
        return ended()[0].samples[0].value

    before = count()
    await chat.say(text, thread=thread, mention=False, **how)
    await eventually(lambda: count() > before, what=f"{text!r} to be {outcome}")


def signs_of_life(chat):
    """How often the bot has changed what a thread shows, its busy sign included."""
    if chat.name == "slack":
        methods = ("chat.postMessage", "chat.update", "chat.delete", "agents.sessions.setStatus")
        return [chat.api.calls[method] for method in methods]
    return [chat.http.calls[action] for action in ("post", "edit", "delete", "typing")]


async def test_a_declined_message_leaves_nothing_but_its_cost_and_is_context(chat, bot, model, redis, thread):
    shown = signs_of_life(chat)
    model.script(
        Say("", chunks=[" ", '"', "NO", "_RE", "PLY", '."\n'], delay=0.02, usage=(7000, 3)),
        Call("calculator", expression="1 + 1"),
        "NO_REPLY",
    )
    await heard(chat, bot, "lunch at the noodle place?", thread, user="bob")
    await heard(chat, bot, "table for 1 + 1", thread, user="carol")
    assert signs_of_life(chat) == shown
    assert "noodle" not in everything_in(redis)
    assert re.search(r"(?i)bob\W+0\W+7,003", (await chat.command("usage")).text)  # questions, tokens

    model.script("At the noodle place.")
    await ask(chat, "Where is lunch?", thread=thread)
    addressed, unaddressed, *_, last = model.requests
    assert addressed["messages"][0] == unaddressed["messages"][0]
    assert "NO_REPLY" in unaddressed["messages"][-1]["content"]
    assert "lunch at the noodle place?" in prompt_text(last)
    assert "NO_REPLY" not in prompt_text(last)


async def test_a_declined_message_is_answered_once_a_mention_is_edited_in(chat, model, redis, thread):
    model.script("NO_REPLY", "Madrid.")
    sent = await chat.say("Spain", thread=thread, mention=False)
    await eventually(lambda: len(model.requests) == 2)
    await idle(redis)
    await chat.edit(sent, "And of Spain?")
    assert (await chat.answer(thread, 2)).text == "Madrid."


async def test_a_mention_edited_in_while_the_model_declines_is_answered(chat, model, redis, thread):
    gate = asyncio.Event()
    model.script(Say("NO_REPLY", gate=gate), "Lisbon.")
    sent = await chat.say("Portugal", thread=thread, mention=False)
    await eventually(lambda: len(model.requests) == 2)
    await chat.edit(sent, "And of Portugal?")
    await eventually(lambda: redis.command("KEYS", "*mentioned:*"))
    gate.set()
    assert (await chat.answer(thread, 2)).text == "Lisbon."
    await idle(redis)
    assert "And of Portugal?" in prompt_text(model.requests[2])
    assert (len(model.requests), len(chat.replies(thread))) == (3, 2)


async def test_chatter_that_fills_the_inbox_gets_one_private_notice(chat, start, model, redis):
    gate = asyncio.Event()
    model.script(Say("Paris.", gate=gate))
    async with start(inbox_limit=1) as core:
        sent = await chat.say("Capital of France?")
        await reply_with(chat, sent)
        for text in ("lunch?", "noodles?", "at one?"):
            await chat.say(text, thread=sent, mention=False)
        await eventually(lambda: chat.told("alice"))
        gate.set()
        await idle(redis)
        await core.services.background.finish(10)
    assert ["too many messages" in told.text for told in chat.told("alice")] == [True]
    assert [reply.text for reply in chat.replies(sent)] == ["Paris."]


async def test_a_real_answer_to_a_follow_up_streams(chat, model, thread):
    gate = asyncio.Event()
    model.script(Say("", chunks=["NO", "RTH of", " Lyon."], gate=gate, gate_after=2))
    await chat.say("Where is it?", thread=thread, mention=False)
    await reply_with(chat, thread, text="NORTH of", button="Stop")
    gate.set()
    assert (await chat.answer(thread, 2)).text == "NORTH of Lyon."


async def test_words_before_a_change_of_mind_are_taken_back(chat, bot, model, thread):
    gate = asyncio.Event()
    model.script(Say("Let me see.", gate=gate, calls=(Call("calculator", expression="1"),)), "NO_REPLY")
    declined = asyncio.create_task(heard(chat, bot, "hm", thread))
    await reply_with(chat, thread, text="Let")
    gate.set()
    await declined
    assert [reply.text for reply in chat.replies(thread)] == ["Paris."]


async def test_a_draft_that_arrives_late_is_taken_back_too(chat, bot, model, thread):
    surface, gate, late = bot.surfaces[chat.name], asyncio.Event(), []

    async def time_out(*arguments):
        del surface.post
        late.append(partial(surface.post, *arguments))
        raise SurfaceError("retry", "timed out")

    surface.post = time_out
    model.script(Say("Let me see.", gate=gate, calls=(Call("calculator", expression="1"),)), "NO_REPLY")
    declined = asyncio.create_task(heard(chat, bot, "hm", thread))
    await reply_with(chat, thread, text="Let")
    await late[0]()
    gate.set()
    await declined
    assert [reply.text for reply in chat.replies(thread)] == ["Paris."]


@pytest.mark.parametrize("where", [{}, {"channel": "dm", "mention": False}], ids=["mention", "dm"])
async def test_what_is_said_to_the_bot_is_always_answered(chat, bot, model, where):
    declining = Say("", chunks=["NO_", "REPLY"], delay=0.05)
    model.script(declining, "You are welcome.", declining, declining)
    first = await ask(chat, "Thanks!", **where)
    second = await ask(chat, "Thanks again!", **where)
    assert (first.text, second.text) == ("You are welcome.", "I have nothing to add to that.")
    assert not any("NO_" in text for answer in (first, second) for _, text in answer.versions)


async def test_a_follow_up_that_changed_something_is_answered(chat, model, thread):
    model.script(Call("remember", fact="Standup is at ten."), "NO_REPLY", "Noted.")
    assert (await ask(chat, "standup is at ten now", thread=thread, mention=False)).text == "Noted."


async def test_chatter_gets_no_notice_of_a_failure_or_a_refusal(chat, bot, model, redis, thread):
    model.script(HttpError(429, type="insufficient_quota"))
    await heard(chat, bot, "thanks!", thread, "failed")
    await chat.command("pause")
    shown = signs_of_life(chat)
    await chat.say("/shrug", thread=thread, mention=False)
    await chat.say("a long log " * 4000, thread=thread, mention=False)
    await heard(chat, bot, "thanks again!", thread, "refused")
    await bot.services.background.finish(5)
    assert signs_of_life(chat) == shown
    assert [reply.text for reply in chat.replies(thread)] == ["Paris."]
    assert chat.told("alice") == []
    assert "thanks" not in everything_in(redis)


async def test_chatter_is_limited_but_uses_up_nobodys_questions(chat, bot, model, thread):
    await chat.command("config set", key="rate", value="2 per hour")
    model.script("NO_REPLY", "NO_REPLY", "Berlin.")
    for outcome in ("declined", "declined", "refused"):
        await heard(chat, bot, "ha", thread, outcome, user="bob")
    assert (await ask(chat, "And of Germany?", thread=thread, user="bob")).text == "Berlin."


async def test_a_turn_that_another_process_resumes_stays_unseen(chat, start, model, redis):
    model.script("Paris.", Say("", chunks=["NO_", "REPLY"], gate=asyncio.Event()), "NO_REPLY")
    async with start(drain_seconds=0.1):
        sent = await chat.say("Capital of France?")
        await chat.answer(sent)
        await idle(redis)
        shown = signs_of_life(chat)
        await chat.say("thanks!", thread=sent, mention=False)
        await eventually(lambda: model.open_streams)
    async with start():
        await idle(redis)
    assert (len(model.requests), signs_of_life(chat)) == (3, shown)


async def test_a_muted_thread_hears_only_mentions_and_knows_what_was_said(chat, model, redis, thread):
    assert "only when mentioned" in (await command_in(chat, thread, "/mute")).text
    model.script("On Friday.", "Still muted.", "Back.")
    await chat.say("we leave on Friday", thread=thread, mention=False)
    await ask(chat, "When do we leave?", thread=thread)
    assert "we leave on Friday" in prompt_text(model.requests[-1])
    await chat.say("a mention does not unmute", thread=thread, mention=False)
    assert (await ask(chat, "Muted?", thread=thread)).text == "Still muted."
    assert "unmuted" in (await command_in(chat, thread, "/unmute", mention=False)).text
    assert (await ask(chat, "Are you back?", thread=thread, mention=False)).text == "Back."
    assert len(model.requests) == 4


async def test_mute_needs_no_slash(chat, model, thread):
    assert "only when mentioned" in (await command_in(chat, thread, "Mute this thread, please!")).text
    assert "is unmuted" in (await command_in(chat, thread, "`unmute`")).text
    assert len(model.requests) == 1


async def test_mute_reaches_follow_ups_that_already_wait(chat, bot, model, redis):
    gate = asyncio.Event()
    model.script(Say("Paris, of course.", gate=gate))
    sent = await chat.say("Capital of France?")
    await reply_with(chat, sent, text="Paris")
    await chat.say("and of Spain?", thread=sent, mention=False)
    await eventually(lambda: "and of Spain?" in everything_in(redis))
    await command_in(chat, sent, "/mute")
    gate.set()
    await idle(redis)
    assert len(model.requests) == 1


async def test_mute_says_where_it_belongs(chat, bot):
    assert "`@Threadhand /mute` in it" in (await chat.command("mute", user="bob")).text
    assert "nothing to mute" in (await chat.command("mute", user="bob", channel="dm")).text


async def test_with_follow_off_every_thread_is_as_if_muted(chat, model, thread):
    await chat.command("config set", key="follow", value="Off", everywhere=True)
    model.script("On Friday.", "Back.")
    await chat.say("we leave on Friday", thread=thread, mention=False)
    assert (await ask(chat, "When do we leave?", thread=thread)).text == "On Friday."
    assert "we leave on Friday" in prompt_text(model.requests[-1])
    assert "`follow` is off" in (await command_in(chat, thread, "/unmute")).text
    assert "is now `on`" in (await chat.command("config set", key="follow", value="on")).text
    assert (await ask(chat, "Are you back?", thread=thread, mention=False)).text == "Back."
    assert "neither" in (await chat.command("config set", key="follow", value="maybe")).text
