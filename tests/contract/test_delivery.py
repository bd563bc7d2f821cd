"""Whatever the answer holds and however the platform misbehaves, it arrives whole and once."""

import asyncio
import re

import pytest

from tests.contract.support import ask, idle, reply_with
from tests.fakes.model import Say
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
