"""Messages that answer nobody, and files that look alike."""

import time

import pytest

from adapters.discord.render import KEY_MARK
from bot.messages import Address, Conversation, File
from bot.platform import CommandReply, Page, SurfaceError


@pytest.fixture(params=["channel", "thread", "unopened thread", "private thread", "dm"])
async def place(request, fake):
    """An address with nothing to reply to, and the id of the channel where its messages belong."""
    fake.rest.nonce_seconds = 0
    said = await fake.say("Between people", mention=False)
    where = {"workspace": said.workspace_id, "channel": said.channel_id}
    if request.param == "dm":
        where = {"workspace": "dm", "channel": fake.world.dm(fake.user_id("alice")).id, "direct": True}
    elif request.param == "private thread":
        where |= {"thread": fake.private_thread().thread_id, "private": True}
    elif request.param != "channel":
        where["thread"] = said.id
    if request.param == "thread":
        await fake.say("Indeed", mention=False, thread=said)
    to = Address(conversation=Conversation(platform="discord", **where), title="Stand-up")
    return to, where.get("thread", where["channel"])


def shown(fake, channel_id):
    return [fake.world.seen[id] for id in fake.world.channels[channel_id].messages if id in fake.world.seen]


async def test_a_page_is_found_by_its_key_among_others_that_read_the_same(fake, place, surface, stranger):
    (to, home), since = place, time.time()
    await surface.post(to, Page("Stand-up!"), "monday")
    assert await stranger.find(to, "tuesday", since, ()) is None

    fake.fail("post", "drop_response")
    with pytest.raises(SurfaceError):
        await surface.post(to, Page("Stand-up!"), "tuesday")
    await stranger.post(to, Page("Stand-up!"), "wednesday")
    lost = await stranger.find(to, "tuesday", since, ())
    await stranger.edit(to, lost, Page("Cancelled"), "tuesday")

    assert [KEY_MARK.sub("", page.text) for page in shown(fake, home)] == [
        "Stand-up!",
        "Cancelled",
        "Stand-up!",
    ]
    assert await surface.find(to, "tuesday", since, ()) == lost
    assert await surface.find(to, "tuesday", since, {lost}) is None


async def test_a_retried_upload_knows_its_own_file_from_one_just_like_it(fake, place, surface, stranger):
    (to, home), since = place, time.time()
    await surface.upload(to, File("chart.png", b"\x89one"), "first", None)
    for _ in range(2):
        await stranger.upload(to, File("chart.png", b"\x89two"), "second", since)
    assert [message.files["chart.png"] for message in shown(fake, home)] == [b"\x89one", b"\x89two"]


async def test_an_answer_and_a_page_that_answers_nobody_are_not_taken_for_each_other(fake, ask, surface):
    (_, question), since = await ask(), time.time()
    nobody = Address(conversation=question.conversation)
    reminder = await surface.post(nobody, Page("Stand-up!"), "reminder")
    assert await surface.find(question.address, "answer", since, ()) is None
    answer = await surface.post(question.address, Page("Hello"), "answer")
    await surface.tell(question, CommandReply("An aside", private=False))
    assert await surface.find(question.address, "answer", since, ()) == answer
    assert await surface.find(nobody, "reminder", since, ()) == reminder


async def test_a_full_page_has_room_for_its_mark(fake, ask, surface):
    to = Address(conversation=(await ask(channel="dm"))[1].conversation)
    id = await surface.post(to, Page("x" * surface.style.limit), "key")
    assert await surface.find(to, "key", time.time(), ()) == id


async def test_a_private_thread_that_is_gone_spills_nothing_into_its_channel(fake, ask, surface):
    thread = fake.private_thread()
    to = Address(conversation=(await ask(thread=thread))[1].conversation)
    del fake.world.channels[thread.thread_id]
    fake.deny("create_threads")
    with pytest.raises(SurfaceError, match="closed"):
        await surface.post(to, Page("The codename is Heron"), "key")
    assert shown(fake, thread.channel_id) == []
