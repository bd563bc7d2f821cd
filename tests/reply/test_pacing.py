"""A rush of questions on Slack, whose edits are shared by a whole workspace."""

import asyncio

from tests.fakes.model import Say
from tests.fakes.platform import eventually
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot


async def test_replies_past_the_allowance_of_edits_are_posted_whole(backends, model):
    gate = asyncio.Event()
    model.respond = lambda _: Say("The whole answer.", gate=gate)
    async with FakeSlack() as chat, running_bot(chat, backends, slack_edits_per_minute=5):
        threads = [await chat.say("Hello", channel=f"channel-{number}") for number in range(8)]
        await eventually(lambda: model.open_streams == 8)
        gate.set()
        answers = [await chat.answer(thread) for thread in threads]
    assert [answer.text for answer in answers] == ["The whole answer."] * 8
    assert 1 <= sum(len(answer.versions) - 1 for answer in answers) <= 5
