"""The adapter under simcord, an emulator by other people, as a second opinion on our own stand-in."""

from types import SimpleNamespace

import discord
import pytest
import simcord

from adapters.discord.adapter import DiscordAdapter
from adapters.discord.setup import PERMISSIONS
from bot.messages import File, Person, Source
from bot.platform import Button, CommandReply, Page
from tests.adapters.discord.support import settings_for


@pytest.fixture
def simulation(fake, core, monkeypatch):
    """simcord takes the place of the network. The addresses are our stand-in's, which should hear nothing."""
    monkeypatch.setattr("adapters.discord.intake.HEAD_START_SECONDS", 0)  # its ids run on a clock of its own
    adapter = DiscordAdapter(settings_for(fake), core)

    async def populate(env):
        guild = env.create_guild()
        managers = guild.create_role("managers", permissions=discord.Permissions(manage_guild=True))
        await adapter.open()
        return SimpleNamespace(
            channel=guild.create_text_channel("general"),
            alice=guild.add_member(env.create_user("alice")),
            ada=guild.add_member(env.create_user("ada"), roles=[managers]),
            mention=adapter.client.user.mention,
        )

    yield simcord.run(adapter.client), populate
    assert not fake.http.calls


async def test_a_question_is_answered_in_a_thread(simulation, core):
    run, populate = simulation
    async with run as env:
        world = await populate(env)
        await world.alice.send(world.channel, f"{world.mention} What is 2+2?", attachments=[("a.csv", b"1")])
        (question,), surface = core.received, core.surface
        assert (question.text, question.files[0].name) == ("What is 2+2?", "a.csv")

        id = await surface.post(question.address, Page("Working"), "page-0")
        footer = surface.style.footer("calculator", [Source(title="Sums", url="https://example.org")])
        await surface.edit(question.address, id, Page("4", footer, (Button("Steps", "steps 1"),)), "page-0")
        await surface.upload(question.address, File("sums.csv", b"2,2,4"), "file", None)
        assert await surface.find(question.address, "page-0", env.now().timestamp(), ()) == id
        (thread,) = world.channel.threads
        answer, upload = thread.history()[-2:]
        assert (thread.name, answer.content) == ("What is 2+2?", f"4\n{footer}")
        assert upload.attachments[0].filename == "sums.csv"

        await world.ada.send(thread, "Looks right")
        await world.alice.send(thread, "And doubled?")
        follow_up = core.received[-1]
        assert follow_up.conversation == question.conversation
        assert (await surface.read_thread(follow_up))[-1].text == "Looks right"
        id = await surface.post(follow_up.address, Page("8"), "next")
        assert await surface.find(follow_up.address, "next", env.now().timestamp(), ()) == id

        pressed = await world.alice.click(answer, label="Steps")
        assert (pressed.response.ephemeral, core.calls[0].text) == (True, "steps 1")


async def test_commands_suggestions_and_dms(simulation, core):
    run, populate = simulation
    async with run as env:
        world = await populate(env)
        result = await world.ada.slash(world.channel, "threadhand tools enable", name="date", workspace=True)
        assert (result.response.content, result.response.ephemeral) == ("Done as asked.", True)
        (call,) = core.calls
        assert (call.arguments, call.platform_admin) == ({"name": "date", "workspace": True}, True)
        assert await core.surface.is_admin(call.conversation, call.author)
        assert not await core.surface.is_admin(call.conversation, Person(id=str(world.alice.id)))

        core.suggestions = ["date", "wikipedia"]
        choices = await world.ada.autocomplete(world.channel, "threadhand tools enable", "name", "wi")
        assert [choice["value"] for choice in choices] == ["wikipedia"]

        await world.alice.send_dm("/status")
        (typed,) = core.received
        assert (typed.conversation.direct, typed.conversation.follows) == (
            True,
            call.conversation.workspace,
        )
        await core.surface.tell(typed, CommandReply("All well"))
        assert world.alice.user.dm_channel.last_message.content == "All well"


def test_the_permissions_asked_for_are_the_ones_that_discord_py_knows_by_those_names():
    assert {name for name, granted in discord.Permissions(sum(PERMISSIONS.values())) if granted} == {
        *("read_messages", "send_messages", "embed_links", "attach_files", "read_message_history"),
        *("create_public_threads", "send_messages_in_threads"),
    }
