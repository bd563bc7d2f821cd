"""Bots with different tokens on one Redis."""

import asyncio

import pytest

from bot.messages import Conversation, Incoming, Person
from bot.store import keys
from tests.contract.support import idle, reply_with
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Say
from tests.fakes.platform import eventually
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot, running_core

THREAD = Conversation(platform="discord", workspace="1", channel="2", thread="3")


@pytest.fixture
async def workspaces():
    async with FakeSlack() as first, FakeSlack() as second:
        second.state.teams["main"] = "TSECOND"
        yield first, second


@pytest.fixture
async def inbox(backends):
    async with running_core(backends) as core:
        yield core.services.store.inbox


def message(sent, platform, text="Still there?"):
    where = Conversation(
        platform=platform, workspace=sent.workspace_id, channel=sent.channel_id, thread=sent.thread_id
    )
    return Incoming(id=sent.id, conversation=where, author=Person(id="UALICE"), text=text)


async def say(inbox, id, account, *, addressed=True):
    incoming = Incoming(id=id, conversation=THREAD, author=Person(id="4"), text="?", account=account)
    return await inbox.accept(incoming, addressed=addressed, channel_limit=10)


async def take_all(inbox, account):
    taken = []
    while claims := (await inbox.claim(keys.partition(THREAD), 30, 10, {}, account=account)).claims:
        taken.append(claims[0].incoming.id)
        await inbox.finish(claims[0])
    return taken


async def test_a_turn_that_is_handed_over_waits_for_its_own_workspace(workspaces, backends, model):
    first, second = workspaces
    model.script(Say("Never finished.", gate=asyncio.Event()))
    async with running_bot(second, backends) as other:
        async with running_bot(first, backends, drain_seconds=0):
            sent = await first.say("A slow one")
            await reply_with(first, sent, button="Stop")
            await eventually(lambda: model.requests)
        model.respond = lambda _: "Done."
        assert await other.pool.backlog("slack") == (0, 0)
        assert (await second.answer(await second.say("A quick one"))).text == "Done."
        async with running_bot(first, backends):
            assert (await first.answer(sent)).text == "Done."
    assert len(first.replies(sent)) == 1


async def test_messages_with_no_account_go_to_the_workspace_they_came_from(
    workspaces, backends, model, inbox, redis
):
    model.respond = lambda _: "Yes."
    waiting = {slack: slack.write("Still there?")[0] for slack in workspaces}
    for sent in waiting.values():
        await inbox.accept(message(sent, "slack"), addressed=True, channel_limit=10)
    for slack, sent in waiting.items():
        async with running_bot(slack, backends):
            assert (await slack.answer(sent)).text == "Yes."
    await idle(redis)


async def test_a_discord_application_adopts_only_what_it_can_see(backends, model, inbox, redis):
    model.respond = lambda _: "Yes."
    await say(inbox, "5", "")
    async with FakeDiscord() as discord:
        sent = await discord.say("Still there?")
        ours = message(sent, "discord").model_copy(update={"author": Person(id=discord.user_id("alice"))})
        await inbox.accept(ours, addressed=True, channel_limit=10)
        async with running_bot(discord, backends):
            assert (await discord.answer(sent)).text == "Yes."
    assert await take_all(inbox, "") == ["5"]


async def test_two_bots_in_one_thread_each_take_their_own(inbox):
    await say(inbox, "10", "a")
    await say(inbox, "11", "b")
    follow_up = [await say(inbox, "12", account, addressed=False) for account in "ab"]
    to_both = [await say(inbox, "13", account) for account in "abab"]

    assert follow_up == ["ignored", "accepted"]
    assert to_both == ["accepted", "accepted", "duplicate", "duplicate"]
    assert await take_all(inbox, "a") == ["10", "13"]
    assert await take_all(inbox, "b") == ["11", "12", "13"]


async def test_a_new_message_waits_behind_those_with_no_account(inbox):
    await say(inbox, "10", "")
    assert await say(inbox, "10", "a") == "duplicate"
    await say(inbox, "11", "a")
    assert await take_all(inbox, "a") == ["10", "11"]
