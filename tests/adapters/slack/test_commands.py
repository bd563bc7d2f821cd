import pytest

from bot.messages import File
from bot.platform import Button, CommandReply, Page
from tests.fakes.platform import eventually

SWITCH = (Button("Off", "tools disable date"),)


@pytest.mark.parametrize("http", [False, True])
async def test_a_slash_command_and_its_button_run_as_whoever_used_them(start, slack, core, http):
    await start(http=http)
    core.reply = CommandReply("<!channel> saved", buttons=SWITCH)
    reply = await slack.command("vars set", name="SITE", value="R&D <b> https://example.com")
    assert (reply.text, reply.private) == ("&lt;!channel> saved", True)
    await slack.press(reply, "Off", user="bob")
    assert [(call.author.id, call.text, call.conversation.thread) for call in core.calls] == [
        ("UADA", "vars set SITE R&D <b> https://example.com", ""),
        ("UBOB", "tools disable date", ""),
    ]


async def test_a_bare_command_asks_for_help(adapter, slack, core):
    await slack.command("")
    assert core.calls[0].text == "help"


async def test_a_repeated_command_runs_once(adapter, slack, core, monkeypatch):
    deliver = slack.delivery.deliver

    async def twice(*arguments):
        await deliver(*arguments)
        await deliver(*arguments)

    monkeypatch.setattr(slack.delivery, "deliver", twice)
    await slack.command("undo")
    assert len(core.calls) == len(slack.told("ada")) == 1


async def test_a_long_reply_comes_in_pages_with_its_file(adapter, slack, core):
    text = "\n".join(f"line {number} " + "x" * 90 for number in range(250))
    core.reply = CommandReply(text, buttons=SWITCH, files=(File("trace.json", b"{}"),))
    slack.fail("files.getUploadURLExternal", "server_error")
    reply = await slack.command("steps")
    assert (reply.text, reply.files) == (text, {"trace.json": b"{}"})
    assert [list(page.buttons) for page in slack.told("ada")] == [[], [], ["Off"]]


@pytest.mark.parametrize("refuse_markdown", [False, True])
async def test_a_command_is_answered_in_a_channel_that_the_bot_is_not_in(
    adapter, slack, core, refuse_markdown
):
    slack.private_replies.refuse_markdown = refuse_markdown
    slack.fail("chat.postEphemeral", "channel_not_found")
    slack.fail("files.completeUploadExternal", "not_in_channel")
    core.reply = CommandReply("Here.", files=(File("a.txt", b"a"),))
    reply = await slack.command("steps")
    assert reply.text.startswith("Here.\n\nI could not attach the file (not_in_channel)")


async def test_a_reply_replaces_a_private_message_but_never_an_answer(slack, core, surface, ask):
    thread, incoming = await ask()
    await surface.post(incoming.address, Page("The answer.", buttons=SWITCH), "key")
    [answer] = slack.replies(thread)
    core.reply = CommandReply("First.", buttons=SWITCH, replaces=True)
    private = await slack.press(answer, "Off")
    core.reply = CommandReply("Second.", replaces=True)
    await slack.press(private, "Off")
    assert answer.text == "The answer."
    assert [message.text for message in slack.told("alice")] == ["Second."]
    assert [call.conversation for call in core.calls] == [incoming.conversation] * 2


async def test_a_typed_command_is_answered_where_the_caller_will_see_it(slack, surface, ask):
    thread, starting = await ask("/help")
    await surface.tell(starting, CommandReply("In the channel."))
    _, inside = await ask("/help", thread=thread)
    await surface.tell(inside, CommandReply("In the thread."))
    assert [slack.state.messages[message.id].thread for message in slack.told("alice")] == ["", thread.id]
    assert slack.replies(thread) == []


async def test_a_typed_commands_file_and_pages_each_come_once_through_trouble(slack, surface, ask):
    thread, incoming = await ask("/steps json")
    text = "\n".join(f"{number} " + "漢" * 60 for number in range(70))
    slack.fail("files.completeUploadExternal", "drop_response")
    slack.fail("chat.postEphemeral", "rate_limit", skip=1)
    await surface.tell(incoming, CommandReply(text, files=(File("trace.json", b"{}"),)))
    assert len(slack.replies(thread)) == 1
    assert "\n".join(page.text for page in slack.told("alice")) == text


@pytest.mark.parametrize("fault", ["drop_response", "file_update_failed"])
async def test_a_slash_commands_file_comes_once_though_slack_shows_it_late(slack, core, ask, fault):
    earlier, _ = await ask()
    core.reply = CommandReply("Attached.", files=(File("trace.json", b"{}"),))
    slack.api.sharing_seconds = 1
    slack.fail("files.completeUploadExternal", fault)
    assert (await slack.command("steps")).text == "Attached."
    assert [post.files for post in slack.posts(earlier)] == [{"trace.json": b"{}"}]


async def test_a_command_says_so_when_the_store_is_down(adapter, slack, core):
    core.store_is_down = True
    assert "did nothing" in (await slack.command("pause")).text
    assert core.calls == []


async def test_a_refused_native_stop_is_explained(slack, core, surface, ask):
    thread, incoming = await ask()
    await surface.post(incoming.address, Page("draft"), "key")
    core.reply = CommandReply("Only the asker can.", ok=False)
    await slack.press_native_stop(thread, user="bob")
    [told] = await eventually(lambda: slack.told("bob"))
    assert told.text == "Only the asker can."
    assert [(call.text, call.conversation) for call in core.calls] == [("stop", incoming.conversation)]
