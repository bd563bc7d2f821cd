"""An idle replica leaves Redis alone, and still learns of what the others leave."""

import asyncio
from collections import Counter

import pytest

from bot.messages import Conversation, Incoming, Person
from bot.store import keys
from tests.fakes.model import Say
from tests.fakes.redis_servers import RedisCluster, RedisSentinel, RedisServer
from tests.harness import running_core
from tests.reliability.stage import answer_to, until


async def next_poll(redis):
    polls = redis.calls()["hmget"]
    return await until(lambda: (calls := redis.calls())["hmget"] > polls and calls)


async def test_an_idle_bot_runs_no_script_though_an_approval_waits(stage):
    core = await stage.start_here()
    await stage.shows(await stage.ask("order"), lambda message: "Approve" in message.buttons)
    await asyncio.sleep(1.5)  # for the look that follows a turn

    before = await next_poll(stage.redis)
    assert await core.services.store.takes_writes()
    sent = await next_poll(stage.redis) - before

    assert sent <= Counter(hmget=1, set=1, getex=1, exists=1)


async def test_a_look_says_when_the_next_is_needed(backends):
    where = Conversation(platform="slack", workspace="W", channel="C")
    question = Incoming(id="1", conversation=where, author=Person(id="U"), text="?", account="a")
    async with running_core(backends) as core:
        inbox = core.services.store.inbox

        async def look(account="a"):
            return await inbox.claim(keys.partition(where), 30, 10, {}, account=account)

        assert (await look()).wait is None
        await inbox.accept(question, addressed=True, channel_limit=10)
        [held] = (await look()).claims
        assert (await look()).wait == 1
        await inbox.ask(held, "approval", 600)
        await inbox.release(held, parked=True)
        assert 500 < (await look()).wait <= 600
        assert (await look("another")).wait is None


@pytest.mark.parametrize("kind", [RedisServer, RedisSentinel, RedisCluster])
async def test_an_idle_replica_takes_over_a_turn_that_it_never_heard(stage, kind, tmp_path):
    stage.platforms = [stage.slack]
    with kind(tmp_path / "redis") as stage.redis:
        async with stage.stack:
            doomed = await stage.start()
            await stage.start_here(replicas=2)
            others = stage.slack.delivery.connections[1:]
            del stage.slack.delivery.connections[1:]
            stage.reply = lambda subject: Say(answer_to(subject), gate=asyncio.Event())
            threads = await stage.ask()
            await stage.shows(threads, lambda message: message.text)
            stage.slack.delivery.connections += others

            stage.reply = answer_to
            await doomed.end()

            await stage.expect(threads, "a")
