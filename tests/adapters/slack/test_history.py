"""Slack's own side of reading history: guests, shared channels, scopes, the throttle and canvases."""

import pytest

from adapters.slack.setup import LINK_SCOPES
from tests.contract.support import run_read_channel
from tests.fakes.model import prompt_text
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot


@pytest.fixture
async def chat(specs, backends):
    async with FakeSlack(specs) as slack, running_bot(slack, backends):
        yield slack


@pytest.mark.parametrize("kind", [{"is_restricted": True}, {"team_id": "TELSE", "enterprise_user": {}}])
async def test_a_guest_or_an_outsider_gets_no_public_channel_that_they_are_not_in(chat, kind):
    chat.state.user("carol").update(kind)
    await chat.command("config set", key="outsiders", value="on", everywhere=True)
    sent = chat.wrote("okapi", channel="ops")
    chat.state.channels[sent.channel_id].members = {chat.user_id("threadhand"), chat.user_id("bob")}
    assert "okapi" in await run_read_channel(chat, channel="dm", link=chat.link(sent))
    assert "Not everyone" in await run_read_channel(chat, link=chat.link(sent))
    assert "You can't read" in await run_read_channel(chat, user="carol", channel="dm", link=chat.link(sent))


async def test_a_shared_channel_gets_only_itself(chat):
    own = chat.wrote("ours")
    chat.state.channels[own.channel_id].is_ext_shared = True
    assert "ours" in await run_read_channel(chat, link=chat.link(own))
    assert "Not everyone" in await run_read_channel(chat, link=chat.link(chat.wrote("okapi", channel="ops")))


async def test_the_released_scopes_read_this_channel_and_name_what_others_need(chat):
    chat.api.scopes -= LINK_SCOPES.keys()
    chat.state.user("alice")["tz"] = "America/Lima"
    reply = chat.wrote("second", thread=chat.wrote("first"))
    assert "America/Lima" in await run_read_channel(chat)
    assert "first" in await run_read_channel(chat, link=chat.link(reply).partition("?")[0])
    assert "channels:read" in await run_read_channel(chat, link=chat.link(chat.wrote("okapi", channel="ops")))


async def test_a_name_is_found_on_a_later_page_and_needs_the_same_scopes(chat):
    for name in ("one", "two", "three", "ops"):
        chat.wrote(f"okapi in {name}", channel=name)
    chat.api.page_size = 2
    assert "okapi in ops" in await run_read_channel(chat, channel="dm", link="#ops")
    chat.api.scopes -= LINK_SCOPES.keys()
    assert "channels:read" in await run_read_channel(chat, link="#ops")


async def test_a_throttled_app_gives_the_latest_and_says_what_is_missing(chat):
    for number in range(20):
        last = chat.wrote(f"item-{number}.", hours_ago=1)
    chat.wrote("a reply", thread=last)
    chat.api.page_size = 15
    chat.fail("conversations.history", "rate_limit", skip=1)
    assert "Read 21 messages" in await run_read_channel(chat)

    chat.api.retry_after = 60
    chat.fail("conversations.history", "rate_limit", skip=1, times=2)
    text = await run_read_channel(chat)
    assert all(words in text for words in ("Read 16 messages", "a reply", "messages before", "how fast"))


async def test_a_canvas_is_read(chat, model):
    canvas = chat.state.add_file("Plan", b"<h1>Plan</h1><p>Ship the okapi</p>", chat.url)
    canvas |= {"filetype": "quip", "mimetype": "application/vnd.slack-docs", "size": 7}
    sent, events = chat.write("What does it say?")
    model.script("Ship it.")
    await chat.emit(next(event for event in events if event["type"] == "message") | {"files": [canvas]})
    assert (await chat.answer(sent)).text == "Ship it."
    assert "Ship the okapi" in prompt_text(model.requests[-1])
