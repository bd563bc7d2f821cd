"""Faults that Slack bots are known for, against the real core and a real Redis."""

import asyncio

import pytest

from tests.contract.support import idle
from tests.fakes.model import Call, Say, Stall, prompt_text
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisServer
from tests.harness import running_bot


@pytest.fixture
async def bot(slack, backends):
    async with running_bot(slack, backends) as core:
        yield core


@pytest.fixture
async def two_bots(bot, slack, backends):
    async with running_bot(slack, backends, replicas=2):
        yield


async def test_retries_and_twin_events_on_two_replicas_get_one_reply(two_bots, slack, model):
    finish = asyncio.Event()
    model.script(Say("Only once.", gate=finish), Say("Next."))
    thread = await slack.say("hello", deliveries=3)  # so all six were acknowledged before the model finished
    finish.set()
    await slack.say("more", thread=thread, mention=False)
    await slack.answer(thread, 2)
    assert [message.text for message in slack.replies(thread)] == ["Only once.", "Next."]
    assert len(model.requests) == 2


async def test_a_retry_whose_first_delivery_was_lost_is_answered(bot, slack, model):
    model.script("Here.")
    thread, events = slack.write("hello")
    await slack.emit(events[0], attempt=2)
    assert (await slack.answer(thread)).text == "Here."


async def test_a_file_is_read_though_only_the_mention_event_has_come(bot, slack, model):
    model.script("Read.")
    thread, events = slack.write("what does it say?", files={"gate.txt": b"The code is on the fridge."})
    await slack.emit(next(event for event in events if event["type"] == "app_mention"))
    await slack.answer(thread)
    assert "on the fridge" in prompt_text(model.requests[0])


async def test_link_previews_start_no_turn(bot, slack, model):
    model.script("See https://example.com", "Second.")
    thread = await slack.say("what is at https://example.org?")
    answer = await slack.answer(thread)
    for ts in (thread.id, answer.id):
        message = {**slack.state.messages[ts].data, "attachments": [{"title": "Example"}]}
        change = {"subtype": "message_changed", "channel": thread.channel_id, "message": message}
        await slack.emit({"type": "message", "ts": slack.state.new_ts(), **change})
    await slack.say("and then?", thread=thread)
    await slack.answer(thread, 2)
    assert "and then?" in prompt_text(model.requests[1])
    assert len(slack.replies(thread)) == 2


async def test_markdown_goes_unchanged_with_fallback_text(bot, slack, model):
    text = "| a | b |\n|---|--:|\n| 1 | 2 |\n\n- one\n    - two\n\n这是**重点**内容 & a < b"
    model.script(text)
    answer = await slack.answer(await slack.say("format"))
    sent = slack.state.messages[answer.id].data
    assert sent["blocks"][0] == {"type": "markdown", "text": text}
    assert "重点" in sent["text"]


async def test_a_long_answer_survives_a_refusal_of_its_length(bot, slack, model):
    text = "\n\n".join(f"Paragraph {number}. " + "word " * 30 + "end." for number in range(100))
    finish = asyncio.Event()
    model.script(Say(text, chunks=20, gate=finish))
    thread = await slack.say("at length")
    await eventually(lambda: any(message.text for message in slack.replies(thread)))
    slack.fail("edit", "too_long")
    finish.set()
    await slack.answer(thread)
    assert "\n\n".join(message.text for message in slack.replies(thread)) == text
    assert len(slack.replies(thread)) == 3


async def test_a_ping_split_across_chunks_is_never_live(bot, slack, model):
    model.script(Say("", chunks=["Hi <!cha", "nnel> and <", "@UBOB> and @he", "re"], delay=0.01))
    answer = await slack.answer(await slack.say("shout"))
    assert answer.text == "Hi &lt;!channel> and &lt;@UBOB> and @\u200bhere"


async def test_a_login_page_is_not_shown_to_the_model(bot, slack, model):
    slack.api.scopes.remove("files:read")
    model.respond = lambda _: "I could not read it."
    answer = await slack.answer(await slack.say("total?", files={"sales.csv": b"a,b\n1,2\n"}))
    shown = f"{answer.text} {answer.footer}"
    assert "sales.csv" in shown
    assert "files:read" in shown
    assert not any("Sign in" in prompt_text(request) for request in model.requests)


async def test_slacks_own_stop_button_ends_the_turn_from_either_replica(two_bots, slack, model):
    thread = None
    for turn in (1, 2):
        model.script(Stall("Thinking"))
        thread = await slack.say("slowly", thread=thread)
        await eventually(lambda: model.open_streams and "processing" in slack.state.statuses.values())
        await slack.press_native_stop(thread)
        await eventually(lambda turn=turn: model.aborted == turn)
        await eventually(lambda: "processing" not in slack.state.statuses.values())
    model.script(Call("calculator", expression="6*7"), "It is 42.")
    await slack.say("6*7?", thread=thread)
    await eventually(lambda: slack.replies(thread)[-1].text == "It is 42.")


async def test_a_message_sent_while_redis_is_down_is_answered_when_it_returns(
    slack, backends, model, tmp_path, caplog
):
    model.script("Back.")
    slack.delivery.ack_seconds = 0.3
    with RedisServer(tmp_path) as redis:
        async with running_bot(slack, backends, {"REDIS_URL": redis.url}):
            await asyncio.to_thread(redis.stop)
            saying = asyncio.create_task(slack.say("anyone?"))
            await eventually(lambda: caplog.text.count("left for Slack to send again") > 2)  # a retry too
            assert slack.ack_delays == []
            await asyncio.to_thread(redis.start)
            thread = await saying
            await slack.answer(thread)
    assert [message.text for message in slack.replies(thread)] == ["Back."]


async def test_commands_work_as_slash_commands_buttons_and_mentions(bot, slack):
    assert "admin" in (await slack.command("tools disable", name="wikipedia", user="alice")).text
    await slack.command("vars set", name="SITE", value="R&D at https://example.com/?a=1&b=2")
    assert "https://example.com/?a=1&b=2" in (await slack.command("vars list")).text
    listing = await slack.command("tools list")
    switch = next(label for label in listing.buttons if "wikipedia" in label)
    assert switch not in (await slack.press(listing, switch, user="ada")).buttons
    await slack.say("/run calculator 2 ** 10", user="bob")
    [told] = await eventually(lambda: slack.told("bob"))
    assert "1024" in told.text.replace(",", "")


async def test_a_lost_post_is_found_also_without_its_metadata(bot, slack, model, monkeypatch):
    monkeypatch.setattr("adapters.slack.surface._metadata", lambda _: None)
    model.script("The answer.")
    slack.fail("post", "drop_response")
    thread = await slack.say("hello")
    await slack.answer(thread)
    assert [reply.text for reply in slack.replies(thread)] == ["The answer."]


async def test_a_deleted_question_blocks_nothing(bot, slack, model, redis):
    model.respond = lambda _: "The answer."
    deleted, events = slack.write("never mind")
    slack.remove(deleted.id)
    await slack.emit(events[0])
    await idle(redis)
    assert (await slack.answer(await slack.say("hello"))).text == "The answer."
