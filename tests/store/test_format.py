"""What a released version stored must always open.

format_1.json was written by commit 4f28b1a, through save_store.py. For a newer format, add a file.
"""

from pathlib import Path

import pytest

from bot.common.errors import SettingsError
from tests.contract.support import WITH_EXAMPLES, bookings, idle
from tests.fakes.model import Call, prompt_text, tool_results
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot, running_core
from tests.store import saved_store
from tests.terminal import terminal


@pytest.fixture
def version_1(redis):
    saved = saved_store.read(Path(__file__).with_name("format_1.json"))
    saved_store.fill_redis(redis, saved)
    return saved


async def test_settings_memory_data_and_traces_of_version_1_open(version_1, backends, model):
    model.script("Fine.")
    async with terminal(backends) as say:
        for command, expected in [
            ("/config show", "Answer as {team}."),
            ("/config show", "60 days"),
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
            ("/history", "set {team} to Platform"),
            ("/undo", "added the chain shout"),
            ("/undo --workspace", "switched podcasts off"),
        ]:
            assert expected in (await say(command)).answer, command
        await say("Where is the spare key?")
    prompt = prompt_text(model.requests[0])
    for text in ("Answer as Platform.", "Deploys are on Thursdays", "It is 42.", "about stock", "geranium"):
        assert text in prompt


async def test_the_word_tags_of_version_1_go_with_their_item(version_1, backends, redis):
    def word_tags():
        members = (m for key in redis.command("KEYS", "*:index") for m in redis.command("ZRANGE", key, 0, -1))
        return {member for member in members if member.startswith(b"w")}

    before = word_tags()
    async with terminal(backends) as say:
        assert "I erased this" in (await say("/memory forget geranium")).answer
    [item_id] = {member.split()[1] for member in before - word_tags()}
    assert not any(member.endswith(item_id) for member in word_tags())


async def test_an_agent_of_version_1_reads_its_data_tool(version_1, backends, model):
    model.script(Call("stock", sql="SELECT count * 111 FROM stock"), "Plenty.")
    async with terminal(backends) as say:
        assert (await say("/run clerk How many bolts?")).answer == "Plenty."
    assert "Count." in prompt_text(model.requests[0])
    assert "333" in tool_results(model.requests[1])[0]


async def test_what_version_1_spent_still_counts(version_1, backends):
    async with terminal(backends) as say:
        assert "Used so far: 37,625 tokens" in (await say("/budget show")).answer
        usage = (await say("/usage")).answer
        assert "| operator | 33 | 37,625 |" in usage
        assert "| calculator | 1 | 0 |" in usage
        await say("/budget set 1000 tokens day")
        assert (await say("One more?")).status == "refused"


async def test_the_unfinished_work_of_version_1_goes_on(
    version_1, backends, model, redis, tmp_path, monkeypatch
):
    diary = tmp_path / "bookings.jsonl"
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(diary))
    model.script("I am here.", "Booked.", "You are welcome.")
    async with FakeSlack() as chat:
        said, private = saved_store.fill_slack(chat, version_1)
        async with running_bot(chat, backends, **WITH_EXAMPLES):
            await chat.answer(said["Anyone there?"])
            await chat.answer(said["List the parts"])
            assert bookings(diary) == []

            [request] = chat.replies(said["Book me in"])
            assert (await chat.press(request, "Approve")).text == "Approved."
            await idle(redis)

            [run_request] = [message for message in private if "Approve" in message.buttons]
            assert "Booked for Monday" in (await chat.press(run_request, "Approve", user="bob")).text

    assert [reply.text for reply in chat.replies(said["Anyone there?"])] == ["I am here."]
    [table] = [file for reply in chat.replies(said["List the parts"]) for file in reply.files.values()]
    assert table.decode("utf-8-sig").splitlines()[1:] == [f"part {n},{n}" for n in range(200)]
    assert [reply.text for reply in chat.replies(said["Book me in"])] == ["Booked.", "You are welcome."]
    assert [booking["day"] for booking in bookings(diary)] == ["Tuesday", "Monday"]
    assert prompt_text(model.requests[0]).endswith("Anyone there?")
    assert prompt_text(model.requests[2]).endswith("Thanks")


async def test_a_newer_format_is_refused_and_left_alone(backends, redis):
    redis.command("SET", "th:format", 2)
    with pytest.raises(SettingsError, match=r"format version 2.*reads version 1.*Upgrade"):
        async with running_core(backends):
            pass
    assert (redis.command("KEYS", "*"), redis.command("GET", "th:format")) == ([b"th:format"], b"2")
