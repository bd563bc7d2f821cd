import asyncio
from contextlib import AsyncExitStack

import pytest

from bot.cli.environment import settings_from
from bot.cli.wiring import open_store
from bot.common.errors import Refused
from bot.messages import Attachment, Conversation, Incoming, Person
from bot.store import keys
from bot.store.memory import MemoryWrite
from tests.fakes.redis_servers import RedisCluster
from tests.harness import environment

MEGABYTE = 1024 * 1024
ALICE, BOB = Person(id="alice"), Person(id="bob")


def channel(number, workspace="main"):
    return Conversation(platform="slack", workspace=workspace, channel=f"C{number}")


class Replica:
    """Quotas of 2 MB for a person and 3 MB for a workspace. Each file counts as 1 MB."""

    @classmethod
    async def open(cls, url, stack):
        self = cls()
        self.settings = settings_from(
            environment({"REDIS_URL": url}, person_files_mb=2, workspace_files_mb=3)
        )
        self.store = await open_store(self.settings, stack)
        return self

    async def add(self, where, owner=ALICE, *, retention=600, began_ms=None, meanwhile=None):
        """Returns the refusal, if any."""
        began_ms = began_ms or await self.store.memory.now_ms(where)
        write = MemoryWrite(
            Incoming(id=owner.id, conversation=where, author=owner, text=""), began_ms, retention
        )
        key = write.add_attachment(0, Attachment(name="a.txt", kind="text"), b"content")
        expires_ms = began_ms + round(retention * 1000)
        try:
            async with self.store.files.reserve(
                self.settings, where, key, MEGABYTE, owner=owner, expires_ms=expires_ms
            ):
                if meanwhile:
                    await meanwhile()
                await self.store.memory.keep(where, write)
        except Refused as refusal:
            return str(refusal)


@pytest.fixture
async def replica(redis):
    async with AsyncExitStack() as stack:
        yield await Replica.open(redis.url, stack)


async def test_quotas_hold_across_channels_replicas_and_nodes_and_erasing_frees_them(tmp_path):
    with RedisCluster(tmp_path) as cluster:
        async with AsyncExitStack() as stack:
            one, other = [await Replica.open(cluster.url, stack) for _ in range(2)]
            refusals = await asyncio.gather(*((one, other)[n % 2].add(channel(n)) for n in range(12)))
            assert refusals.count(None) == 2
            assert all("2 MB for one person" in refusal for refusal in filter(None, refusals))
            assert await one.add(channel(20), BOB) is None
            assert "workspace's files would pass its quota of 3 MB" in await other.add(channel(21), BOB)
            assert await one.add(channel(20, "elsewhere")) is None

            await one.store.memory.erase(channel(refusals.index(None)), ALICE)
            assert await other.add(channel(21), BOB) is None


async def test_expired_files_free_their_room(replica, redis):
    long_ago = await replica.store.memory.now_ms(channel(0)) - 601_000
    assert await replica.add(channel(0)) is None
    for number in range(1, 5):
        assert await replica.add(channel(number), began_ms=long_ago) is None
    assert all(0 < redis.command("TTL", key) <= 600 for key in redis.command("KEYS", "*:quota:*"))


async def test_the_count_follows_a_longer_retention_and_goes_with_the_last_file(replica, redis):
    await replica.add(channel(0))
    await replica.store.memory.retain(channel(0), 9000)
    await replica.store.files.recount(channel(0))
    assert redis.command("TTL", f"{keys.workspace(channel(0))}quota:used") > 8000
    await replica.store.memory.erase(channel(0), None)
    await replica.store.files.recount(channel(0))
    assert not redis.command("KEYS", "*:quota:*")


async def test_a_file_stored_again_after_a_crash_counts_once(replica):
    began_ms = await replica.store.memory.now_ms(channel(0))
    assert [await replica.add(channel(0), began_ms=began_ms) for _ in range(4)] == [None] * 4
    assert await replica.add(channel(1)) is None


async def test_a_file_on_its_way_keeps_its_room_and_one_that_fails_gives_it_back(replica):
    async def fill_and_fail():
        assert await replica.add(channel(1)) is None
        assert "for one person" in await replica.add(channel(2))
        raise Refused("Redis is full")

    assert await replica.add(channel(0), meanwhile=fill_and_fail) == "Redis is full"
    assert await replica.add(channel(2)) is None
