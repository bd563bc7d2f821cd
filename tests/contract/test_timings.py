"""`steps` says where the time went, and so do the metrics."""

import asyncio
import json
import re

from tests.contract.support import WITH_EXAMPLES, ask, everything_in, idle, reply_with
from tests.fakes.model import Call, HttpError, Say
from tests.fakes.platform import eventually
from tests.terminal import terminal


def rows(text):
    """The seconds that each row took, and its words."""
    found = re.findall(r"(?m)^ *[\d.]+ s +([\d.]+) s  (.*)$", text)
    return [(float(took), what) for took, what in found if what not in ("other work", "loading the model")]


async def test_steps_shows_each_part_of_a_turn(chat, bot, model, redis):
    model.script(HttpError(503), Call("calculator", expression="6*7"), Say("It is 42.", chunks=2, delay=0.2))
    answer = await ask(chat, "Six sevens?")
    await idle(redis)
    shown = rows((await chat.press(answer, "Steps")).text)
    assert [re.sub(r"[\d.]+ s", "T", what) for _, what in shown] == [
        "waiting in the queue",
        "reading memory and files",
        "model fake-model (unavailable)",
        "pause before the retry",
        "model fake-model (retry, first token T)",
        "tool calculator",
        "model fake-model (first token T)",
        "delivery",
    ]
    took, last_call = shown[-2]
    assert 0.2 <= float(re.search(r"token ([\d.]+)", last_call)[1]) < took >= 0.4

    wanted = (
        b'threadhand_model_seconds_count{model="fake-model",outcome="ok"} 2.0',
        b'threadhand_model_seconds_count{model="fake-model",outcome="unavailable"} 1.0',
        b'threadhand_model_first_token_seconds_count{model="fake-model"} 2.0',
    )
    await eventually(lambda: all(line in bot.services.metrics.render() for line in wanted))


async def test_the_wait_for_an_approval_is_shown_across_a_restart(
    chat, start, model, redis, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings.jsonl"))
    model.script(Call("book_appointment", day="Tuesday", time="10:00"), "Booked.")
    async with start(**WITH_EXAMPLES):
        sent = await chat.say("Book me in")
        request = await reply_with(chat, sent, button="Approve")
    async with start(**WITH_EXAMPLES):
        await chat.press(request, "Approve")
        answer = await chat.answer(sent)
        await idle(redis)
        shown = [what for _, what in rows((await chat.press(answer, "Steps")).text)]
    assert shown[3:7] == [
        "tool book_appointment (asked for approval)",
        "waiting for approval",
        "reading memory and files",
        "tool book_appointment",
    ]


async def test_an_erase_during_delivery_leaves_nothing(chat, bot, model, redis, monkeypatch):
    inbox, erased = bot.services.store.inbox, asyncio.Event()
    finish = type(inbox).finish

    async def finish_late(*arguments, **options):
        await erased.wait()
        return await finish(*arguments, **options)

    monkeypatch.setattr(type(inbox), "finish", finish_late)
    model.script("Kept for a moment.")
    await ask(chat, "Hello?")
    await chat.command("memory clear")
    erased.set()
    await idle(redis)
    assert redis.command("KEYS", "*:item:*") == []
    assert "delivery" not in everything_in(redis)


async def test_the_json_has_every_span_with_its_parent(backends, model):
    async with terminal(backends) as say:
        await say('/run python calculator(expression="1+1")')
        [file] = (await say("/steps json")).files
    spans = json.loads(file.content)["spans"]
    assert [(span["name"], span.get("parent")) for span in spans] == [("python", None), ("calculator", 0)]
    assert set(spans[0]) == {"kind", "name", "start_ms", "ms"}
