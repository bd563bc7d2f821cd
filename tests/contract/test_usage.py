"""The workspace's usage by channel."""

import re

from tests.contract.support import make_private
from tests.fakes.model import Say
from tests.terminal import terminal


async def test_a_private_channel_or_dm_is_counted_but_not_named(chat, bot, model):
    sent = {}
    for channel, tokens in (("general", 100), ("random", 200), ("board", 400), ("dm", 800)):
        model.script(Say("An answer.", usage=(tokens, 0)))
        sent[channel] = await chat.say("A question", channel=channel)
        await chat.answer(sent[channel])
    await make_private(chat, sent["board"])
    name = {key: asked.channel_id if chat.name == "slack" else key for key, asked in sent.items()}

    text = (await chat.command("usage", everywhere=True)).text
    for label, tokens in (
        (name["general"], 100),
        (name["random"], 200),
        ("others", 400),
        ("DMs", 800),
    ):
        assert re.search(rf"{label}\W+1\W+{tokens}\b", text), text
    assert not [
        word for word in (name["board"], sent["board"].channel_id, sent["dm"].channel_id) if word in text
    ]
    assert name["board"] in (await chat.command("usage", channel="board", everywhere=True)).text
    assert "Channel" not in (await chat.command("usage")).text


async def test_the_terminal_names_all_its_channels(backends, model):
    model.script(Say("An answer.", usage=(100, 0)))
    async with terminal(backends, channel="R&D lab") as say:
        await say("A question")
    async with terminal(backends) as say:
        assert re.search(r"D lab \| 1 \| 100 ", (await say("/usage --workspace")).answer)
