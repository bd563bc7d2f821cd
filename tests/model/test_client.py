import asyncio
import copy

import pytest

from bot.common.errors import SettingsError
from bot.messages import Message, ToolCall, Usage
from bot.model import events
from bot.model.client import Endpoint
from bot.model.protocol import ModelError, ModelRequest
from tests.fakes.model import Call, Calls, Cut, HttpError, Raw, Say, Stall, StreamError, sse, tool_results
from tests.fakes.model_rules import entries
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import free_port
from tests.model.support import QUESTION, Sink, calls_of, chunk, connected, follow_up, stream

PICTURE = Message(role="user", content="What is this?", images=("data:image/png;base64,AAAA",))
REQUEST = ModelRequest([QUESTION], (), 100)


async def test_text_reaches_the_sink_before_the_reply_ends(either):
    gate = asyncio.Event()
    asking = asyncio.create_task(either.ask(Say("It is 42.", gate=gate, usage=(30, 4))))
    await eventually(lambda: either.sink.text == "It")
    gate.set()
    reply = await asking
    assert reply.message == Message(role="assistant", content="It is 42.")
    assert either.sink.ever == "It is 42."
    assert reply.usage == Usage(input_tokens=30, output_tokens=4, cost_usd=None)
    assert not reply.hit_output_limit


@pytest.mark.parametrize("last_pass", [False, True])
async def test_calls_and_their_results_make_a_valid_next_request(either, last_pass):
    reply = await either.ask(
        Calls(Call("search", q="x"), Call("search", q="y"), text="Looking.", reasoning="a secret plan")
    )
    assert calls_of(reply) == [("search", '{"q": "x"}'), ("search", '{"q": "y"}')]
    assert either.sink.ever == reply.message.content == "Looking."
    transcript = follow_up(reply.message)
    before = copy.deepcopy(transcript)
    await either.ask("42", messages=transcript, **({"tools": ()} if last_pass else {}))
    assert transcript == before
    assert tool_results(either.server.requests[-1]) == ["42", "42"]
    assert ("tools" in either.server.requests[-1]) != last_pass


@pytest.mark.parametrize(
    ("api", "field"), [("chat", "reasoning_content"), ("responses", "encrypted_content")]
)
async def test_reasoning_goes_back_only_to_the_model_that_wrote_it(api, field):
    async with connected(api, other_models=["other"]) as rig:
        transcript = follow_up((await rig.ask(Calls(Call("search"), reasoning="plan"))).message)
        await rig.ask("42", messages=transcript)
        assert field in str(entries(rig.server.requests[-1]))
        rig.model = await rig.endpoint.model("other")
        await rig.ask("42", messages=transcript)
        assert field not in str(entries(rig.server.requests[-1]))


async def test_a_models_own_mistakes_do_not_spoil_the_next_request(either):
    reply = await either.ask(Call.verbatim("multi_tool.use", '{"q": '))
    assert calls_of(reply) == [("multi_tool.use", '{"q":')]
    assert (await either.ask("Sorry.", messages=follow_up(reply.message))).message.content == "Sorry."


async def test_an_unpaired_transcript_is_refused(either):
    calling = Message(role="assistant", tool_calls=(ToolCall(id="a", name="search", arguments="{}"),))
    result = Message(role="tool", tool_call_id="b", content="42")
    for transcript in ([QUESTION, calling], [QUESTION, result], [QUESTION, calling, result]):
        assert (await either.failure(messages=transcript)).fault == "rejected"


async def test_images(either):
    await either.ask("A dot.", messages=[PICTURE])
    assert PICTURE.images[0] in str(either.server.requests[0])
    either.server.images = False
    assert (await either.failure(messages=[PICTURE])).fault == "no_images"


async def test_a_lone_surrogate_is_replaced_both_ways(either):
    reply = await either.ask("a\ud83d", messages=[Message(role="user", content="b\udc00")])
    assert reply.message.content == "a?"
    assert "b?" in str(either.server.requests[0])


async def test_the_output_limit_is_reported_and_cut_calls_are_left_out(either):
    reply = await either.ask(Say("The start of", finish="length"))
    assert (reply.message.content, reply.hit_output_limit) == ("The start of", True)
    reply = await either.ask(Say("", reasoning="at length", finish="length"))
    assert (reply.message.content, reply.hit_output_limit) == ("", True)
    reply = await either.ask(Calls(Call("search"), Call.verbatim("search", '{"q": "x'), finish="length"))
    assert (calls_of(reply), reply.hit_output_limit) == ([("search", "{}")], True)


async def test_an_unfinished_reply_is_never_passed_off_as_whole(either):
    for reply in (Cut("Half"), Cut("Half", abrupt=True), Cut(), StreamError("Half"), Say(""), Say(" \n")):
        error = await either.failure(reply)
        assert (error.fault, error.usage.input_tokens > 0) == ("unavailable", True), reply
    assert (await either.failure(Say("Half", finish="content_filter"))).fault == "filtered"


async def test_a_body_that_is_no_reply(either):
    for body in ("", "data: {broken\n\n", "data: 7\n\n", '{"status": "ok"}', "OK"):
        assert (await either.failure(Raw(body))).fault == "unavailable", body
    assert "base URL" in str(await either.failure(Raw("<html>", "text/html")))


