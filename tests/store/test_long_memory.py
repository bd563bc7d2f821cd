"""Old exchanges stay useful once they have left the prompt."""

import asyncio

from bot.turn.summary import SUMMARISE_AT
from tests.contract.support import ask, everything_in, idle
from tests.fakes.model import Say, prompt_text, tool_names
from tests.fakes.model_rules import count_tokens
from tests.fakes.platform import eventually
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot


def summaries(model):
    return [body for body in model.requests if not tool_names(body)]


async def chatter(chat, numbers):
    for number in numbers:
        await ask(chat, f"What is the status of ticket {number} for the server team?")


async def test_a_fact_from_200_exchanges_ago_is_found_and_the_prompt_stays_bounded(backends, model):
    model.respond = lambda body: (
        "Fine." if tool_names(body) else Say("They discussed tickets.", usage=(10**6, 0))
    )
    async with FakeSlack() as chat, running_bot(chat, backends, questions_per_minute=0):
        await ask(chat, "The staging servers live in rack 14B", user="bob")
        await chatter(chat, range(200))
        await ask(chat, "Which rack is the staging server in?")
        usage = (await chat.command("usage")).text
    questions = [body for body in model.requests if tool_names(body)]
    assert "rack 14B" in prompt_text(questions[-1])
    assert "They discussed tickets." in prompt_text(questions[-1])
    assert count_tokens(questions[-1]) < count_tokens(questions[50]) * 1.2
    first, second, *_ = summaries(model)
    assert "rack 14B" in prompt_text(first)
    assert "They discussed tickets." in prompt_text(second)
    assert f"| {len(summaries(model))}," in usage  # each summary was charged its million tokens


async def test_an_erase_beats_a_summary_that_is_being_written(backends, model, redis):
    gate = asyncio.Event()
    model.respond = lambda body: "Fine." if tool_names(body) else Say("Bob likes quinces.", gate=gate)
    async with FakeSlack() as chat, running_bot(chat, backends, questions_per_minute=0) as core:
        await ask(chat, "I like quinces", user="bob")
        await chatter(chat, range(SUMMARISE_AT))
        await eventually(lambda: summaries(model))
        await chat.command("forget me", user="bob")
        gate.set()
        await idle(redis)
        await core.services.background.finish(10)
        assert "quinces" not in everything_in(redis)


async def test_a_fact_deep_in_a_long_message_is_found_amid_talk_of_the_same_subject(backends, model):
    model.respond = lambda _: "Fine."
    async with FakeSlack() as chat, running_bot(chat, backends):
        await ask(chat, "Minutes of the meeting. " * 40 + "The staging server is in rack 14B.", user="bob")
        await chatter(chat, range(7))
        thread = await chat.say("About the staging server's rack")
        await chat.answer(thread)
        for _ in range(7):
            await ask(chat, "Which rack is the staging server in?", thread=thread)
    assert "rack 14B" in prompt_text(model.requests[-1])
