import asyncio
import time

import pytest

from adapters.slack import api, people
from adapters.slack.files import may_see_token
from bot.common.errors import Refused
from bot.messages import Address, File, FileRef, Person
from bot.platform import Button, Page, SurfaceError
from tests.fakes.platform import eventually

STATUS = "agents.sessions.setStatus"


async def test_a_page_is_posted_edited_and_deleted(slack, surface, ask):
    thread, incoming = await ask()
    stop = (Button("Stop", "stop", "danger"),)
    message_id = await surface.post(incoming.address, Page("", "Working…", stop), "key")
    [message] = slack.replies(thread)
    assert (message.text, message.footer, message.buttons) == ("", "Working…", {"Stop": "stop"})
    await surface.edit(incoming.address, message_id, Page("语" * (surface.style.limit // 3)), "key")
    assert (message.text[:2], message.footer, message.buttons) == ("语语", "", {})
    await surface.delete(incoming.address, message_id)
    await surface.delete(incoming.address, message_id)
    assert slack.replies(thread) == []
    with pytest.raises(SurfaceError) as error:
        await surface.edit(incoming.address, message_id, Page("again"), "key")
    assert error.value.fault == "gone"


@pytest.mark.parametrize(
    ("trouble", "fault", "retry_after"),
    [
        ("rate_limit", "retry", 0.3),
        ("server_error", "retry", None),
        ("internal_error", "retry", None),
        ("drop_response", "retry", None),
        ("too_long", "too_long", None),
        ("closed", "closed", None),
        ("restricted_action_thread_locked", "closed", None),
    ],
)
async def test_a_failed_post_is_sorted_and_never_repeated(slack, surface, ask, trouble, fault, retry_after):
    _, incoming = await ask()
    slack.fail("post", trouble)
    with pytest.raises(SurfaceError) as error:
        await surface.post(incoming.address, Page("hi"), "key")
    assert (error.value.fault, error.value.retry_after) == (fault, retry_after)
    assert slack.api.calls["chat.postMessage"] == 1


async def test_a_refused_markdown_block_goes_as_sections(slack, surface, ask):
    thread, incoming = await ask()
    slack.fail("post", "invalid_blocks")
    await surface.post(incoming.address, Page("**Total** " + "word " * 1500), "key")
    [message] = slack.replies(thread)
    assert message.text.split() == ["*Total*", *["word"] * 1500]


async def test_a_post_is_found_by_its_key_even_after_edits_and_in_a_busy_thread(slack, surface, ask):
    thread, incoming = await ask()
    await surface.post(incoming.address, Page("another page"), "other")
    for _ in range(250):
        slack.write("chatter", thread=thread, mention=False)
    assert await surface.find(incoming.address, "key", time.time(), ()) is None
    message_id = await surface.post(incoming.address, Page("draft"), "key")
    await surface.edit(incoming.address, message_id, Page("final"), "key")
    assert await surface.find(incoming.address, "key", time.time(), ()) == message_id
    assert await surface.find(incoming.address, "key", time.time(), [message_id]) is None


async def test_an_upload_that_may_have_arrived_is_looked_for_first(slack, surface, ask):
    thread, incoming = await ask()
    began, file = time.time(), File("rows.csv", "a,é\n".encode())
    slack.fail("files.completeUploadExternal", "server_error")
    slack.fail("files.completeUploadExternal", "drop_response")
    for since in (None, began):
        with pytest.raises(SurfaceError):
            await surface.upload(incoming.address, file, "key", since)
    await surface.upload(incoming.address, file, "key", began)
    assert [message.files for message in slack.replies(thread)] == [{"rows.csv": "a,é\n".encode()}]


@pytest.fixture(params=["channel", "dm", "thread", "question"])
async def address(request, ask):
    """Each kind of place that a message can go. Only the last answers a message."""
    _, incoming = await ask(channel="dm" if request.param == "dm" else "general")
    if request.param == "question":
        return incoming.address
    thread = incoming.conversation.thread if request.param == "thread" else ""
    return Address(conversation=incoming.conversation.model_copy(update={"thread": thread}))


def sent_to(slack, address):
    """The bot's messages, all of which must stand where the address says."""
    sent = [posted for posted in slack.state.messages.values() if posted.seen]
    assert all(posted.data.get("thread_ts", "") == address.conversation.thread for posted in sent)
    return [posted.seen for posted in sent]


async def test_a_post_whose_response_was_lost_is_found_and_edited_anywhere(slack, surface, address):
    began = time.time() + 60  # by a clock that runs ahead of Slack's
    await surface.show_working(address, True)
    await surface.post(address, Page("another page"), "other")
    assert await surface.find(address, "key", began, ()) is None
    slack.fail("post", "drop_response")
    with pytest.raises(SurfaceError):
        await surface.post(address, Page("draft"), "key")
    for _ in range(250):
        slack.write("chatter", channel="dm" if address.conversation.direct else "general", mention=False)
    message_id = await surface.find(address, "key", began, ())
    await surface.edit(address, message_id, Page("final"), "key")
    assert [message.text for message in sent_to(slack, address)] == ["another page", "final"]
    assert await surface.find(address, "key", began, [message_id]) is None


@pytest.mark.parametrize("trouble", ["server_error", "drop_response"])
async def test_files_of_the_same_name_and_size_each_arrive_once(slack, surface, address, trouble):
    contents = [b"\x89PNG\x00", b"\x89PNG\x01", b"\x89PNG\x02"]
    for number, content in enumerate(contents):
        began, file = time.time(), File("chart.png", content, "image/png")
        slack.fail("files.completeUploadExternal", trouble)
        with pytest.raises(SurfaceError):
            await surface.upload(address, file, f"file{number}", None)
        await surface.upload(address, file, f"file{number}", began)
    assert [message.files["chart.png"] for message in sent_to(slack, address)] == contents


async def test_a_thread_is_read_with_speakers_and_alerts_and_without_the_bot(slack, surface, ask):
    alert = {
        "attachments": [{"title": "Disk", "fields": [{"title": "Host", "value": "db-3"}], "fallback": "x"}],
        "blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "usage &gt; 97%"}}],
    }
    thread, _ = slack.write("", user="otherbot", mention=False, **alert)
    _, earlier = await ask("@carol is on call", user="bob", thread=thread, files={"log.txt": b"x"})
    await surface.post(earlier.address, Page("my own answer"), "key")
    _, incoming = await ask("which host?", thread=thread)
    slack.write("too late", thread=thread)
    remarks = await surface.read_thread(incoming)
    assert [(remark.author.name, remark.text) for remark in remarks] == [
        ("otherbot", "usage > 97%\nDisk\nHost: db-3"),
        ("bob", "@threadhand @carol is on call"),
    ]
    assert [file.name for file in remarks[1].files] == ["log.txt"]


async def test_a_long_thread_gives_its_root_and_latest_messages(slack, surface, ask):
    thread, _ = slack.write("root", mention=False)
    for number in range(450):
        slack.write(str(number), thread=thread, mention=False)
    _, incoming = await ask(thread=thread)
    remarks = await surface.read_thread(incoming)
    assert [remark.text for remark in remarks] == ["root", *map(str, range(351, 450))]
    assert slack.api.calls["users.info"] == 1


async def test_a_new_thread_is_not_read_and_a_forbidden_one_is_empty(slack, surface, ask):
    thread, first = await ask()
    assert await surface.read_thread(first) == []
    assert slack.api.calls["conversations.replies"] == 0
    slack.api.scopes.remove("channels:history")
    assert await surface.read_thread((await ask(thread=thread))[1]) == []


async def test_names_are_looked_up_once_and_done_without(slack, surface, ask):
    _, incoming = await ask("ask @bob")
    named, *_ = await asyncio.gather(*(surface.resolve_names(incoming) for _ in range(20)))
    assert (named.author.name, named.text) == ("alice", "ask @bob")
    assert slack.api.calls["users.info"] == 2
    slack.fail("users.info", "server_error")
    assert (await surface.resolve_names((await ask(user="carol"))[1])).author == Person(id="UCAROL")


async def test_only_this_workspaces_admins_and_owners_are_admins(slack, surface, ask, monkeypatch):
    where = (await ask())[1].conversation
    slack.state.user("owner")["is_owner"] = True
    slack.state.user("visitor").update(is_admin=True, team_id="TELSEWHERE", enterprise_user={})

    async def is_admin(name):
        return await surface.is_admin(where, Person(id=slack.user_id(name)))

    assert [await is_admin(name) for name in ("ada", "owner", "alice", "visitor")] == [
        True,
        True,
        False,
        False,
    ]
    slack.state.user("ada")["is_admin"] = False
    monkeypatch.setattr(people, "_ADMIN_SECONDS", 0)
    assert not await is_admin("ada")


async def test_a_busy_sign_that_could_not_be_cleared_is_cleared_later(slack, surface, ask):
    thread, incoming = await ask()
    await surface.show_working(incoming.address, True)
    assert slack.state.statuses[thread.id] == "processing"
    slack.fail(STATUS, "rate_limit")
    await surface.show_working(incoming.address, False)
    await eventually(lambda: slack.state.statuses[thread.id] == "active")


async def test_a_refused_busy_sign_is_given_up(slack, surface, ask):
    _, incoming = await ask()
    slack.fail(STATUS, "feature_disabled")
    for working in (True, False, True):
        await surface.show_working(incoming.address, working)
    assert slack.api.calls[STATUS] == 1


async def test_files_download_also_as_html_and_as_stubs(surface, ask):
    files = {"sales.csv": b"a,b\n1,2\n", "page.html": b"<!DOCTYPE html><p>ours</p>"}
    _, incoming = await ask(files=files)
    assert {file.name: await surface.download(incoming, file, 100) for file in incoming.files} == files
    stub = FileRef(id=incoming.files[0].id, name="stub")
    assert await surface.download(incoming, stub, 100) == files["sales.csv"]


@pytest.mark.parametrize("name", ["sales.csv", "page.html"])
async def test_a_login_page_is_not_taken_for_the_file(slack, surface, ask, name):
    _, incoming = await ask(files={name: b"a,b\n"})
    slack.api.scopes.remove("files:read")
    with pytest.raises(Refused, match="files:read"):
        await surface.download(incoming, incoming.files[0], 1000)


async def test_a_big_file_is_refused_whatever_size_it_claims(slack, surface, ask):
    _, incoming = await ask(files={"big.txt": b"x" * 2000})
    [file] = incoming.files
    for claim in (file, file.model_copy(update={"size": 1})):
        with pytest.raises(Refused, match="over the limit"):
            await surface.download(incoming, claim, 1000)
    assert slack.api.calls["download"] == 1


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://files.slack.com/files-pri/T1-F1/a.csv", True),
        ("https://files-origin.slack.com/files-pri/T1-F1/a.csv", True),
        ("https://proxy.example/files/1", True),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com:8443/a", False),
        ("https://files.slack.com.example.org/a", False),
        ("https://files.slack.com@example.org/a", False),
        ("https://someone@files.slack.com/a", False),
        ("https://[broken/a", False),
        ("", False),
    ],
)
def test_the_token_goes_only_to_slack(url, allowed):
    assert may_see_token(url, "https://proxy.example/api/") is allowed


async def test_a_reply_over_the_size_limit_is_given_up(slack, surface, ask, monkeypatch):
    root, _ = slack.write("long " * 1000, mention=False)
    _, incoming = await ask(thread=root)
    monkeypatch.setattr(api, "REPLY_BYTES", 2000)
    with pytest.raises(SurfaceError, match="a reply of over"):
        await surface.read_thread(incoming)
    assert await surface.post(incoming.address, Page("Still here"), "key")
