"""Searching memory, correcting it and forgetting part of it."""

import re
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import pytest

from bot.cli.environment import settings_from
from bot.cli.wiring import open_store
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.search.cache import IndexCache
from bot.search.memory import MemorySearch
from bot.store import keys
from bot.store.memory import MemoryWrite
from tests.contract.support import ask, everything_in, idle
from tests.fakes.model import Call, prompt_text, tool_results
from tests.fakes.slack import FakeSlack
from tests.harness import environment, running_bot
from tests.terminal import terminal

WHERE = Conversation(platform="slack", workspace="T1", channel="C1")
DAY = 86_400


@pytest.fixture
async def memory(redis):
    async with AsyncExitStack() as stack:
        yield (await open_store(settings_from(environment({"REDIS_URL": redis.url})), stack)).memory


async def keep(memory, text, *, age, by="ann", thread=None):
    where = WHERE.model_copy(update={"thread": thread or str(age)})
    asked = Incoming(id=str(age), conversation=where, author=Person(id=by), text=text)
    write = MemoryWrite(asked, round((time.time() - age) * 1000), DAY)
    write.add_exchange(Outcome(status="answered", answer="Fine.", ref=asked.ref))
    await memory.keep(where, write)
    return asked


def replica(memory):
    search = MemorySearch(memory, IndexCache(), WHERE, DAY)

    async def found(query):
        return [item.question for item in await search.search(query, 5000)]

    return found


async def test_every_replica_follows_additions_edits_erasures_and_expiry(memory):
    replicas = [replica(memory), replica(memory)]

    async def all_find(query, *expected):
        for found in replicas:
            assert sorted(await found(query)) == sorted(expected)

    await all_find("boiler")
    await keep(memory, "Old boiler", age=9000)
    await keep(memory, "Bob's boiler", age=50, by="bob")
    asked = await keep(memory, "New boiler", age=60)
    await all_find("boilers", "Old boiler", "Bob's boiler", "New boiler")
    await memory.revise(asked.model_copy(update={"text": "New kettle"}), DAY)
    await memory.erase(WHERE, Person(id="bob"))
    await all_find("boiler", "Old boiler")
    await memory.retain(WHERE, 3600)
    await all_find("boiler kettle", "New kettle")


async def test_a_replica_that_the_log_has_left_behind_starts_again(memory, redis):
    found = replica(memory)
    await keep(memory, "First boiler", age=30)
    await found("boiler")
    await keep(memory, "Second boiler", age=20)
    await keep(memory, "A kettle", age=10)
    redis.command("XTRIM", f"{keys.room(WHERE)}changes", "MAXLEN", 1)
    assert await found("boiler") == ["Second boiler", "First boiler"]


async def test_what_an_older_replica_adds_is_found(memory, redis):
    found, log = replica(memory), f"{keys.room(WHERE)}changes"
    await found("boiler")
    redis.command("RENAME", log, "aside")
    await keep(memory, "A boiler", age=20)
    redis.command("RENAME", "aside", log)
    assert await found("boiler") == ["A boiler"]


async def test_a_reply_is_found_by_its_question_and_by_its_speaker(memory):
    await keep(memory, "Where shall we hold the offsite?", age=40, thread="a")
    await keep(memory, "Lunch is here", age=30, thread="b")
    await keep(memory, "Lisbon, I think", age=20, thread="a", by="bob")
    found = replica(memory)
    assert await found("offsite") == ["Where shall we hold the offsite?", "Lisbon, I think"]
    assert (await found("Where did Bob want the offsite?"))[0] == "Lisbon, I think"


async def test_a_blocked_person_is_not_recalled(memory):
    await keep(memory, "Bob's boiler", age=50, by="bob")
    await keep(memory, "Ann's boiler", age=40)
    found = await MemorySearch(memory, IndexCache(), WHERE, DAY, blocked={"bob"}).search("boiler", 5000)
    assert [item.question for item in found] == ["Ann's boiler"]


async def test_a_correction_replaces_its_note_and_an_unclear_one_replaces_nothing(backends, model):
    model.script(
        Call("remember", fact="Deploys are on Thursdays"),
        Call("remember", fact="Deploys need a review"),
        "Noted.",
        Call("remember", fact="Deploys are on Mondays", replaces="deploys"),
        Call("remember", fact="Deploys are on Mondays", replaces="deploy on Thursday"),
        "Changed.",
        "Mondays.",
    )
    async with terminal(backends) as say:
        for text in ("Keep these", "That has changed", "When are deploys?"):
            await say(text)
    assert "fits 2 notes" in tool_results(model.requests[4])[0]
    prompt = prompt_text(model.requests[-1])
    assert f": Deploys are on Mondays ({datetime.now(UTC):%Y-%m-%d})" in prompt
    assert "need a review" in prompt
    assert "Thursdays" not in prompt


async def test_forgetting_one_thing(backends, model, redis):
    model.script(Call("remember", fact="The door code is quince"), "Noted.", "Fine.", "No idea.")
    async with FakeSlack() as chat, running_bot(chat, backends):

        async def forget(what, user="bob"):
            return (await chat.command("memory forget", what=what, user=user)).text

        thread = await chat.say("Remember that the door code is quince", user="bob")
        await chat.answer(thread)
        await ask(chat, "The door is green", user="carol")
        await idle(redis)
        assert "Nothing" in await forget("medlar")
        assert "or an admin" in await forget("green door")
        ids = re.findall(r"\b[0-9a-f]{8}\b", await forget("door"))
        shown = (await chat.command("memory show")).text
        assert len(ids) == 2
        assert all(each in shown for each in ids)

        assert "erased" in await forget("door code")
        assert "quince" not in everything_in(redis)
        await ask(chat, "What is the door code?", thread=thread)
        assert "quince" not in prompt_text(model.requests[-1])
        assert "green" in prompt_text(model.requests[-1])

        [green] = re.findall(r"\b([0-9a-f]{8})\b.*green", shown)
        assert "erased" in await forget(green, user="ada")
        assert "green" not in everything_in(redis)


async def test_recall_reaches_what_the_prompt_had_no_room_for(backends, model):
    async with terminal(backends, context_tokens=8192, questions_per_minute=0) as say:
        model.script(*["Fine."] * 20, Call("recall", query="pallet"), "Done.")
        for number in range(20):
            await say(f"Pallet P{number}X " + "holds several assorted spare parts, " * 14)
        await say("List every pallet")
        steps = (await say("/steps")).answer
    before = set(re.findall(r"P\d+X", prompt_text(model.requests[-2])))
    assert set(re.findall(r"P\d+X", tool_results(model.requests[-1])[0])) - before
    assert "assorted" not in steps
