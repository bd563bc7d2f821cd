"""A Redis that is full, or that refuses commands for a while."""

import asyncio
import random

import pytest

from tests.contract.support import ask, everything_in, idle, reply_with, typed
from tests.fakes.model import Say
from tests.fakes.platform import eventually


@pytest.fixture
def limit_memory(redis):
    yield lambda size: redis.command("CONFIG", "SET", "maxmemory", size)
    redis.command("CONFIG", "SET", "maxmemory", 0)


async def test_a_full_store_is_named_and_can_be_emptied(chat, start, model, redis, limit_memory):
    model.respond = lambda _: "Fine."
    async with start():
        await ask(chat, "I like quinces", user="bob")
        await ask(chat, "I like medlars")
    limit_memory(1)
    async with start():
        await reply_with(chat, await chat.say("Anyone there?"), text="My storage is full")
        assert "My storage is full" in (await chat.command("status")).text
        assert "75" in (await chat.command("run", tool="calculator", input="25% of 300")).text
        assert "30 days" in (await chat.command("config set", key="retention", value="30 days")).text
        assert "1 item" in (await typed(chat, "/forget me", user="bob")).text
        assert "quinces" not in everything_in(redis)
        assert "1 item" in (await chat.command("memory clear")).text
        assert "medlars" not in everything_in(redis)
        limit_memory(0)
        assert (await ask(chat, "And now?")).text == "Fine."


async def test_a_turn_under_way_is_finished(chat, bot, model, redis, limit_memory):
    gate = asyncio.Event()
    model.script(Say("Fine.", gate=gate))
    sent = await chat.say("Hello")
    await eventually(lambda: model.requests)
    limit_memory(1)
    gate.set()
    assert (await chat.answer(sent)).text == "Fine."
    await idle(redis)


async def test_editing_an_answered_question_draws_no_refusal(chat, bot, model, redis, limit_memory):
    model.script("Fine.")
    sent = await chat.say("Helo")
    await chat.answer(sent)
    limit_memory(1)
    await chat.edit(sent, "Hello")
    await chat.say("And now?", thread=sent)
    await reply_with(chat, sent, text="My storage is full")
    await chat.command("status")
    await bot.services.background.finish(10)
    assert len(chat.replies(sent)) == 2


async def test_a_file_that_does_not_fit_is_named_at_once(chat, bot, model, redis, limit_memory):
    model.respond = lambda _: "Fine."
    await ask(chat, "Hello")
    used = int(redis.command("INFO", "memory").split(b"used_memory:")[1].split()[0])
    limit_memory(used + 1_000_000)
    content = random.Random(0).randbytes(2_000_000).hex("\n", 40).encode()
    sent = await chat.say("Read this", files={"dump.txt": content})
    await reply_with(chat, sent, text="My storage is full")


async def test_a_server_that_refuses_commands_is_waited_out(chat, bot, model, redis, caplog):
    gate = asyncio.Event()
    model.script(Say("Fine.", gate=gate), "Again.")
    sent = await chat.say("Hello")
    await eventually(lambda: model.requests)
    redis.command("ACL", "SETUSER", "default", "-evalsha")
    try:
        gate.set()
        await eventually(lambda: "no permissions to run the 'evalsha'" in caplog.text)
    finally:
        redis.command("ACL", "SETUSER", "default", "+@all")
    assert (await chat.answer(sent)).text == "Fine."
    assert (await ask(chat, "And now?")).text == "Again."
