"""What a released version stored must always open.

format_1.json is a saved database, as the commands that rebuild it. Never regenerate it: add format_2.json.
"""

import base64
import json
from pathlib import Path

import pytest

from bot.common.errors import SettingsError
from bot.store import keys
from tests.contract.support import WITH_EXAMPLES, bookings
from tests.fakes.model import prompt_text
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot, running_core
from tests.terminal import terminal


@pytest.fixture
def version_1(redis):
    for command in json.loads(Path(__file__).with_name("format_1.json").read_text()):
        redis.command(
            *(base64.b64decode(word["base64"]) if isinstance(word, dict) else word for word in command)
        )


async def test_settings_memory_data_and_traces_of_version_1_open(version_1, backends, model):
    model.script("Fine.")
    async with terminal(backends) as say:
        for command, expected in [
            ("/config show", "Answer as {team}."),
            ("/vars list", "Platform"),
            ("/tools why wikipedia", "`language` is `de`"),
            ("/tools why podcasts", "**off**"),
            ("/budget show", "900,000 tokens a month"),
            ("/steps", "out: 42"),
            ("/run stock bolt", "bolt"),
            ("/run shout quiet", "QUIET"),
            ("/agents show clerk", "Count."),
            ("/run attachment hinges", "Order more hinges"),
            ("/memory show", "They talked about stock."),
            ("/undo", "added the chain shout"),
        ]:
            assert expected in (await say(command)).answer, command
        await say("And now?")
    prompt = prompt_text(model.requests[0])
    assert all(text in prompt for text in ("Answer as Platform.", "Deploys are on Thursdays", "It is 42."))


async def test_a_parked_turn_and_a_queued_message_of_version_1_go_on(
    version_1, backends, model, redis, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings.jsonl"))
    model.script("Booked.", "You are welcome.")
    [turn], [due] = redis.command("KEYS", "*:slack:turn:*"), redis.command("KEYS", "*:slack:due")
    # As if it had been approved just before the upgrade.
    redis.command("HSET", turn, b"decision:" + redis.command("HGET", turn, "approval"), "approved")
    redis.command("ZADD", due, 0, *redis.command("ZRANGE", due, 0, 0))
    async with FakeSlack() as chat:
        with monkeypatch.context() as then:
            then.setattr(chat.state, "new_ts", lambda: turn.decode().rpartition(":")[2])
            thread, _ = chat.write("Book me in")
        async with running_bot(chat, backends, **WITH_EXAMPLES):
            await chat.answer(thread, 2)
    assert [reply.text for reply in chat.replies(thread)] == ["Booked.", "You are welcome."]
    assert [booking["day"] for booking in bookings(tmp_path / "bookings.jsonl")] == ["Tuesday"]
    assert prompt_text(model.requests[1]).endswith("Thanks")


async def test_a_newer_format_is_refused_and_left_alone(backends, redis):
    redis.command("SET", keys.FORMAT, 2)
    with pytest.raises(SettingsError, match=r"format version 2.*reads version 1.*Upgrade"):
        async with running_core(backends):
            pass
    assert (redis.command("KEYS", "*"), redis.command("GET", keys.FORMAT)) == ([keys.FORMAT.encode()], b"2")
