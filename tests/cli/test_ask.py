import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE

import pytest

from bot.store.redis import supervisor
from tests.fakes.model import Call, HttpError, Say, Stall, prompt_text
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisServer
from tests.fakes.slack import FakeSlack
from tests.harness import ROOT, Replica, environment, spawn

FIELDS = {"status", "answer", "steps", "sources", "usage"}


def embedded_redis_is_running(folder):
    lock = supervisor.open_lock(folder / "data/redis" / supervisor.SERVER_LOCK)
    try:
        return not supervisor.try_lock(lock)
    finally:
        os.close(lock)


async def test_an_answer_as_json(cli, model):
    call = Call("calculator", expression="25% of 300")
    model.script(Say("", calls=(call,), usage=(400, 20)), Say("It is 75.", usage=(412, 11)))
    finished = await cli("ask", "--json", "What is", "25% of 300?")
    reply = finished.json
    [step] = reply["steps"]
    assert (finished.status, finished.err) == (0, "")
    assert isinstance(step.pop("ms"), int)
    assert step == {
        "tool": "calculator",
        "input": {"expression": "25% of 300"},
        "output": "75",
        "ok": True,
        "status": "done",
        "steps": [],
    }
    assert (reply["status"], reply["answer"], reply["sources"]) == ("answered", "It is 75.", [])
    assert reply["usage"] == {"input_tokens": 812, "output_tokens": 31, "cost_usd": None}
    assert "What is 25% of 300?" in prompt_text(model.requests[0])


@pytest.mark.parametrize(
    ("command", "exit_status", "status", "said", "steps"),
    [
        ("/run calculator 2^10", 0, "answered", "1024", 1),
        ("/run calculator 1/0", 1, "failed", "zero", 1),
        ("/tools enable wether", 1, "refused", "weather", 0),
    ],
)
async def test_a_command_as_json(cli, command, exit_status, status, said, steps):
    finished = await cli("ask", "--json", command)
    assert finished.json.keys() >= FIELDS
    assert (finished.status, finished.json["status"], len(finished.json["steps"])) == (
        exit_status,
        status,
        steps,
    )
    assert said in finished.json["answer"]


async def test_a_failing_model_gives_a_reference_that_is_also_in_the_log(cli):
    finished = await cli("ask", "--json", "a private matter", OPENAI_API_KEY="sk-not-the-right-key")
    reply = finished.json
    assert (finished.status, reply["status"]) == (1, "failed")
    assert reply.keys() >= FIELDS
    assert f"Reference {reply['ref']}" in reply["answer"]
    assert f"ref={reply['ref']}" in finished.err
    assert "sk-not-the-right-key" not in finished.out + finished.err
    assert "private matter" not in finished.err


async def test_redis_failing_after_the_start_still_gives_one_object(cli, tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        tools = tmp_path / "tools"
        tools.mkdir()
        # Operators' tools are loaded once Redis has been reached, and before the question is sent.
        (tools / "outage.py").write_text(f"import os\nos.kill({server.process.pid}, 9)\n")
        finished = await cli("ask", "--json", "hello", REDIS_URL=server.url, THREADHAND_TOOLS_DIR=str(tools))
    assert (finished.status, finished.json["status"]) == (1, "failed")
    assert "Redis is unavailable" in finished.json["answer"]


async def test_asks_in_a_channel_continue_one_conversation_on_the_embedded_redis(cli, model, tmp_path):
    model.script("Noted.", "Teal.", "No idea.")
    await cli("ask", "My colour is teal.", REDIS_URL=None)
    assert not embedded_redis_is_running(tmp_path)
    assert (await cli("ask", "Which colour?", REDIS_URL=None)).out == "Teal.\n"
    await cli("ask", "--channel", "#other", "Which colour?", REDIS_URL=None)
    assert ["is teal" in prompt_text(request) for request in model.requests] == [True, True, False]


async def test_ask_works_beside_run_and_nothing_is_left_running(cli, model, tmp_path):
    model.script("For the terminal.", "For Slack.")
    async with FakeSlack() as slack:
        replica = await Replica.start(environment(model.env(), slack.env()), tmp_path)
        try:
            await slack.connected()
            assert (await cli("ask", "hello", REDIS_URL=None, **slack.env())).out == "For the terminal.\n"
            assert embedded_redis_is_running(tmp_path)
            assert (await slack.answer(await slack.say("hello"))).text == "For Slack."
            assert await probe(replica.url.rpartition(":")[2]) == 0
        finally:
            status = await replica.end(signal.SIGTERM)
    assert status == 0
    assert not embedded_redis_is_running(tmp_path)
    assert await probe("1") == 1


async def probe(port):
    """The exit status of the image's health check."""
    variables = {"THREADHAND_HOST": "0.0.0.0", "THREADHAND_PORT": port}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot.cli.probe", env=variables, cwd=ROOT
    )
    return await process.wait()


