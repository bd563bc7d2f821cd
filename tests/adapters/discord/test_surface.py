import asyncio
import time

import discord
import pytest

from adapters.discord.files import Downloads
from adapters.discord.settings import DiscordSettings
from bot.common.errors import Refused
from bot.messages import File, Person
from bot.platform import Button, CommandReply, Page, SurfaceError
from tests.fakes.discord.world import FORUM, VOICE
from tests.fakes.platform import eventually


async def fault_of(call):
    with pytest.raises(SurfaceError) as raised:
        await call
    return raised.value.fault


def texts(messages):
    return [message.text for message in messages]


async def test_another_replica_carries_on_from_ids_alone(fake, ask, surface, stranger):
    sent, incoming = await ask()
    first = await surface.post(incoming.address, Page("Draft", buttons=(Button("Stop", "stop"),)), "page-0")
    await stranger.edit(incoming.address, first, Page("Final", "-# calculator"), "page-0")
    second = await stranger.post(incoming.address, Page("Surplus"), "page-1")
    await surface.delete(incoming.address, second)
    await stranger.delete(incoming.address, second)
    (reply,) = fake.replies(sent)
    assert (reply.text, reply.footer, reply.buttons) == ("Final", "calculator", {})
    assert fake.payload(reply)["channel_id"] == sent.id
    assert fake.payload(reply)["flags"] == discord.MessageFlags(suppress_embeds=True).value


@pytest.mark.parametrize(
    ("question", "title"),
    [("", "Chat with alice"), ("why\n" * 80, ("why " * 25)[:99] + "…"), ("🦉" * 70, "🦉" * 49 + "…")],
    ids=["bare", "long", "emoji"],
)
async def test_any_question_makes_a_valid_thread_title(fake, ask, surface, question, title):
    sent, incoming = await ask(question)
    await surface.post(incoming.address, Page("Hello"), "key")
    assert fake.thread(sent).name == title


@pytest.mark.parametrize("obstacle", ["create_threads", "send_in_threads", "voice", "long_rate_limit"])
async def test_where_threads_are_refused_the_reply_goes_in_the_channel(
    fake, ask, surface, stranger, obstacle
):
    if obstacle == "voice":
        fake.world.channel(fake.world.guild("main"), "lounge", VOICE)
    elif obstacle == "long_rate_limit":
        fake.fail("thread", obstacle)
    else:
        fake.deny(obstacle)
    sent, incoming = await ask(channel="lounge")
    id = await surface.post(incoming.address, Page("Draft"), "key")
    assert await stranger.find(incoming.address, "key", time.time(), ()) == id
    await stranger.edit(incoming.address, id, Page("Final"), "key")
    (reply,) = fake.replies(sent)
    assert (reply.text, fake.payload(reply)["channel_id"]) == ("Final", sent.channel_id)


async def test_a_forum_post_is_answered_and_its_file_refetched_in_the_post(fake, ask, surface):
    fake.world.channel(fake.world.guild("main"), "help", FORUM)
    sent, incoming = await ask(channel="help", files={"log.txt": b"boom"})
    await surface.post(incoming.address, Page("Answer"), "key")
    await surface.tell(incoming, CommandReply("Aside", private=False))
    fake.expire_links()
    assert await surface.download(incoming, incoming.files[0], 100) == b"boom"
    assert texts(fake.replies(sent)) == ["Answer", "Aside"]


async def test_a_follow_up_is_answered_without_leave_to_read_history(fake, ask, surface):
    first, _ = await ask()
    _, incoming = await ask(thread=first)
    fake.deny("read_history")
    await surface.post(incoming.address, Page("Answer"), "key")
    assert texts(fake.replies(first)) == ["Answer"]


async def test_a_deleted_question_gets_no_reply_in_the_channel(fake, ask, surface):
    sent, incoming = await ask()
    await fake.delete(sent)
    assert await fault_of(surface.post(incoming.address, Page("Answer"), "key")) == "closed"


@pytest.mark.parametrize(
    ("fault", "seen_as"),
    [("server_error", "retry"), ("drop_response", "retry"), ("too_long", "too_long"), ("closed", "closed")],
)
async def test_faults_are_named_for_the_core(fake, ask, surface, fault, seen_as):
    _, incoming = await ask()
    fake.fail("post", fault)
    assert await fault_of(surface.post(incoming.address, Page("Answer"), "key")) == seen_as


