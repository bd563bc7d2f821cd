"""`config set listen questions`: a covered question is answered with no mention, and nothing else is."""

import asyncio

import pytest

from tests.contract.support import ask, everything_in, idle
from tests.fakes.discord.world import FORUM
from tests.fakes.model import Call, HttpError, Say, prompt_text
from tests.fakes.platform import Sent, eventually

HANDBOOK = {
    "handbook.md": b"# VPN\n\nReset your VPN password in the account portal.\n\n"
    b"# Parking\n\nGuests get a parking permit at reception.\n"
}
COVERED, ANSWER = "how do I reset my VPN password", "Reset it in the account portal."


@pytest.fixture
async def helping(chat, bot):
    await chat.command("docs add", files=HANDBOOK, everywhere=True)
    assert "is now `questions`" in (await chat.command("config set", key="listen", value="questions")).text


async def settled(chat, model, redis):
    """Returns once all that was said before has been dealt with, at the cost of one model call."""
    model.script("Here.")
    await ask(chat, "hello", user="ada")
    await idle(redis)


async def test_a_covered_question_is_answered_with_its_source(chat, helping, model):
    await chat.command("config set", key="follow", value="off")
    model.script(ANSWER)
    story = "Hi all! My cat sat on the laptop during yesterday's quarterly planning workshop. "
    sent = await chat.say(story + COVERED, mention=False, deliveries=2)
    answer = await chat.answer(sent)
    assert (answer.text, "handbook.md" in answer.footer) == (ANSWER, True)
    [request] = model.requests
    assert "account portal" in prompt_text(request)


async def test_anything_else_gets_silence_and_only_a_question_is_kept(chat, helping, model, redis):
    await chat.command("access block", target="@carol")
    said = [
        await chat.say(text, mention=False, **how)
        for text, how in [
            ("I reset my VPN password at the zoo", {}),
            ("anyone up for noodles?", {}),
            ("@bob " + COVERED, {}),
            (COVERED, {"user": "otherbot"}),
            (COVERED, {"user": "carol"}),
            ("Where is the sauna?", {"user": "carol"}),
            (COVERED, {"channel": "random"}),
            ("Where is the aquarium?", {"channel": "random"}),
            ("Where is the bike shed", {"deliveries": 2}),
        ]
    ]
    await settled(chat, model, redis)
    assert len(model.requests) == 1
    assert not any(map(chat.replies, said))
    assert not chat.told("carol")
    assert chat.name == "slack" or not any(map(chat.thread, said))
    stored = everything_in(redis)
    assert [word for word in ("zoo", "noodles", "sauna", "aquarium", "bike") if word in stored] == ["bike"]
    assert "**1×** Where is the bike shed" in (await chat.command("gaps")).text


async def test_chatter_costs_no_call_of_redis(chat, bot, model, redis, monkeypatch):
    heard = []
    monkeypatch.setattr(bot, "hear", lambda *arguments: heard.append(arguments))
    receive = bot.receive
    monkeypatch.setattr(bot, "receive", lambda m, **how: heard.append(m.text) or receive(m, **how))
    await chat.say("the build is green again", mention=False)
    await settled(chat, model, redis)
    assert set(heard) == {"hello"}


@pytest.mark.parametrize("reply", ["NO_REPLY", "I'm sorry, the documents don't say."])
async def test_a_question_that_the_model_declines_is_a_gap_until_the_passage_changes(
    chat, helping, model, redis, reply
):
    model.script(reply)
    sent = await chat.say("What does a guest parking permit cost?", mention=False)
    await eventually(lambda: model.requests)
    await idle(redis)
    assert not chat.replies(sent)
    await chat.command("docs add", files={"lunch.md": b"Soup is served at noon."})
    assert "permit cost" in (await chat.command("gaps")).text
    await chat.command("docs add", files={"fees.md": b"A guest parking permit costs 4 euros."})
    assert "no gaps" in (await chat.command("gaps")).text


@pytest.mark.parametrize("reply", ["use the portal", "@alice use the portal"])
async def test_it_keeps_out_once_a_person_answers_while_it_works(chat, helping, model, redis, reply):
    gate = asyncio.Event()
    model.script(Say("", chunks=["Reset it", " in the portal."], gate=gate, gate_after=1))
    sent = await chat.say(COVERED, mention=False)
    await eventually(lambda: model.requests)
    await chat.say(reply, thread=sent, user="bob", mention=False)
    await eventually(lambda: redis.command("KEYS", "*:muted:*"))
    gate.set()
    await idle(redis)
    assert not chat.replies(sent)
    model.script(ANSWER)
    assert (await ask(chat, "is that right?", thread=sent)).text.startswith(ANSWER)


async def test_it_follows_the_asker_until_a_person_answers(chat, helping, model, redis):
    model.script(ANSWER, "At reception.")
    sent = await chat.say(COVERED, mention=False)
    await chat.answer(sent)
    await chat.say("beep", thread=sent, user="otherbot", mention=False)
    await chat.say("Where do guests get a parking permit?", thread=sent, mention=False)
    await chat.answer(sent, 2)
    await chat.say("I can show you", thread=sent, user="bob", mention=False)
    await chat.say(COVERED, thread=sent, mention=False)
    await settled(chat, model, redis)
    assert (len(chat.replies(sent)), len(model.requests)) == (2, 3)


async def test_failures_budgets_and_the_pause_give_no_notice(chat, bot, helping, model, redis):
    def ended(outcome):
        return bot.services.metrics.turns.labels(chat.name, outcome).collect()[0].samples[0].value

    model.script(Call("calculator", expression="1 + 1"), HttpError(400))
    said = [await chat.say(COVERED, mention=False)]
    await eventually(lambda: ended("failed"))
    await chat.command("budget set", amount="1 tokens", period="day")
    said.append(await chat.say(COVERED, mention=False))
    await eventually(lambda: ended("refused"))
    await chat.command("budget remove", period="day")
    await chat.command("pause")
    said.append(await chat.say(COVERED, mention=False))
    paused = await chat.say("hello")
    await eventually(lambda: chat.replies(paused))
    assert (len(model.requests), any(map(chat.replies, said))) == (2, False)


async def test_a_forum_post_is_looked_up_by_its_title(chat, helping, model):
    if chat.name != "discord":
        pytest.skip("only Discord has forums")
    forum = chat.world.channel(chat.world.guild("main"), "support", FORUM)
    await chat.command("config set", key="listen", value="questions", everywhere=True)
    author = chat.user_id("alice")
    post = chat.world.open_thread(forum, chat.world.new_id(), "VPN password reset", author)
    model.script(ANSWER)
    chat.world.add_message(post, author, 1, id=post.id, content="Locked out since my holiday in Portugal")
    answer = await chat.answer(Sent(post.id, forum.guild.id, forum.id, post.id))
    assert (answer.text, "handbook.md" in answer.footer) == (ANSWER, True)
