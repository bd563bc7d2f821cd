"""Sends and saves whose fate the worker cannot know."""

import asyncio
import time
from dataclasses import replace

import pytest

from bot.messages import Conversation, Incoming, Person
from bot.platform import SurfaceError
from bot.store import keys
from bot.store.inbox import Inbox, LeaseLost
from bot.store.redis.runner import Runner
from bot.worker.lease import Lease
from tests.fakes.model import Say
from tests.harness import running_core
from tests.reliability.stage import answer_to, until

QUESTION = Incoming(
    id="1",
    conversation=Conversation(platform="slack", workspace="W", channel="C"),
    author=Person(id="U"),
    text="?",
)
PARTITION = keys.partition(QUESTION.conversation)


@pytest.mark.parametrize("action", ["post", "edit"])
async def test_a_send_whose_response_is_dropped_shows_once(stage, action):
    await stage.start_here()
    gate = asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    for platform in stage.platforms:
        platform.fail(action, "drop_response", times=2)
    threads = await stage.ask()
    await stage.shows(threads, lambda message: message.text)
    gate.set()

    await stage.expect(threads, "a")


async def test_a_post_that_arrives_after_it_was_looked_for_is_removed(stage, platform, monkeypatch):
    core, gate = await stage.start_here(), asyncio.Event()
    surface, delayed = core.surfaces[platform.name], []
    post = surface.post

    async def delay_the_first(*arguments):
        if delayed:
            return await post(*arguments)
        delayed.extend(arguments)
        raise SurfaceError("retry", "timed out")

    monkeypatch.setattr(surface, "post", delay_the_first)
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    threads = await stage.ask()
    await stage.shows(threads, lambda message: message.text)
    await post(*delayed)
    assert len(platform.replies(threads[platform])) == 2
    gate.set()

    await stage.expect(threads, "a")


async def test_a_draft_that_can_no_longer_be_edited_is_removed(stage):
    stage.platforms = [stage.slack]
    await stage.start_here()
    gate = asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    threads = await stage.ask()
    await stage.shows(threads, lambda message: message.text)
    stage.slack.fail("edit", "edit_window_closed")
    gate.set()

    await stage.expect(threads, "a")


@pytest.fixture
async def store(backends):
    async with running_core(backends) as core:
        await core.services.store.inbox.accept(QUESTION, addressed=True, channel_limit=10)
        yield core.services.store


async def claim(inbox, lease=30):
    while not (claims := (await inbox.claim(PARTITION, lease, 10, {}))[0]):
        await asyncio.sleep(0.01)
    return claims[0]


async def test_a_save_that_arrives_late_does_not_undo_a_later_one(store):
    sent = []

    async def record(*script):
        sent.append(script)
        return await run(*script)

    run = Runner(store.database, patient=False)
    inbox = Inbox(record)
    held = await claim(inbox)
    await inbox.save_state(held, "before the side effect")
    late = sent[-1]
    await inbox.save_state(held, "side effect begun")
    await run(*late)
    await inbox.release(held, parked=False)

    successor = await claim(store.inbox)
    assert successor.saved["state"] == "side effect begun"
    await store.inbox.save_state(successor, "counted afresh")
    await store.inbox.release(successor, parked=False)
    assert (await claim(inbox)).saved["state"] == "counted afresh"


async def test_a_send_ends_with_its_lease(store):
    lease = Lease(store.inbox, await claim(store.inbox, 0.5), 0.5)
    with pytest.raises(SurfaceError, match="lease ran out"):
        async with lease.sending():
            await asyncio.Event().wait()


async def test_a_send_goes_on_when_its_lease_is_renewed(store):
    held = await claim(store.inbox)
    lease = Lease(store.inbox, replace(held, asked_at=time.monotonic()), 0.5)
    async with lease.sending():
        lease.renewed(time.monotonic() + 60)
        first_end = time.monotonic() + 0.5
        assert await until(lambda: time.monotonic() > first_end + 0.05)


async def test_nothing_is_sent_once_another_worker_has_the_turn(store):
    lease = Lease(store.inbox, await claim(store.inbox, 0.05), 0.05)
    await claim(store.inbox)
    with pytest.raises(LeaseLost):
        async with lease.sending():
            pytest.fail("sent without the lease")


async def test_a_try_lost_by_a_living_worker_is_not_held_against_the_message_for_ever(store):
    attempts, held = [], await claim(store.inbox, 0.001)
    for _ in range(25):
        lost, held = held, await claim(store.inbox, 0.001)
        attempts.append(held.attempts)
        await store.inbox.refund_attempt(lost)

    assert attempts == [2] * 21 + [3, 4, 5, 6]