async def test_a_deleted_reply_is_gone(fake, ask, surface):
    sent, incoming = await ask()
    id = await surface.post(incoming.address, Page("Draft"), "key")
    await fake.delete(fake.replies(sent)[0])
    assert await fault_of(surface.edit(incoming.address, id, Page("Final"), "key")) == "gone"


async def test_posting_again_after_a_lost_response_leaves_one_message_with_the_newer_text(fake, ask, surface):
    sent, incoming = await ask()
    fake.fail("post", "drop_response")
    await fault_of(surface.post(incoming.address, Page("Draft"), "key"))
    await surface.post(incoming.address, Page("Final"), "key")
    assert texts(fake.replies(sent)) == ["Final"]


@pytest.mark.parametrize("place", ["new thread", "thread", "dm"])
async def test_find_picks_the_lost_page_among_everything_else(fake, ask, surface, stranger, place):
    fake.rest.nonce_seconds = 0
    since = time.time()
    root, incoming = await ask(channel="dm" if place == "dm" else "general")
    if place != "new thread":
        await surface.post(incoming.address, Page("An earlier answer"), "earlier")
        _, incoming = await ask(thread=root)
    assert await stranger.find(incoming.address, "page-0", since, ()) is None

    first = await surface.post(incoming.address, Page("Page one"), "page-0")
    _, later = await ask("/status", thread=root)
    await surface.tell(later, CommandReply("All well", private=False))
    await surface.tell(incoming, CommandReply("An aside", private=False))
    await surface.post(later.address, Page("A refusal"), "refusal")
    await surface.upload(incoming.address, File("a.csv", b"1"), "file", None)
    for _ in range(120):
        await fake.say("noise", user="otherbot", thread=root)
    assert await stranger.find(incoming.address, "page-1", since, {first}) is None

    second = await surface.post(incoming.address, Page("Page two"), "page-1")
    assert await stranger.find(incoming.address, "page-1", since, {first}) == second


async def test_an_upload_is_looked_for_before_it_is_sent_again(fake, ask, surface):
    fake.rest.nonce_seconds = 0
    sent, incoming = await ask()
    file, since = File("rows.csv", "é,2\n".encode()), time.time()
    fake.fail("post", "drop_response")
    await fault_of(surface.upload(incoming.address, file, "file", None))
    await surface.upload(incoming.address, file, "file", since)
    assert [reply.files for reply in fake.replies(sent)] == [{"rows.csv": "é,2\n".encode()}]
    huge = File("huge.csv", b"x" * (11 << 20))
    assert await fault_of(surface.upload(incoming.address, huge, "huge", None)) == "too_long"


async def test_an_archived_thread_is_reopened_and_a_locked_one_is_closed(fake, ask, surface):
    sent, incoming = await ask()
    id = await surface.post(incoming.address, Page("Draft"), "page-0")
    fake.archive(sent)
    await surface.edit(incoming.address, id, Page("Final"), "page-0")
    fake.archive(sent, locked=True)
    assert await fault_of(surface.edit(incoming.address, id, Page("Late"), "page-0")) == "closed"
    assert await fault_of(surface.post(incoming.address, Page("Late"), "page-1")) == "closed"
    assert texts(fake.replies(sent)) == ["Final"]


async def test_a_call_cancelled_during_a_global_rate_limit_blocks_no_other(fake, adapter, ask, surface):
    sent, incoming = await ask()
    fake.fail("post", "global_rate_limit")
    posting = asyncio.create_task(surface.post(incoming.address, Page("Stopped"), "first"))
    await eventually(lambda: not adapter.client.http._global_over.is_set())
    posting.cancel()
    await surface.post(incoming.address, Page("Next"), "second")
    assert texts(fake.replies(sent)) == ["Next"]


async def test_typing_beside_the_first_post_opens_one_thread_and_never_raises(fake, ask, surface):
    sent, incoming = await ask()
    await asyncio.gather(
        surface.show_working(incoming.address, True), surface.post(incoming.address, Page("Hi"), "key")
    )
    fake.fail("typing", "server_error")
    await surface.show_working(incoming.address, True)
    assert (fake.rest.typing, fake.http.calls["thread"]) == ({sent.channel_id: 1}, 1)


