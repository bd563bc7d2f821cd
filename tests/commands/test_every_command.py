"""Every command of the table works natively, as a mention in a thread, and in the terminal."""

import pytest

from adapters.terminal.session import local_file
from bot.commands.dispatch import CORE_COMMANDS
from tests.fakes.discord import FakeDiscord
from tests.fakes.platform import eventually
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot
from tests.terminal import terminal
from tools.defined.commands import definition_commands

STOCK = {"stock.csv": b"item,count\nbolt,3\n"}
# In order: a command, its arguments, and what its reply must say.
TOUR = [
    ("steps", {}, "No tools ran"),
    ("help", {"topic": "undo"}, "Take back"),
    ("status", {}, "fake-model"),
    ("run", {"tool": "calculator", "input": "6 * 7"}, "42"),
    ("stop", {}, "Nothing is running"),
    ("tools disable", {"name": "date"}, "now off"),
    ("tools enable", {"name": "date"}, "now on"),
    ("tools ask", {"name": "date"}, "with approval"),
    ("tools list", {}, "`date` (ask)"),
    ("tools set", {"name": "wikipedia", "option": "language", "value": "de"}, "now `de`"),
    ("tools why", {"name": "wikipedia"}, "`language` is `de`"),
    ("tools reset", {"name": "date"}, "is reset"),
    ("config set", {"key": "steps", "value": "4"}, "now `4`"),
    ("config show", {}, "`steps`: `4`"),
    ("config reset", {"key": "steps"}, "now `15`"),
    ("vars set", {"name": "team", "value": "R&D"}, "now `R&D`"),
    ("vars list", {}, "`{team}` is `R&D`"),
    ("vars remove", {"name": "team"}, "is removed"),
    ("data add", {"name": "stock"}, "bolt"),
    ("agents add", {"name": "clerk", "definition": 'description="Counts" instructions="Count."'}, "is added"),
    (
        "chains add",
        {"name": "shout", "definition": 'description="Loud" steps=[{transform="upper"}]'},
        "is added",
    ),
    *(
        step
        for kind, name in (("data", "stock"), ("agents", "clerk"), ("chains", "shout"))
        for step in (
            (f"{kind} list", {}, f"`{name}`"),
            (f"{kind} show", {"name": name}, f"[{kind}.{name}]"),
            (f"{kind} remove", {"name": name}, "is removed"),
        )
    ),
    ("access block", {"target": "@bob"}, "bob is blocked"),
    ("access unblock", {"target": "@bob"}, "no longer blocked"),
    ("access allow", {"who": "@bob"}, "bob is allowed"),
    ("access show", {}, "admins, bob"),
    ("access remove", {"who": "@bob"}, "off the allow list"),
    ("access close", {}, "no longer answer"),
    ("access open", {}, "I answer in"),
    ("docs add", {"name": "shelves"}, "is added"),
    ("docs list", {}, "`shelves`"),
    ("docs show", {"name": "shelves"}, "All of it was read"),
    ("docs remove", {"name": "shelves"}, "is removed"),
    ("budget set", {"amount": "9000 tokens", "period": "day"}, "9,000 tokens a day"),
    ("budget show", {}, "Used so far"),
    ("budget remove", {"period": "day"}, "is removed"),
    ("usage", {}, "calculator"),
    ("gaps", {}, "no gaps"),
    ("pause", {}, "paused"),
    ("resume", {}, "answering again"),
    ("history", {}, "resumed the bot"),
    ("undo", {}, "resumed the bot"),
    ("memory show", {}, "1 exchange"),
    ("memory forget", {"what": "Hello"}, "I erased this"),
    ("schedule list", {}, "chedules"),
    ("forget me", {}, "I erased"),
    ("memory clear", {}, "is erased"),
]


def as_typed(name, arguments):
    return " ".join([f"/{name}", *arguments.values()])


def test_the_tour_leaves_no_command_out():
    commands = (*CORE_COMMANDS, *definition_commands({}))
    toured = [*(name for name, _, _ in TOUR), "mute", "unmute"]  # those need a thread: see test_quiet.py
    toured += ["schedule cancel", "schedule run"]  # and these an id: see test_schedules.py
    assert sorted(toured) == sorted(c.name for c in commands if not c.hidden)


@pytest.mark.parametrize("native", [True, False], ids=["native", "mention"])
@pytest.mark.parametrize("platform", [FakeSlack, FakeDiscord])
async def test_on_a_platform(platform, native, backends, model, specs):
    model.script("Hello.")
    async with platform(specs) as chat, running_bot(chat, backends):
        thread = await chat.say("Hello", user="ada")
        await chat.answer(thread)

        def heard():
            return [*chat.told("ada"), *chat.replies(thread)]

        for name, arguments, expected in TOUR:
            files = STOCK if name in ("data add", "docs add") else None
            if native:
                text = (await chat.command(name, files=files, **arguments)).text
            else:
                before = {message.id for message in heard()}
                await chat.say(as_typed(name, arguments), user="ada", thread=thread, files=files)
                new = await eventually(lambda before=before: [m for m in heard() if m.id not in before])
                text = new[0].text
            assert expected in text, name


async def test_in_the_terminal(backends, model, tmp_path):
    model.script("Hello.")
    (tmp_path / "stock.csv").write_bytes(STOCK["stock.csv"])
    async with terminal(backends) as say:
        await say("Hello")
        for name, arguments, expected in TOUR:
            files = [local_file(str(tmp_path / "stock.csv"))] if name in ("data add", "docs add") else []
            outcome = await say(as_typed(name, arguments), files)
            assert (outcome.status, expected in outcome.answer) == ("answered", True), outcome.answer


async def test_discord_completes_names_options_and_values(backends, specs):
    async with FakeDiscord(specs) as chat, running_bot(chat, backends):
        await chat.command("vars set", name="team", value="Platform")
        await chat.command("data add", name="stock", files=STOCK)
        for name, focused, typed, expected in [
            ("tools enable", "name", {"name": "WIKI"}, ["wikipedia"]),
            ("tools set", "option", {"name": "wikipedia", "option": "l"}, ["language", "results"]),
            ("tools set", "value", {"name": "weather", "option": "units", "value": "imp"}, ["imperial"]),
            ("config set", "value", {"key": "timezone", "value": "new y"}, ["America/New_York"]),
            ("vars remove", "name", {"name": ""}, ["team"]),
            ("data show", "name", {"name": ""}, ["stock"]),
        ]:
            assert await chat.autocomplete(name, focused, **typed) == expected
        assert await chat.autocomplete("vars remove", "name", user="bob", name="") == []
