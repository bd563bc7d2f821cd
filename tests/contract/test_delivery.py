"""Whatever the answer holds and however the platform misbehaves, it arrives whole and once."""

import asyncio
import re

import pytest

from bot.common.limits import QUESTION_CHARACTERS
from bot.common.retry import Retry
from tests.contract.support import ask, everything_in, idle, reply_with, typed
from tests.fakes.model import Say, prompt_text
from tests.fakes.platform import eventually

PROSE = "\n\n".join(f"Paragraph {n}. " + "Some words here. " * 12 + "End." for n in range(130))


def words(replies):
    return " ".join(reply.text for reply in replies).split()


async def test_a_long_code_block_stays_code_on_every_page(chat, bot, model):
    lines = [f"value_{n} = compute({n})  # a comment that makes the line longer" for n in range(300)]
    model.script(Say("```python\n" + "\n".join(lines) + "\n```", chunks=20))
    sent = await chat.say("Write it all")
    await chat.answer(sent)
    pages = [reply.text for reply in chat.replies(sent) if reply.text]
    assert len(pages) > 1
    assert all(page.startswith("```python\n") and page.endswith("\n```") for page in pages)
    assert [line for page in pages for line in page.splitlines()[1:-1]] == lines


async def test_a_table_is_readable(chat, bot, model):
    table = "| Item | Price |\n| --- | --: |\n| Sofa | 1000 |\n| Lamp | 30 |"
    model.script(table)
    text = (await ask(chat, "Prices?")).text
    if chat.name == "slack":  # which renders Markdown's tables itself
        assert text == table
    else:
        assert re.fullmatch(r"```\nItem +Price\n.*\nSofa +1000\nLamp +30\n```", text)


async def test_no_crowd_is_pinged(chat, bot, model):
    """The stand-ins count it as a violation when a message could notify anyone."""
    model.script(
        Say("@everyone <@&123> <!channel> <!here>", chunks=["@every", "one <@&123> <!chan", "nel> <!here>"])
    )
    answer = await ask(chat, "Tell them all")
    assert "everyone" in answer.text
    assert chat.violations == []
    if chat.name == "slack":
        assert not any("<!" in text for _, text in answer.versions)


@pytest.mark.parametrize("fault", ["rate_limit", "server_error", "drop_response", "too_long"])
@pytest.mark.parametrize("skip", [0, 1])
async def test_a_spoilt_post_loses_and_doubles_nothing(chat, bot, model, redis, fault, skip):
    model.script(Say(PROSE, chunks=4))
    chat.fail("post", fault, skip=skip)
    sent = await chat.say("At length, please")
    await chat.answer(sent)
    await idle(redis)
    assert words(chat.replies(sent)) == PROSE.split()


@pytest.mark.parametrize("fault", ["rate_limit", "server_error", "drop_response"])
async def test_a_spoilt_edit_is_made_again(chat, bot, model, redis, fault):
    model.script(Say("The whole answer.", delay=0.02))
    chat.fail("edit", fault, times=2)
    sent = await chat.say("Hello")
    await chat.answer(sent)
    await idle(redis)
    assert [reply.text for reply in chat.replies(sent)] == ["The whole answer."]


async def test_a_deleted_draft_is_posted_anew(chat, bot, model):
    gate = asyncio.Event()
    model.script(Say("Still here.", gate=gate))
    sent = await chat.say("Hello")
    await chat.delete(await reply_with(chat, sent, text="Still"))
    gate.set()
    await chat.answer(sent)
    assert [reply.text for reply in chat.replies(sent)] == ["Still here."]


async def test_a_thread_that_takes_no_posts_blocks_nothing(chat, bot, model):
    model.script("First.", "Unseen.", "Seen.")
    sent = await chat.say("Hello")
    await chat.answer(sent)
    chat.fail("post", "closed", times=2)
    await chat.say("Locked now", thread=sent)
    await eventually(lambda: b'outcome="undelivered"' in bot.services.metrics.render())
    assert (await ask(chat, "Open again", thread=sent)).text == "Seen."


@pytest.mark.parametrize("reopens", [False, True])
async def test_no_answer_is_paid_for_behind_one_that_could_not_be_sent(chat, bot, model, redis, reopens):
    gate = asyncio.Event()
    model.script(Say("Never finished.", gate=gate), *["Paid for."] * reopens)
    sent = await chat.say("Hello")
    await reply_with(chat, sent, text="Never")
    for text, mention in (("Two", False), ("Three", True), ("Four", False), ("Lastly", True)):
        await chat.say(text, thread=sent, mention=mention)
    await eventually(lambda: "Lastly" in everything_in(redis))
    chat.fail("edit", "closed", times=100)
    chat.fail("post", "closed", times=1 if reopens else 100)
    gate.set()
    await idle(redis)
    asked = [prompt_text(request).rpartition(" ")[2] for request in model.requests]
    assert asked == (["Hello", "Lastly"] if reopens else ["Hello"])


async def test_the_reply_to_a_command_outlasts_an_outage(chat, bot, monkeypatch):
    monkeypatch.setattr(Retry, "pause", lambda *_: 0.01)
    thread = await chat.say("Between people", mention=False)
    await chat.say("Indeed", thread=thread, mention=False)
    if chat.name == "slack":
        chat.fail("chat.postEphemeral", "server_error", times=20)
        chat.private_replies.outages = 10
    else:
        chat.fail("post", "server_error", times=10)
        chat.fail("interaction", "server_error", times=10, skip=1)
    assert "I erased" in (await chat.command("forget me", user="bob")).text
    assert "I erased" in (await typed(chat, "/forget me", user="carol", thread=thread)).text


@pytest.mark.parametrize("cause", ["length", "pause", "rate", "budget"])
async def test_a_refusal_is_one_message_and_opens_no_thread(chat, bot, model, redis, cause):
    model.script(Say("Hello.", usage=(500, 10)))
    await ask(chat, "Hello")
    if cause == "pause":
        await chat.command("pause")
    elif cause == "rate":
        await chat.command("config set", key="rate", value="1 per hour")
        model.script("Again.")
        await ask(chat, "Hello again")
    elif cause == "budget":
        await chat.command("budget set", amount="100 tokens", period="day")
    chat.fail("post", "drop_response")
    sent = await chat.say("w" * (QUESTION_CHARACTERS + 1) if cause == "length" else "One more")
    await reply_with(chat, sent)
    await idle(redis)
    await bot.services.background.finish(10)
    [refusal] = chat.replies(sent)
    assert not any("Working" in text for _, text in refusal.versions)
    if chat.name == "discord":
        assert chat.thread(sent) is None


async def test_an_endless_answer_becomes_a_file(chat, bot, model, redis):
    text = "word " * 13_000
    model.script(Say(text, chunks=2))
    sent = await chat.say("Go on and on")
    await chat.answer(sent)
    await idle(redis)
    assert [reply.files for reply in chat.replies(sent) if reply.files] == [
        {"answer.md": text.strip().encode()}
    ]


async def test_a_refusal_whose_response_is_lost_is_not_doubled(chat, start, model, redis):
    gate = asyncio.Event()
    model.script(Say("The first.", gate=gate))
    async with start(inbox_limit=1) as core:
        await reply_with(chat, await chat.say("First"), text="The")
        chat.fail("post", "drop_response")
        refused = await chat.say("One too many")
        await reply_with(chat, refused, text="too many messages")
        await core.services.background.finish(10)
        gate.set()
    assert len(chat.replies(refused)) == 1
