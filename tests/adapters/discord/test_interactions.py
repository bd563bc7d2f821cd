import pytest

from bot.messages import File
from bot.platform import Button, CommandReply, Page
from tests.adapters.discord.support import COMMANDS, listening


async def test_the_tree_is_registered_only_when_it_differs(fake, core, adapter):
    async with listening(fake, core):
        assert fake.interactions.registrations == 1
    (tree,) = fake.interactions.commands
    assert [option["name"] for option in tree["options"]] == ["status", "tools", "budget", "data"]
    core.commands = COMMANDS[:2]
    async with listening(fake, core):
        assert fake.interactions.registrations == 2


async def test_a_command_arrives_with_its_arguments_and_is_answered_privately(fake, core, adapter):
    reply = await fake.command("tools enable", name="wikipedia", everywhere=True)
    await fake.command("budget set", amount="$5", period="month", user="alice")
    by_admin, by_member = core.calls
    assert (reply.text, reply.private) == ("Done as asked.", True)
    assert (by_admin.name, by_admin.arguments) == ("tools enable", {"name": "wikipedia", "workspace": True})
    assert (by_admin.platform_admin, by_admin.conversation.thread) == (True, "")
    assert (by_member.platform_admin, by_member.arguments["period"]) == (False, "month")


async def test_a_command_knows_its_thread_and_a_dm_makes_no_admin(fake, core, ask):
    sent, incoming = await ask()
    await fake.command("status", thread=sent)
    await fake.command("status", channel="dm")
    in_thread, in_dm = core.calls
    assert in_thread.conversation == incoming.conversation
    assert (in_dm.conversation.direct, in_dm.conversation.follows) == (True, sent.workspace_id)
    assert in_dm.platform_admin is False


async def test_a_channel_in_an_option_reads_as_its_name(fake, core, ask):
    sent, _ = await ask()
    await fake.command("tools enable", name=f"<#{sent.channel_id}>, <#1> or <@2>")
    assert core.calls[0].arguments == {"name": "#general, <#1> or <@2>"}


async def test_a_command_takes_a_file(fake, core, ask, surface):
    await fake.command("data add", name="stock", files={"stock.csv": b"a,b"})
    (call,) = core.calls
    assert call.arguments == {"name": "stock"}
    assert await surface.download((await ask())[1], call.files[0], 100) == b"a,b"


async def test_a_long_reply_ends_with_its_buttons_and_file(fake, core, adapter):
    text = "\n".join(f"Row {number} @everyone" for number in range(300))
    buttons = tuple(Button(f"Tool {number}", "x" * 90) for number in range(25))
    core.reply = CommandReply(text, buttons=buttons, files=(File("trace.json", b"{}"),))
    reply = await fake.command("status")
    assert reply.text.replace("\u200b", "") == text
    assert (len(reply.buttons), reply.files) == (25, {"trace.json": b"{}"})


@pytest.mark.parametrize("redis_is_down", [False, True])
async def test_two_replicas_run_a_command_once(fake, core, adapter, redis_is_down):
    async with listening(fake, core):
        core.down = redis_is_down
        await fake.command("status")
    assert len(core.calls) == len(fake.told("ada")) == 1


async def test_a_command_survives_a_lost_response_to_its_deferral(fake, core, adapter):
    fake.fail("interaction", "drop_response")
    assert (await fake.command("status")).text == "Done as asked."


async def test_autocomplete_offers_only_what_discord_takes(fake, core, adapter):
    core.suggestions = ["calculator", "w" * 101, *(f"w{number}" for number in range(30))]
    assert await fake.autocomplete("tools enable", "name", name="w") == [f"w{n}" for n in range(25)]


@pytest.mark.parametrize("threads_allowed", [True, False])
async def test_a_button_works_after_a_restart_and_names_its_turns_conversation(fake, core, threads_allowed):
    if not threads_allowed:
        fake.deny("create_threads")
    async with listening(fake, core):
        sent = await fake.say("Hello")
        incoming = await core.incoming(sent)
        await core.surface.post(incoming.address, Page("Hi", buttons=(Button("Steps", "steps a:b"),)), "key")
    core.reply = CommandReply("The steps", replaces=True)
    async with listening(fake, core):
        assert (await fake.press(fake.replies(sent)[0], "Steps")).private
    assert (core.calls[0].text, core.calls[0].conversation) == ("steps a:b", incoming.conversation)
    assert fake.replies(sent)[0].text == "Hi"


@pytest.mark.parametrize(("replaces", "seen"), [(True, ["After"]), (False, ["Before", "After"])])
async def test_a_button_on_a_private_reply_may_replace_it(fake, core, adapter, replaces, seen):
    core.reply = CommandReply("Before", buttons=(Button("Switch", "tools disable date"),))
    panel = await fake.command("status")
    core.reply = CommandReply("After", replaces=replaces)
    await fake.press(panel, "Switch", user="ada")
    assert [message.text for message in fake.told("ada")] == seen