@pytest.mark.parametrize("between", [0, 130])
async def test_a_thread_is_read_with_its_starter_and_other_bots_embeds(fake, ask, surface, stranger, between):
    alert = {"type": "rich", "title": "Disk alert", "fields": [{"name": "host", "value": "db-3"}]}
    root = await fake.say("", mention=False, user="otherbot", embeds=[alert])
    for _ in range(between):
        await fake.say("noise", user="otherbot", thread=root)
    _, earlier = await ask("over to @carol", user="bob", thread=root)
    await surface.post(earlier.address, Page("The bot's own"), "key")
    _, incoming = await ask("which host?", thread=root)
    await fake.say("too late", mention=False, thread=root)

    remarks = [(remark.author.name, remark.text) for remark in await stranger.read_thread(incoming)]
    assert remarks[0] == ("otherbot", "Disk alert\nhost: db-3")
    assert remarks[-1] == ("bob", "@threadhand over to @carol")
    assert len(remarks) == (99 if between else 2)


async def test_a_mention_that_replies_to_a_message_brings_that_message_along(fake, ask, surface):
    claim = await fake.say("@carol says it ships on Friday", mention=False, user="bob")
    _, incoming = await ask("@threadhand, is this true?", mention=False, reply_to=claim)
    (remark,) = await surface.read_thread(incoming)
    assert (remark.author.name, remark.text) == ("bob", "@carol says it ships on Friday")
    assert (incoming.text, fake.http.calls["read"]) == ("is this true?", 0)


@pytest.mark.parametrize("channel", ["general", "dm"])
async def test_nothing_is_read_for_a_first_message_or_a_dm(fake, ask, surface, channel):
    assert await surface.read_thread((await ask(channel=channel))[1]) == []
    assert fake.http.calls["read"] == 0


async def test_downloads_outlive_their_links_and_keep_to_the_limit(fake, ask, stranger):
    sent, incoming = await ask(files={"notes.txt": b"x" * 5000})
    (file,) = incoming.files
    fake.expire_links()
    assert await stranger.download(incoming, file, 5000) == b"x" * 5000
    for claimed in (file, file.model_copy(update={"size": 1})):
        with pytest.raises(Refused, match="larger"):
            await stranger.download(incoming, claimed, 4999)
    await fake.delete(sent)
    with pytest.raises(Refused, match="no longer"):
        await stranger.download(incoming, file, 5000)


@pytest.mark.parametrize(
    ("link", "allowed"),
    [
        ("https://cdn.discordapp.com/attachments/1/2/a.csv", True),
        ("https://media.discordapp.net/attachments/1/2/a.png", True),
        ("http://cdn.discordapp.com/a.csv", False),
        ("https://cdn.discordapp.com.example.org/a.csv", False),
        ("https://cdn.discordapp.com@example.org/a.csv", False),
        ("https://discord.com/api/v10/users/@me", False),
        ("https://cdn.discordapp.com:port/", False),
        ("", False),
    ],
)
def test_only_discords_file_hosts_are_allowed(link, allowed):
    assert Downloads(DiscordSettings()).allows(link) is allowed


async def test_managers_and_owners_are_admins_but_not_in_a_dm(fake, ask, stranger):
    async def admins(channel):
        where = (await ask(channel=channel))[1].conversation
        people = ("alice", "ada", "owner", "carol")
        return [name for name in people if await stranger.is_admin(where, Person(id=fake.user_id(name)))]

    fake.leave("carol")
    assert await admins("general") == ["ada", "owner"]
    assert await admins("dm") == []


async def test_a_private_reply_goes_by_dm_once_and_without_buttons(fake, ask, surface):
    sent, incoming = await ask("/tools list")
    file = File("trace.json", b"{}")
    reply = CommandReply("line\n" * 600, buttons=(Button("Off", "tools disable date"),), files=(file,))
    await surface.tell(incoming, reply)
    await surface.tell(incoming, reply)
    first, last = fake.told("alice")
    assert (first.text + last.text).count("line") == 600
    assert (last.buttons, last.files) == ({}, {"trace.json": b"{}"})
    assert f"<#{sent.channel_id}>" in last.footer
    assert (fake.replies(sent), fake.thread(sent)) == ([], None)


async def test_with_dms_closed_a_note_points_to_the_native_command(fake, ask, surface):
    fake.close_dms("alice")
    sent, incoming = await ask("/memory show")
    await surface.tell(incoming, CommandReply("The codename is Heron"))
    (note,) = fake.replies(sent)
    assert "/threadhand" in note.text
    assert "Heron" not in note.text