async def test_two_asks_at_once_in_one_channel_each_get_their_own_answer(cli, model, redis):
    def both_are_in_the_inbox():
        return len(redis.command("KEYS", "*seen:*")) == 2

    async def respond(request):
        await eventually(both_are_in_the_inbox)
        return f"Heard {request['messages'][-1]['content'].split()[-1]}."

    model.respond = respond
    both = await asyncio.gather(cli("ask", "apples"), cli("ask", "pears"))
    assert [(each.status, each.out) for each in both] == [(0, "Heard apples.\n"), (0, "Heard pears.\n")]
    assert "Heard" in prompt_text(model.requests[1])


async def test_ctrl_c_stops_the_turn_and_the_channel_goes_on(cli, model, backends, tmp_path):
    model.script(Stall("Once upon"), "Hello again.")
    process = await spawn(
        ["ask", "--json", "a story"], environment(backends), tmp_path, stdout=PIPE, stderr=PIPE
    )
    await eventually(lambda: model.open_streams)
    process.send_signal(signal.SIGINT)
    out, err = await process.communicate()
    assert (process.returncode, json.loads(out)["status"], err) == (1, "stopped", b"")
    await eventually(lambda: model.aborted)
    assert (await cli("ask", "hello")).out == "Hello again.\n"


async def test_a_reader_that_has_gone_causes_no_traceback(model, backends, tmp_path):
    model.script("Hello.")
    reader, writer = os.pipe()
    os.close(reader)
    process = await spawn(["ask", "hello"], environment(backends), tmp_path, stdout=writer, stderr=PIPE)
    os.close(writer)
    assert (await process.communicate())[1] == b""
    assert process.returncode == 1


async def test_files_go_with_the_question_and_an_unusable_one_is_named(cli, model, tmp_path):
    (tmp_path / "100% prices.csv").write_text("item,price\ndesk,340\n")
    (tmp_path / "program.bin").write_bytes(bytes(range(256)))
    model.script("The desk costs 340.")
    finished = await cli("ask", "--file", "100% prices.csv", "--file", "program.bin", "How much?")
    assert finished.status == 0
    assert "desk,340" in prompt_text(model.requests[0])
    assert "program.bin" in finished.out


async def test_no_control_character_reaches_either_stream(cli, model):
    hostile = "\x1b[2J\x1b]0;title\x07\x9b1m\r\x08\u202e"
    model.script(Call("calculator", expression=hostile), f"a{hostile}b", HttpError(400, hostile))
    finished = await cli("chat", typed="one\ntwo\n", **{f"THREADHAND_{hostile}": "1"})
    assert "title" in finished.out
    assert "title" in finished.err
    assert not set(finished.out + finished.err) & set("\x1b\x07\x9b\r\x08")
    assert "\u202e" not in finished.out


async def test_text_that_the_locale_cannot_carry_is_no_crash(cli, model):
    model.script("Tea is 茶.")
    finished = await cli("ask", os.fsdecode(b"caf\xe9?"), PYTHONIOENCODING="ascii")
    assert (finished.status, finished.out) == (0, "Tea is ?.\n")
