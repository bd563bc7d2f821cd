"""The whole bot on Discord: the real core and Redis, with a scripted model."""

import asyncio

import pytest

from adapters.discord.render import measure
from tests.fakes.model import Call, Say, prompt_text
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisServer
from tests.harness import running_bot


@pytest.fixture
async def bot(fake, backends):
    async with running_bot(fake, backends) as core:
        yield core


async def test_two_replicas_answer_a_question_and_its_follow_up_once(fake, model, backends, bot):
    model.script(Call("calculator", expression="6*7"), "It is 42.", "Then 84.")
    async with running_bot(fake, backends, replicas=2):
        sent = await fake.say("What is 6 times 7?", deliveries=2)
        await fake.say("And doubled?", mention=False, thread=sent)
        await fake.answer(sent, 2)
        first, second = fake.replies(sent)
        assert "6*7" in (await fake.press(first, "Steps")).text
    assert (first.text, first.footer, second.text) == ("It is 42.", "calculator", "Then 84.")
    assert "It is 42." in prompt_text(model.requests[-1])


@pytest.mark.parametrize("language", ["python", "x" * 1990], ids=["plain", "huge tag"])
async def test_a_long_code_block_stays_code_on_every_page(fake, model, bot, language):
    lines = [f"print('line {number} 🦉')" for number in range(300)]
    model.script("\n".join([f"```{language}", *lines, "```"]))
    sent = await fake.say("Write it out")
    await fake.answer(sent)
    pages = [reply.text for reply in fake.replies(sent) if reply.text]
    assert all(measure(page) <= 2000 and page.startswith("```") and page.endswith("```") for page in pages)
    assert [line for page in pages for line in page.splitlines() if line.startswith("print")] == lines


@pytest.mark.parametrize("fault", ["rate_limit", "server_error", "drop_response"])
async def test_trouble_with_the_second_page_loses_and_doubles_nothing(fake, model, bot, fault):
    fake.rest.nonce_seconds = 0
    paragraphs = [f"Part {number}." + " word" * 350 for number in range(4)]
    model.script("\n\n".join(paragraphs))
    fake.fail("post", fault, skip=1)
    sent = await fake.say("Tell me everything")
    await fake.answer(sent)
    assert [reply.text for reply in fake.replies(sent)] == paragraphs


async def test_no_draft_and_no_answer_pings_a_crowd(fake, model, bot):
    gate = asyncio.Event()
    model.script(Say("@everyone <@&123> <!channel> wake up", gate=gate))
    sent = await fake.say("Call them all")
    await eventually(lambda: any(reply.text for reply in fake.replies(sent)))
    gate.set()
    shown = [text for _, text in (await fake.answer(sent)).versions]
    assert len(shown) > 1
    assert not any("@everyone" in text or "<@&123>" in text for text in shown)


async def test_stop_works_where_the_reply_had_to_go_in_the_channel(fake, model, bot):
    fake.deny("create_threads")
    model.script(Say("Never finished", gate=asyncio.Event()))
    sent = await fake.say("")
    (draft,) = await eventually(lambda: model.open_streams and fake.replies(sent))
    await fake.press(draft, "Stop")
    await eventually(lambda: model.aborted and "Stop" not in draft.buttons)
    assert fake.thread(sent) is None


async def test_a_thread_archived_in_mid_answer_gets_it_and_a_locked_one_blocks_nothing(fake, model, bot):
    gate = asyncio.Event()
    model.script(Say("First.", gate=gate), Say("Second.", gate=gate), "Third.")
    archived = await fake.say("One")
    await eventually(lambda: model.open_streams == 1 and fake.replies(archived))
    locked = await fake.say("Two")
    await eventually(lambda: model.open_streams == 2 and fake.replies(locked))
    fake.archive(archived)
    fake.archive(locked, locked=True)
    gate.set()
    assert (await fake.answer(archived)).text == "First."
    fake.world.set_thread(fake.thread(locked), archived=False)
    await fake.say("Three", thread=locked)
    await eventually(lambda: fake.replies(locked)[-1].text == "Third.")


async def test_the_real_commands_work_natively_and_typed(fake, bot):
    assert await fake.autocomplete("tools disable", "name", name="wiki") == ["wikipedia"]
    assert "admin" in (await fake.command("tools disable", name="wikipedia", user="alice")).text
    assert "admin" in (await fake.command("tools disable", name="wikipedia", channel="dm")).text
    await fake.command("data add", name="stock", files={"stock.csv": b"item,count\ndesk,3\n"})
    assert "desk" in (await fake.command("run", tool="stock", input="desk")).text

    await fake.say("/tools disable wikipedia", user="owner")
    await eventually(lambda: fake.told("owner"))
    assert "owner" in (await fake.command("tools why", name="wikipedia")).text


async def test_a_question_asked_while_redis_is_down_is_answered_when_it_returns(
    fake, model, backends, tmp_path, caplog
):
    model.script("Back again.")
    with RedisServer(tmp_path) as redis:
        async with running_bot(fake, backends, {"REDIS_URL": redis.url}):
            await asyncio.to_thread(redis.stop)
            sent = await fake.say("Are you there?")
            assert "try again" in (await fake.command("tools list")).text
            await eventually(lambda: "holding Discord messages" in caplog.text)
            await asyncio.to_thread(redis.start)
            await fake.answer(sent)
    assert [reply.text for reply in fake.replies(sent)] == ["Back again."]
