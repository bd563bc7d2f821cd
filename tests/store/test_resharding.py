"""A slot that is held half migrated, with some of its keys on each node."""

import asyncio

import pytest

from bot.common.errors import StoreUnavailable
from bot.config import Settings
from bot.messages import Conversation, Incoming, Person
from bot.store import keys
from bot.store.redis.client import open_database
from bot.store.redis.embedded import bundled_server
from bot.store.store import Store
from tests.fakes import redis_servers

WHERE = Conversation(platform="slack", workspace="W", channel="C")


@pytest.fixture(params=[redis_servers.server_binary, bundled_server], ids=["installed", "bundled"])
def cluster(request, tmp_path, monkeypatch):
    monkeypatch.setattr(redis_servers, "server_binary", request.param)
    with redis_servers.RedisCluster(tmp_path, empty=1) as cluster:
        yield cluster


def accept(store, number):
    incoming = Incoming(id=str(number), conversation=WHERE, author=Person(id="U"), text="?")
    return store.inbox.accept(incoming, addressed=True, channel_limit=100)


def writes(cluster):
    return [node.command("INFO", "persistence").split(b"last_save:")[1].split()[0] for node in cluster.nodes]


async def test_scripts_write_nothing_while_their_slot_moves_and_then_carry_on(cluster):
    partition = keys.partition(WHERE)
    slot = cluster.slot(partition)
    home = cluster.owner(slot)
    async with open_database(Settings(redis_url=cluster.url)) as db:
        store, patient = Store(db), Store(db, patient=True)
        assert await accept(store, 1) == "accepted"
        # First to a node that the client has never heard of, and then back to one that it knows.
        for number, target in ((2, cluster.nodes[-1]), (3, home)):
            source = cluster.owner(slot)
            with cluster.moving(slot, target):
                assert all(node.command("CLUSTER", "COUNTKEYSINSLOT", slot) for node in (source, target))
                before = writes(cluster)
                waiting = asyncio.create_task(accept(patient, number))
                with pytest.raises(StoreUnavailable, match="moving a slot"):
                    await accept(store, 1)
                with pytest.raises(StoreUnavailable, match="moving a slot"):
                    await store.inbox.claim(partition, 30, 10, {})
                assert writes(cluster) == before
                assert not waiting.done()
                assert await store.throttle("another slot", 100, 10) == 0
            assert await waiting == "accepted"
            assert await accept(store, 1) == "duplicate"

        answered = []
        while claims := (await store.inbox.claim(partition, 30, 10, {}))[0]:
            answered.append(claims[0].incoming.id)
            await store.inbox.finish(claims[0])
        assert answered == ["1", "2", "3"]
