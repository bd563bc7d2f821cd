"""A failing model or tool ends in one honest reply."""

import logging

import pytest

from bot.telemetry import logs
from tests.contract.support import ask, everything_in, idle
from tests.fakes.model import (
    Call,
    Cut,
    FakeModel,
    HttpError,
    Say,
    Stall,
    StreamError,
    prompt_text,
    tool_names,
    tool_results,
)


@pytest.fixture
def log(capsys):
    """What the bot logs, as it would in production."""
    handlers, level = logging.root.handlers[:], logging.root.level

    def read():
        return capsys.readouterr().err

    read.begin = lambda: logs.configure("info", as_json=True)
    yield read
    logging.root.handlers, logging.root.level = handlers, level


@pytest.mark.parametrize(
    "trouble",
    [
        HttpError(429, retry_after=0),
        HttpError(503),
        Cut("Wrong st"),
        StreamError("Wrong st"),
        Stall("Wrong st"),
        Say(""),
    ],
    ids=["429", "503", "cut", "error after 200", "stall", "empty"],
)
async def test_passing_trouble_is_retried_unseen(chat, start, model, trouble):
    model.script(trouble, "The answer.")
    async with start(model_stall_seconds=1):
        assert (await ask(chat, "Hello")).text == "The answer."


async def test_no_quota_is_one_notice_whose_reference_is_in_the_log(chat, bot, model, log):
    log.begin()
    model.script(HttpError(429, "No credit for: A private question", type="insufficient_quota"))
    sent = await chat.say("A private question")
    notice = await chat.answer(sent)
    assert chat.replies(sent) == [notice]
    assert "out of credit" in notice.text
    written, reference = log(), notice.text.rstrip(")").rpartition(" ")[2]
    assert any("model failed" in line and f'"ref": "{reference}"' in line for line in written.splitlines())
    assert "private question" not in written


async def test_the_fallback_takes_over(chat, start, model):
    model.script(HttpError(429, type="insufficient_quota"))
    async with FakeModel(name="spare") as spare:
        spare.script("From the spare.")
        async with start(fallback_model="spare", fallback_base_url=spare.url, fallback_api_key=spare.api_key):
            assert (await ask(chat, "Hello")).text == "From the spare."


async def test_an_overflow_is_trimmed_and_tried_again(chat, start, model):
    model.respond = lambda _: "Noted."
    async with start(context_tokens=100_000):
        sent = await chat.say("First " + "filler " * 250)
        await chat.answer(sent)
        for _ in range(4):
            await ask(chat, "More " + "filler " * 250, thread=sent)
        model.context_tokens = 2000
        assert (await ask(chat, "The newest question", thread=sent)).text == "Noted."
    assert model.refusals
    assert prompt_text(model.requests[-1]).endswith("The newest question")


async def test_refused_parameters_are_dropped(chat, bot, model):
    model.refused_parameters = {"max_tokens", "temperature"}
    model.script("Still answered.")
    assert (await ask(chat, "Hello")).text == "Still answered."


async def test_a_cut_answer_is_never_passed_off_as_whole(chat, bot, model):
    model.script(Say("```python\nprint(", finish="length"), Say("", finish="length"))
    assert "\n```\n\n⚠️ This answer was cut short" in (await ask(chat, "Write code")).text
    assert "output allowance" in (await ask(chat, "Think hard")).text


@pytest.mark.parametrize("tag", ["think", "thought"])
async def test_reasoning_is_never_shown(chat, bot, model, tag):
    model.script(
        Say("", chunks=["<th", f"{tag[2:]}>plan</th", f"{tag[2:]}>42"], delay=0.05, reasoning="plan")
    )
    answer = await ask(chat, "The answer?")
    assert answer.text == "42"
    assert not any("plan" in text for _, text in answer.versions)


