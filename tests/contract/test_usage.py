"""The workspace's usage by channel."""

import re

import pytest

from tests.contract.support import make_private
from tests.fakes.model import Say
from tests.fakes.slack import FakeSlack
from tests.terminal import terminal


async def test_a_private_channel_or_dm_is_counted_but_not_named(chat, bot, model):
    sent = {}
    for channel, tokens in (("general", 100), ("random", 200), ("board", 400), ("dm", 800)):
        model.script(Say("An answer.", usage=(tokens, 0)))
        sent[channel] = await chat.say("A question", channel=channel)
        await chat.answer(sent[channel])
    await make_private(chat, sent["board"])

    text = (await chat.command("usage", everywhere=True)).text
    for label, tokens in (
        ("#general", 100),
        ("#random", 200),
        ("others", 400),
        ("DMs", 800),
    ):
        assert re.search(rf"{label}\W+1\W+{tokens}\b", text), text
    assert not [word for word in ("board", sent["board"].channel_id, sent["dm"].channel_id) if word in text]
    board = f"| <#{sent['board'].channel_id}> |" if chat.name == "slack" else "#board"
    assert board in (await chat.command("usage", channel="board", everywhere=True)).text
    assert "Channel" not in (await chat.command("usage")).text


@pytest.mark.parametrize("chat", [FakeSlack], indirect=True)
@pytest.mark.parametrize("why", ["no scope", "made private unnoticed"])
async def test_slack_is_left_to_name_a_channel_that_the_bot_cannot_or_may_not(chat, bot, model, why):
    model.script("An answer.")
    await chat.answer(sent := await chat.say("A question", channel="board"))
    if why == "no scope":
        chat.api.scopes.remove("channels:read")
    else:
        chat.state.channels[sent.channel_id].kind = "group"
    text = (await chat.command("usage", everywhere=True)).text
    assert f"| <#{sent.channel_id}> |" in text
    assert "board" not in text


async def test_the_terminal_names_all_its_channels(backends, model):
    model.script(Say("An answer.", usage=(100, 0)))
    async with terminal(backends, channel="R&D lab") as say:
        await say("A question")
    async with terminal(backends) as say:
        assert re.search(r"D lab \| 1 \| 100 ", (await say("/usage --workspace")).answer)
