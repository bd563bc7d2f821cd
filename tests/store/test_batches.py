"""Erasing and a new retention reach every item, a batch at a time."""

import time
from contextlib import AsyncExitStack

import pytest

from bot.cli.environment import settings_from
from bot.cli.wiring import open_store
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.store.memory import MemoryWrite
from tests.harness import environment

WHERE = Conversation(platform="slack", workspace="T1", channel="C1")
DAY = 86_400


@pytest.fixture
async def memory(redis):
    """A minute-by-minute history of 180 exchanges, by two people in turn."""
    async with AsyncExitStack() as stack:
        store = await open_store(settings_from(environment({"REDIS_URL": redis.url})), stack)
        for age in range(180):
            asked = Incoming(id=str(age), conversation=WHERE, author=Person(id=f"U{age % 2}"), text="Hello")
            write = MemoryWrite(asked, round((time.time() - 60 * age - 30) * 1000), DAY)
            write.add_exchange(Outcome(status="answered", answer="Hi"))
            await store.memory.keep(WHERE, write)
        yield store.memory


async def test_a_shorter_retention_reaches_every_item(memory, redis):
    await memory.retain(WHERE, 3600)
    left = redis.command("KEYS", "*:item:*")
    assert len(left) == 60
    assert all(0 < redis.command("TTL", key) <= 3600 for key in left)


async def test_forgetting_one_person_reaches_every_item_of_theirs(memory):
    assert await memory.erase(WHERE, Person(id="U0")) == 90
    total, exchanges = await memory.exchanges(WHERE, 180, DAY)
    assert (total, {exchange.author.id for exchange in exchanges}) == (90, {"U1"})