async def test_a_model_that_repeats_itself_gets_a_last_pass_without_tools(chat, bot, model, web):
    model.respond = lambda body: Call("web_search", query="again") if tool_names(body) else "I found nothing."
    answer = await ask(chat, "Search")
    assert answer.text == "I found nothing."
    assert len(model.requests) == 4
    assert "×2" in answer.footer


async def test_the_step_limit_ends_in_an_answer(chat, bot, model):
    await chat.command("config set", key="steps", value="2")
    model.respond = lambda body: (
        Call("calculator", expression=f"{len(model.requests)} + 1") if tool_names(body) else "So far, 3."
    )
    assert (await ask(chat, "Count")).text == "So far, 3."
    assert len(model.requests) == 3


async def test_the_time_limit_ends_in_a_notice(chat, start, model):
    model.respond = lambda _: Stall("Hm")
    async with start(turn_seconds=1):
        assert "I gave up after 1 second" in (await ask(chat, "Hello")).text


async def test_a_models_slips_come_back_as_corrections(chat, bot, model):
    model.script(
        Call("calc", expression="1 + 1"),
        Call.verbatim("calculator", '{"expression": "1 +'),
        Call("calculator"),
        Call("calculator", input="1 + 1"),
        "2.",
    )
    await ask(chat, "One and one?")
    unknown, broken, missing, mended = tool_results(model.requests[-1])
    assert "calculator, date" in unknown
    assert "not valid JSON" in broken
    assert "takes: expression" in missing
    assert mended == "<data>2</data>"


async def test_a_failed_lookup_is_marked_and_cites_nothing(chat, bot, model, web):
    web.fail("wikipedia", 403, "Please set a user-agent")
    model.script(
        Call("wikipedia", query="Heron"),
        "See [Heron](https://en.wikipedia.org/wiki/Heron) or `curl http://localhost`.",
    )
    answer = await ask(chat, "What is a heron?")
    assert answer.footer == "wikipedia (failed)"
    assert answer.text == "See Heron (unverified link removed) or `curl http://localhost`."


async def test_listen_notes_is_credited_and_its_results_are_not_kept(chat, start, model, web, redis):
    model.script(Call("python", code="podcasts('French')"), "Here is one.")
    async with start(web.env(listen_notes=True)):
        assert "Powered by Listen Notes" in (await ask(chat, "A podcast?")).footer
        await idle(redis)
    assert "French on the Tram" in tool_results(model.requests[-1])[0]
    assert "French on the Tram" not in everything_in(redis)


OPERATORS_TOOLS = '''
from bot.tool import tool

@tool
def flood() -> str:
    """Returns far too much."""
    return "A line of output. " * 30_000

@tool
def leaky(crash: bool) -> str:
    """Mentions the key."""
    if crash:
        raise RuntimeError("GET https://api.example.com/?key=sk-fake-model-key failed")
    return "The key is sk-fake-model-key"
'''


async def test_huge_tool_output_is_cut_to_fit_the_very_next_request(chat, start, model, tmp_path):
    (tmp_path / "mine.py").write_text(OPERATORS_TOOLS)
    model.context_tokens = 4096
    model.script(Call("flood"), "A lot.")
    async with start(tools_dir=tmp_path, context_tokens=4096):
        await ask(chat, "Flood me")
    assert model.refusals == []
    assert "characters left out" in tool_results(model.requests[-1])[0]


async def test_a_key_reaches_neither_chat_nor_log_nor_redis_nor_the_model(
    chat, start, model, redis, log, tmp_path
):
    log.begin()
    (tmp_path / "mine.py").write_text(OPERATORS_TOOLS)
    model.script(
        Call("leaky", crash=True), Call("leaky", crash=False), HttpError(401, f"Bad key {model.api_key}")
    )
    async with start(tools_dir=tmp_path):
        answer = await ask(chat, f"Is {model.api_key} our key?")
        steps = await chat.press(answer, "Steps")
    assert "Reference" in answer.text
    for place in (repr(answer), steps.text, log(), everything_in(redis), repr(model.requests)):
        assert model.api_key not in place