async def test_a_refusal_costs_nothing_and_is_sent_once(either):
    for reply in (HttpError(429, retry_after=7), HttpError(503), StreamError(type="insufficient_quota")):
        assert (await either.failure(reply)).usage == Usage()
    assert len(either.server.requests) == 3
    assert (await either.failure(HttpError(429, retry_after=7))).retry_after == 7


async def test_overflow_and_an_unknown_model(either):
    either.server.context_tokens = 5
    assert (await either.failure()).fault == "overflow"
    either.model = await either.endpoint.model("missing")
    assert (await either.failure()).fault == "unknown_model"


async def test_a_redirect_is_not_followed(chat):
    moved = Raw("", status=307, headers={"Location": f"{chat.server.url}/chat/completions"})
    assert (await chat.failure(moved)).fault == "rejected"


@pytest.mark.parametrize("stall", [Stall(headers=False), Stall("Half"), Stall(keepalive=0.01)])
async def test_a_stalled_stream_is_closed(stall):
    async with connected(stall_seconds=0.3) as rig:
        error = await rig.failure(stall)
        assert (error.fault, error.usage.input_tokens > 0) == ("unavailable", True)
        await eventually(lambda: rig.server.aborted == 1)


async def test_a_slow_stream_is_not_a_stalled_one():
    async with connected(stall_seconds=1) as rig:
        assert (await rig.ask(Say("x" * 60, chunks=60, delay=0.02))).message.content == "x" * 60


async def test_cancelling_closes_the_stream(either):
    asking = asyncio.create_task(either.ask(Stall("Half")))
    await eventually(lambda: either.sink.text)
    asking.cancel()
    await eventually(lambda: either.server.aborted == 1)
    assert asking.cancelled()


async def test_streams_do_not_queue_for_connections(chat):
    gate = asyncio.Event()
    chat.server.respond = lambda body: Say("Hello there", gate=gate)
    replies = asyncio.gather(*(chat.model.complete(REQUEST, Sink()) for _ in range(110)))
    await eventually(lambda: chat.server.open_streams == 110)
    gate.set()
    assert {reply.message.content for reply in await replies} == {"Hello there"}


@pytest.mark.parametrize("limit", ["STREAM_BYTES", "EVENT_BYTES"])
async def test_the_size_of_a_reply_is_limited(chat, monkeypatch, limit):
    monkeypatch.setattr(events, limit, 1000)
    assert (await chat.failure(stream(chunk(content="x" * 100_000)))).fault == "rejected"


async def test_a_huge_error_is_cut(chat):
    assert len(str(await chat.failure(Raw("x" * 2_000_000, "text/plain", 502)))) < 500


async def test_a_wrong_key_is_not_quoted(chat):
    endpoint = Endpoint(chat.server.url, "sk-wrong-key-123\n")
    chat.model = await endpoint.model(chat.server.name)
    error = await chat.failure()
    await endpoint.close()
    assert error.fault == "auth"
    assert "[redacted]" in str(error) and "sk-wrong" not in str(error)
    assert error.__cause__ is None and error.__context__ is None


async def test_a_keyless_server_is_not_sent_the_key_of_another(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", chat.server.api_key)
    endpoint = Endpoint(chat.server.url, None)
    chat.model = await endpoint.model(chat.server.name)
    assert (await chat.failure()).fault == "auth"
    await endpoint.close()


def test_a_key_that_cannot_be_a_header_is_a_settings_error():
    with pytest.raises(SettingsError, match="API key"):
        Endpoint("http://127.0.0.1/v1", "sk-“pasted”")


async def test_no_connection():
    endpoint = Endpoint(f"http://127.0.0.1:{free_port()}/v1", None)
    with pytest.raises(ModelError, match=r"unavailable: .*connect") as caught:
        await (await endpoint.model("any")).complete(REQUEST, Sink())
    await endpoint.close()
    assert caught.value.usage == Usage()


@pytest.mark.parametrize(
    ("url", "api"),
    [
        (None, "responses"),
        ("https://eu.api.openai.com/v1", "responses"),
        ("https://acme.openai.azure.com/openai/v1/", "responses"),
        ("https://api.openai.com.example.org/v1", "chat"),
        ("http://localhost:11434/v1", "chat"),
    ],
)
def test_the_default_api(url, api):
    assert Endpoint(url, None).api == api


async def test_models_are_kept_and_take_the_operators_figures(chat):
    assert await chat.endpoint.model(chat.server.name) is chat.model
    assert (chat.model.context_tokens, chat.model.cost(1000, 1000)) == (8192, None)
    chat.model = await chat.endpoint.model(chat.server.name, context_tokens=32_000, prices=(2, 10))
    assert (chat.model.context_tokens, chat.model.cost(1000, 100)) == (32_000, 0.003)
    assert (await chat.ask(Say("Hi", usage=(1000, 100)))).usage.cost_usd == 0.003


async def test_usage_is_estimated_where_none_is_reported(either):
    usage = (await either.ask(Say("word " * 100, usage=False))).usage
    assert usage.input_tokens > 20 and 100 <= usage.output_tokens <= 135


async def test_a_reply_split_anywhere(chat):
    body = sse(chunk(content="日本語 🎉"), chunk("stop")).replace("\n", "\r\n")
    assert (await chat.ask(Raw(body, piece_bytes=1))).message.content == "日本語 🎉"
