"""A team that is backed up and restored goes on as before, and nothing is answered twice."""

import asyncio
import time

import pytest

from bot.cli.backup import backup, restore
from bot.cli.environment import settings_from
from tests.contract.support import WITH_EXAMPLES, ask, bookings, command_in, idle, reply_with
from tests.fakes.model import Call, Say, tool_results
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisCluster
from tests.harness import environment
from tests.search.support import HANDBOOK, VACATION, last_prompt

BOOK = Call("book_appointment", day="Tuesday", time="10:00")
REPORTS = (
    "config show",
    "vars list",
    "access show",
    "budget show",
    "data list",
    "docs list",
    "schedule list",
    "memory show",
    "gaps",
    "usage",
    "history",
    "tools list",
)


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(_cluster):
    for node in _cluster.nodes:
        node.command("FLUSHALL")
    return _cluster


@pytest.fixture
def file(tmp_path):
    return tmp_path / "team.backup"


@pytest.fixture
def diary(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings.jsonl"))
    return tmp_path / "bookings.jsonl"


def store(variables):
    return settings_from(environment(variables))


async def test_from_embedded_to_a_cluster_and_on_to_standalone(
    chat, start, model, backends, redis, cluster, file, tmp_path, monkeypatch
):
    monkeypatch.setattr("bot.store.redis.embedded.shutil.which", lambda _: None)  # so it is Valkey
    embedded = {"REDIS_URL": "", "THREADHAND_DATA_DIR": str(tmp_path / "data")}
    clustered = {"REDIS_URL": cluster.url}

    async def reports():
        return {name: (await chat.command(name)).text for name in REPORTS}

    async with start(embedded) as core:
        await chat.command("config set", key="instructions", value="Speak like a sailor.")
        await chat.command("vars set", name="team", value="Otters", everywhere=True)
        await chat.command("access block", target="@carol")
        await chat.command("budget set", amount="900000 tokens", period="month")
        await chat.command("data add", name="stock", files={"stock.csv": b"item,count\nbolt,3\n"})
        await chat.command("docs add", files={"handbook.md": HANDBOOK.read_bytes()})
        model.script(Call("remember", fact="The door code is quince."), "Noted.", "Got the file.")
        noted = await ask(chat, "Remember the door code")
        with_file = await chat.say("Here are the sales", files={"sales.csv": b"region,sum\nnorth,71\n"})
        await chat.press(await chat.answer(with_file), "👎", user="bob")
        model.script("I don't know.", Call("schedule", text="Stand-up", cron="0 9 29 2 *"), "Done.", "Hi.")
        await ask(chat, "Which submarine do visiting otters borrow?")
        await ask(chat, "Remind us on leap days")
        muted = await chat.say("Hello", channel="random")
        await chat.answer(muted)
        await command_in(chat, muted, "/mute")
        said_in_muted = len(chat.replies(muted))
        await eventually(
            lambda: (
                b'threadhand_turn_seconds_count{platform="%s"} 5.0' % chat.name.encode()
                in core.services.metrics.render()
            )
        )
        before = await reports()
        await backup(store(embedded), file)
    assert ("submarine" in before["gaps"], "Stand-up" in before["schedule list"]) == (True, True)

    await restore(store(clustered), file, resume=False)
    assert sum(node.command("DBSIZE") > 0 for node in cluster.nodes) > 1
    await backup(store(clustered), tmp_path / "second.backup")
    await restore(store(backends), tmp_path / "second.backup", resume=False)
    async with start():
        assert await reports() == before

    async with start(clustered):
        assert await reports() == before
        assert "delivery" in (await chat.press(noted, "Steps")).text
        assert "bolt" in (await chat.command("run", tool="stock", input="select item from stock")).text
        assert "quince" in (await chat.command("run", tool="recall", input="door code")).text
        await chat.say("Just chatting", mention=False, thread=muted, channel="random")
        await chat.say("Let me in", user="carol")
        model.script(
            "Employees get 28 days.", Call("attachment", name="sales.csv", sql="select * from sales"), "71."
        )
        assert "handbook.md › Vacation" in (await ask(chat, VACATION)).footer
        assert ("sailor" in last_prompt(model), "quince" in last_prompt(model)) == (True, True)
        await ask(chat, "And the north?", thread=with_file, mention=False)
        assert "71" in tool_results(model.requests[-1])[0]
        assert len(chat.replies(muted)) == said_in_muted
        assert "Undone" in (await chat.command("undo")).text
        await chat.command("memory clear")
        assert "quince" not in (await chat.command("run", tool="recall", input="door code")).text


async def test_what_the_old_bot_went_on_to_finish_is_not_done_again(
    chat, start, model, backends, redis, file, diary, capsys
):
    gate = asyncio.Event()
    async with start(**WITH_EXAMPLES):
        await chat.command("budget set", amount="900000 tokens", period="day")
        model.script(BOOK, Say("The first answer.", gate=gate), "The second.", "Booked.")
        parked = await chat.say("Book me in")
        request = await reply_with(chat, parked, button="Approve")
        run = await chat.command("run", tool="book_appointment", input='{"day": "Monday", "time": "09:00"}')
        running = await chat.say("One")
        await reply_with(chat, running, text="The")
        await chat.say("Two", thread=running)
        assert redis.command("KEYS", "*:holds")
        await backup(store(backends), file)
        approvals = [f"/approve {waiting.buttons['Approve'].split()[-1]}" for waiting in (request, run)]
        gate.set()
        await chat.answer(running, 2)
        for waiting in (request, run):
            await chat.press(waiting, "Approve", user="ada")
        await idle(redis)
    redis.command("FLUSHALL")
    await restore(store(backends), file, resume=False)
    assert "the unanswered messages of 2 threads" in capsys.readouterr().out
    assert redis.command("KEYS", "*:h[eo]ld*") == []

    async with start(**WITH_EXAMPLES):
        for approval in approvals:
            await chat.say(approval, user="ada", thread=parked)
        await eventually(lambda: sum("Too late" in m.text for m in chat.told("ada")) == 2)
        model.script("The third.")
        await ask(chat, "Three", thread=running)
    assert [reply.text for reply in chat.replies(running)] == [
        "The first answer.",
        "The second.",
        "The third.",
    ]
    assert len(bookings(diary)) == 2


@pytest.mark.parametrize("resume", [False, True])
async def test_due_schedules_and_approvals_go_on_only_with_resume(
    chat, start, model, backends, redis, file, diary, capsys, resume
):
    async with start(**WITH_EXAMPLES):
        model.script(Call("schedule", text="Bread", after="PT1H"), "Done.")
        once = await chat.say("Remind me")
        await chat.answer(once)
        model.script(Call("schedule", text="Stand-up", cron="0 9 29 2 *"), "Done.", BOOK)
        await ask(chat, "Remind us on leap days")
        request = await reply_with(chat, await chat.say("Book me in"), button="Approve")
    for schedule in redis.command("KEYS", "*:schedule:*"):  # as if time had passed
        redis.command("HSET", schedule, "due", int(time.time()) * 1000)
    await backup(store(backends), file)
    redis.command("FLUSHALL")
    await restore(store(backends), file, resume=resume)
    said = capsys.readouterr().out
    assert ("1 one-time schedule" in said, "1 recurring schedule" in said) == (not resume, not resume)
    assert ("will not be answered or run" in said and "--resume" in said) == (not resume)

    async with start(**WITH_EXAMPLES):
        if resume:
            await reply_with(chat, once, text="⏰ Bread")
            await eventually(lambda: chat.posts(once))
            model.script("Booked.")
        await chat.press(request, "Approve", user="ada")
        await idle(redis)
        listed = (await chat.command("schedule list")).text
    assert ("Bread" in listed, "02-29 09:00" in listed) == (False, True)
    assert (len(chat.replies(once)) - 1, len(chat.posts(once)), len(bookings(diary))) == (resume,) * 3
