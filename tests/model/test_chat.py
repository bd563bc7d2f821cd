import json

import pytest

from bot.messages import Usage
from tests.fakes.model import Raw
from tests.model.support import calls_of, chunk, follow_up, stream

X, Y = '{"q":"x"}', '{"q":"y"}'


def piece(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        pytest.param(
            [piece("s", X, index=0, id="a"), piece("s", Y, index=0, id="b")], [X, Y], id="one index"
        ),
        pytest.param([piece("s", X, id="a"), piece("s", Y, id="b")], [X, Y], id="no index"),
        pytest.param([piece("s", X, id=""), piece("s", Y, id="")], [X, Y], id="no index, no id"),
        pytest.param([piece("s", X, index=0, id="a"), piece("s", Y, index=1, id="a")], [X, Y], id="one id"),
        pytest.param(
            [piece("s", index=0), piece("s", index=1), piece("", Y, index=1), piece("", X, index=0)],
            [X, Y],
            id="interleaved",
        ),
        pytest.param([piece("s", X[:4], id="a"), piece("", X[4:], id="")], [X], id="blank later"),
        pytest.param(
            [piece("s", X[:4], id="a"), piece("s", X[4:], id="a"), piece("s", "", id="a")], [X], id="repeated"
        ),
        pytest.param([piece("s", index=0, id="a"), piece(None, X)], [X], id="index only at first"),
        pytest.param([piece("s", None, id="a")], ["{}"], id="null arguments"),
        pytest.param([piece("s", {"q": 1})], ['{"q": 1}'], id="arguments as an object"),
        pytest.param([piece("s", '{"q":')], ['{"q":'], id="broken arguments stay broken"),
    ],
)
async def test_ways_to_stream_calls(chat, pieces, expected):
    reply = await chat.ask(stream({"choices": []}, *pieces, chunk("stop"), chunk("stop")))
    assert calls_of(reply) == [("s", arguments) for arguments in expected]
    assert len({call.id for call in reply.message.tool_calls} - {""}) == len(expected)


async def test_an_id_is_not_used_twice_in_a_transcript(chat):
    first = await chat.ask(stream(piece("search", X, id="0")))
    second = await chat.ask(stream(piece("search", Y, id="0")), messages=follow_up(first.message))
    assert first.message.tool_calls[0].id == "0" != second.message.tool_calls[0].id


async def test_provider_fields_go_back_as_they_came(chat):
    signature = {"google": {"thought_signature": "c2ln"}}
    block = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "abc"}
    reply = await chat.ask(
        stream(
            chunk(reasoning="pl", reasoning_details=[block | {"text": "pl"}]),
            chunk(reasoning="an", reasoning_details=[block | {"text": "an"}]),
            chunk(reasoning_details=[block | {"signature": "s"}, sealed]),
            piece("search", X, id="a"),
            chunk(tool_calls=[{"extra_content": signature}]),
        )
    )
    assert chat.sink.ever == reply.message.content == ""
    await chat.ask("42", messages=follow_up(reply.message))
    sent = chat.server.requests[-1]["messages"][1]
    assert sent["reasoning"] == "plan"
    assert sent["reasoning_details"] == [block | {"text": "plan", "signature": "s"}, sealed]
    assert [call["extra_content"] for call in sent["tool_calls"]] == [signature]


async def test_content_in_parts_and_refusals(chat):
    parts = [{"type": "thinking", "thinking": "plan"}, {"type": "text", "text": "42"}]
    assert (await chat.ask(stream(chunk(content=parts)))).message.content == "42"
    assert (await chat.ask(stream(chunk(refusal="No.")))).message.content == "No."


async def test_a_plain_json_reply(chat):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 40}
    body = {"choices": [{"message": {"content": "42"}, "finish_reason": "stop"}], "usage": usage}
    reply = await chat.ask(Raw(json.dumps(body, indent=1), "application/json"))
    assert chat.sink.text == reply.message.content == "42"
    assert reply.usage == Usage(input_tokens=10, output_tokens=30)
    assert (await chat.failure(Raw('[{"error": {"code": 402}}]', "application/json"))).fault == "quota"


async def test_a_finish_reason_that_means_failure(chat):
    error = await chat.failure(stream(chunk(content="Half"), chunk("stop"), chunk("error")))
    assert error.fault == "unavailable"
