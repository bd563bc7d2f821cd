"""Discord's own side of reading history: overwrites, private threads and archived ones."""

import pytest

from tests.contract.support import run_read_channel
from tests.fakes.discord import FakeDiscord
from tests.harness import running_bot


@pytest.fixture
async def chat(specs, backends):
    async with FakeDiscord(specs) as discord, running_bot(discord, backends):
        yield discord


@pytest.mark.parametrize("permission", ["view", "read_history"])
@pytest.mark.parametrize("whom", ["role", "person"])
async def test_one_overwrite_keeps_a_channel_from_an_answer_that_they_could_see(chat, whom, permission):
    link = chat.link(chat.wrote("okapi", channel="ops"))
    id = chat.group("interns", "carol")[0] if whom == "role" else chat.user_id("carol")
    chat.overwrite("ops", id, deny=permission)
    assert "Not everyone" in await run_read_channel(chat, link=link)
    assert "You can't read" in await run_read_channel(chat, user="carol", channel="dm", link=link)
    assert "okapi" in await run_read_channel(chat, channel="dm", link=link)
    chat.overwrite("general", id, deny="view")
    assert "okapi" in await run_read_channel(chat, link=link)


async def test_a_private_thread_is_read_only_in_itself_or_in_a_members_dm(chat):
    thread = chat.private_thread()
    link = chat.link(chat.wrote("okapi", user="alice", thread=thread))
    assert "okapi" not in await run_read_channel(chat)
    assert "Not everyone" in await run_read_channel(chat, link=link)
    assert "You can't read" in await run_read_channel(chat, user="bob", channel="dm", link=link)
    assert "okapi" in await run_read_channel(chat, channel="dm", link=link)
    assert "okapi" in (await chat.command("run", user="alice", thread=thread, tool="read_channel")).text


async def test_a_name_that_two_channels_have_is_refused(chat):
    for name in ("ops", "twin"):
        sent = chat.wrote("okapi", channel=name)
    assert "okapi" in await run_read_channel(chat, channel="dm", link="#ops")
    chat.world.channels[sent.channel_id].name = "ops"
    assert "Several channels" in await run_read_channel(chat, link="#ops")


async def test_an_archived_thread_is_read(chat):
    parent = chat.wrote("A question", hours_ago=90)
    chat.wrote("okapi", hours_ago=3, thread=parent)
    chat.archive(parent)
    text = await run_read_channel(chat)
    assert text.index("A question") < text.index("okapi")


async def test_a_missing_permission_is_not_taken_for_an_empty_channel(chat):
    chat.wrote("okapi")
    chat.overwrite("general", chat.user_id("threadhand"), deny="read_history")
    assert "Read Message History" in await run_read_channel(chat)
