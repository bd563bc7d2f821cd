"""The twelve jobs that users must be able to do, on every adapter: a scripted model, and the real tools."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from adapters.terminal.screen import PlainScreen
from tests.contract.support import WITH_EXAMPLES, bookings, reply_with
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Call, Calls, prompt_text, tool_results
from tests.fakes.platform import eventually
from tests.fakes.slack import FakeSlack
from tests.harness import environment, running_bot, threadhand
from tests.terminal import terminal

RIDDLE = "I am half my dad's age   and he turns 60 next year. How old am I?"


class OnPlatform:
    def __init__(self, chat):
        self.chat = chat

    async def ask(self, text, approve=False):
        """Everything that the person sees of the answer."""
        self.sent = await self.chat.say(text)
        if approve:
            await self.chat.press(await reply_with(self.chat, self.sent, button="Approve"), "Approve")
        self.answer = await self.chat.answer(self.sent)
        return f"{self.answer.text}\n{self.answer.footer}"

    async def command(self, name, /, **arguments):
        return (await self.chat.command(name, **arguments)).text

    async def trace(self):
        steps = await self.chat.press(self.answer, "Steps")
        reply = await self.chat.press(steps, "Full trace as JSON")
        files = await eventually(lambda: [m.files for m in (reply, *self.chat.replies(self.sent)) if m.files])
        return json.loads(*files[0].values())


class InTerminal:
    def __init__(self, say, capsys, variables, folder):
        self.say, self.capsys = say, capsys
        self.where = {"variables": variables, "folder": folder}

    async def ask(self, text, approve=False):
        if approve:  # a process of its own, since the yes is read from standard input
            finished = await threadhand("ask", text, typed="y\n", **self.where)
            assert finished.status == 0, finished.err
            return finished.out
        outcome = await self.say(text)
        assert outcome.status == "answered", outcome.answer
        return self.capsys.readouterr().out

    async def command(self, name, /, **arguments):
        return await self.ask(" ".join([f"/{name}", *arguments.values()]))

    async def trace(self):
        return json.loads(await self.ask("/steps json"))


@pytest.fixture
def settings():
    return {}


@pytest.fixture(params=["slack", "discord", "terminal"])
async def user(request, backends, specs, settings, tmp_path, monkeypatch, capsys):
    diary = {"CLINIC_BOOKINGS_FILE": str(tmp_path / "bookings.jsonl")}
    monkeypatch.setenv(*diary, *diary.values())
    if request.param == "terminal":
        async with terminal(backends, screen=PlainScreen, **settings) as say:
            yield InTerminal(say, capsys, environment(backends, diary, **settings), tmp_path)
        return
    platform = FakeSlack if request.param == "slack" else FakeDiscord
    async with platform(specs) as chat, running_bot(chat, backends, **settings):
        yield OnPlatform(chat)


with_examples = pytest.mark.parametrize("settings", [WITH_EXAMPLES], ids=["examples"])


def repeat_results(body):
    """A model that answers with exactly what the tools gave it."""
    return tool_results(body)[-1].removeprefix("<data>").removesuffix("</data>")


@pytest.fixture(autouse=True)
def _echo(model):
    model.respond = repeat_results


async def test_a_percentage(user, model):
    model.script(Call("calculator", expression="25% of 300"))
    assert (await user.ask("What is 25% of 300?")).startswith("75\n")


async def test_todays_date_in_the_channels_zone(user, model):
    def today():
        return datetime.now(ZoneInfo("Pacific/Kiritimati")).date().isoformat()

    await user.command("config set", key="timezone", value="Pacific/Kiritimati")
    model.script(Call("date"))
    before, answer = today(), await user.ask("What's the date today?")
    assert before in answer or today() in answer


async def test_a_fact_from_wikipedia_with_its_link(user, model):
    model.script(Call("wikipedia", query="Tom M. Mitchell"), "He wrote *Machine Learning*.")
    answer = await user.ask("Which book did Tom M. Mitchell, the computer scientist, write?")
    assert all(words in tool_results(model.requests[-1])[0] for words in ("Machine Learning", "football"))
    assert "wikipedia.org/wiki/Tom_M._Mitchell" in answer


async def test_podcast_episodes_then_one_show(user, model):
    model.script(Call("podcasts", query="money-saving tips", kind="episodes"))
    assert "Ten Money-Saving Tips for the Weekly Shop" in await user.ask(
        "Find episodes with money-saving tips"
    )
    model.script(Call("podcasts", query="learning French", kind="shows", count=1))
    assert "French" in await user.ask("Podcasts for learning French, just one")
    [source] = (await user.trace())["sources"]
    assert source["url"].startswith("https://podcasts.apple.com/")


async def test_a_riddle_as_a_program(user, model):
    model.script(Call("python", code="def solution():\n    dad = 60 - 1\n    return dad / 2"))
    assert "29.5" in await user.ask(RIDDLE)


async def test_sorting_names(user, model):
    names = "Harrison Chase, Lang Chain, Dolly Too, Elle Elem, Geoff Fusion, Trance Former, Jen Ayai"
    code = f"' '.join(n.split()[1] for n in sorted({names!r}.split(', '), key=lambda n: n.split()[::-1]))"
    model.script(Call("python", code=code))
    assert "Ayai Chain Chase Elem Former Fusion Too" in await user.ask(
        f"Sort by last name, then first: {names}"
    )


async def test_a_search_then_a_power_with_both_steps_readable_afterwards(user, model):
    model.script(Call("web_search", query="Marlo Quillfeather age"), Call("calculator", expression="28^0.23"))
    assert "2.152020218222688" in await user.ask("How old is Marlo Quillfeather, and that to the power 0.23?")
    search, power = (await user.trace())["steps"]
    assert (search["tool"], "28" in search["output"]) == ("web_search", True)
    assert (power["input"], power["ok"]) == ({"expression": "28^0.23"}, True)


async def test_tomorrows_weather_with_its_source(user, model):
    await user.command("tools enable", name="weather")
    model.script(Call("weather", place="London"))
    answer = await user.ask("What will the weather be in London tomorrow?")
    assert "rain" in next(line for line in answer.splitlines() if line.startswith("Tomorrow"))
    assert "open-meteo.com" in answer


@with_examples
async def test_working_hours_as_the_table_itself(user, model):
    model.script(Call("working_hours", query="doctors"))
    answer = await user.ask("When do the doctors work?")
    assert all(cell in answer for cell in ("Wednesday", "13:00"))
    assert len(model.requests) == 1


@with_examples
async def test_a_booking_asks_and_books_once(user, model, tmp_path):
    model.script(Call("book_appointment", day="Tuesday", time="10"))
    assert "Booked for Tuesday at 10:00" in await user.ask("Book me in on Tuesday at 10", approve=True)
    assert len(bookings(tmp_path / "bookings.jsonl")) == 1


@with_examples
async def test_an_agent_prices_the_furniture(user, model):
    prices = {"emerald sofa": 1000, "burgundy rug": 80, "coffee table": 75, "lamp": 30}
    prices |= {"bookshelf": 100, "chair": 50, "mahogany desk": 200, "clock": 25}
    model.script(
        Call("appraiser", input=", ".join(prices)),
        Calls(*(Call("furniture", query=item) for item in prices)),
        "The prices are as looked up.",
        Call("calculator", expression=" + ".join(map(str, prices.values()))),
    )
    assert (await user.ask("What is this furniture worth?")).startswith("1560")
    appraiser, _ = (await user.trace())["steps"]
    for step, price in zip(appraiser["steps"], prices.values(), strict=True):
        assert str(price) in step["output"]


@with_examples
async def test_a_chain_suggests_a_gift(user, model):
    await user.command("vars set", name="budget", value="100 GBP")
    model.script(
        Call("gift", input=RIDDLE), Call("calculator", expression="(60 - 1) / 2"), "29.5", "A good kettle."
    )
    assert (await user.ask(f"A gift for me, please. {RIDDLE}")).startswith("A good kettle.")
    assert " ".join(RIDDLE.split()) in prompt_text(model.requests[1])
    assert all(value in prompt_text(model.requests[3]) for value in ("29.5", "100 GBP"))
    assert len(model.requests) == 4
