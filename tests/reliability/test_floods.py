"""One person's flood neither keeps others out of the inbox nor keeps them waiting."""

import asyncio
import itertools

import pytest

from bot.messages import Conversation, Incoming, Person
from bot.store import keys
from tests.fakes.model import Say
from tests.harness import running_core
from tests.reliability.stage import answer_to, until

CHANNEL = Conversation(platform="slack", workspace="W", channel="C")


class Queue:
    def __init__(self, inbox):
        self.inbox = inbox
        self._ids = itertools.count(1000)

    async def say(self, author, thread="t", limit=2500):
        where = CHANNEL.model_copy(update={"thread": thread})
        incoming = Incoming(
            id=str(next(self._ids)), conversation=where, author=Person(id=author), text="?", account="a"
        )
        return await self.inbox.accept(incoming, addressed=True, channel_limit=limit)

    async def claim(self, lease=30):
        return (await self.inbox.claim(keys.partition(CHANNEL), lease, 1, {}, account="a")).claims

    async def answer_all(self):
        answered = []
        while claims := await self.claim():
            answered.append(claims[0].incoming)
            await self.inbox.finish(claims[0])
        return answered


@pytest.fixture
async def queue(backends):
    async with running_core(backends) as core:
        yield Queue(core.services.store.inbox)


async def test_others_pass_a_flood_in_their_thread(queue, redis):
    for flooder, taken in (("mallory", 100), ("trudy", 50)):
        assert [await queue.say(flooder) for _ in range(110)].count("accepted") == taken
    assert [await queue.say(name) for name in ("bob", "carol", "bob")] == ["accepted"] * 3

    answered = await queue.answer_all()

    assert [asked.author.id for asked in answered[:4]] == ["mallory", "bob", "carol", "bob"]
    own = [asked.id for asked in answered if asked.author.id == "mallory"]
    assert (len(answered), own) == (153, sorted(own))
    assert not [
        key for name in ("senders:*", "waiting", "turn:*") for key in redis.command("KEYS", f"*:{name}")
    ]


async def test_a_lively_thread_keeps_its_order(queue):
    authors = ["alice"] * 4 + ["bob", "alice", "carol"]
    for author in authors:
        await queue.say(author)
    assert [asked.author.id for asked in await queue.answer_all()] == authors


async def test_others_pass_a_flood_across_a_channels_threads(queue):
    assert [await queue.say("mallory", f"t{n}", limit=30) for n in range(40)].count("accepted") == 30
    assert [await queue.say("bob", f"b{n}", limit=30) for n in range(2)] == ["accepted"] * 2
    authors = [asked.author.id for asked in await queue.answer_all()]
    assert authors[:4].count("bob") == 2


async def test_a_turn_that_was_begun_does_not_wait_behind_a_flood(queue):
    await queue.say("bob")
    [begun] = await queue.claim()
    for n in range(10):
        await queue.say("mallory", f"t{n}")
    await queue.inbox.release(begun, parked=False)
    assert (await queue.answer_all())[0].author.id == "bob"


async def test_a_message_that_passed_the_others_stays_when_they_are_withdrawn(queue):
    for author in ["mallory"] * 10 + ["bob"]:
        await queue.say(author)
    await queue.inbox.finish((await queue.claim())[0])
    [turn] = await queue.inbox.open_turns(CHANNEL)
    assert await queue.inbox.withdraw(turn, Person(id="mallory")) == 9
    assert [asked.author.id for asked in await queue.answer_all()] == ["bob"]


@pytest.mark.parametrize(
    ("limits", "notice"),
    [
        ({"inbox_limit": 2}, "too many messages"),
        ({"questions_per_minute": 2}, "reached the limit"),
        ({"inbox_limit": 4, "questions_per_minute": 2}, "too many messages"),
    ],
)
async def test_a_flooder_gets_one_notice_and_others_an_answer(stage, platform, limits, notice):
    core = await stage.start_here(**limits)
    gate = asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    thread = await stage.ask(name="flood0")
    await stage.shows(thread, lambda message: message.text)
    for n in range(1, 8):
        await stage.ask(name=f"flood{n}", after=thread)
    await stage.ask(name="other", after=thread, user="bob")
    await until(lambda: stage.waiting() == limits.get("inbox_limit", 8) + 1)

    gate.set()
    await stage.settled()
    await core.services.background.finish(10)

    texts = [reply.text for reply in platform.replies(thread[platform])]
    answers = [answer_to(f"{platform.name}/{name}") for name in ("flood0", "flood1", "other")]
    assert [notice in text for text in texts if text not in answers] == [True]
    assert set(answers) <= set(texts)
