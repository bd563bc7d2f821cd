import json

from tests.fakes.model import Call, Calls, Raw, sse
from tests.model.support import calls_of, follow_up

CALL = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "search", "arguments": "{}"}


def said(text):
    return {"type": "message", "id": "msg_1", "content": [{"type": "output_text", "text": text}]}


def completed(*items):
    return {"type": "response.completed", "response": {"output": items}}


async def test_the_request_is_stateless_and_lenient(responses):
    await responses.ask("42", limit=1)
    body = responses.server.requests[0]
    assert (body["store"], body["tools"][0]["strict"], body["max_output_tokens"]) == (False, False, 16)


async def test_items_go_back_in_their_order(responses):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}
    reply = await responses.ask(Raw(sse(completed(reasoning, said("Hm.") | {"phase": "commentary"}, CALL))))
    await responses.ask("42", messages=follow_up(reply.message))
    sent = responses.server.requests[-1]["input"]
    assert (sent[1], sent[2]["phase"], sent[3]) == (reasoning, "commentary", CALL)


async def test_reasoning_that_cannot_be_resent_is_left_out(responses):
    unsealed = await responses.ask(Raw(sse(completed({"type": "reasoning", "id": "rs_1"}, CALL))))
    two = (await responses.ask(Calls(Call("search"), Call("search"), reasoning="plan"))).message
    for message in (unsealed.message, two.model_copy(update={"tool_calls": two.tool_calls[:1]})):
        await responses.ask("42", messages=follow_up(message))
        assert not any("id" in item for item in responses.server.requests[-1]["input"])


async def test_items_that_the_last_event_does_not_repeat(responses):
    reply = await responses.ask(Raw(sse({"type": "response.output_item.done", "item": CALL}, completed())))
    assert calls_of(reply) == [("search", "{}")]


async def test_two_messages_are_two_paragraphs(responses):
    opening = {"type": "response.output_item.added", "item": {"type": "message"}}
    text = {"type": "response.output_text.delta", "delta": "Hi."}
    reply = await responses.ask(Raw(sse(opening, text, opening, text, completed())))
    assert reply.message.content == "Hi.\n\nHi."


async def test_a_plain_json_reply(responses):
    body = {"object": "response", "status": "completed", "output": [said("42")]}
    reply = await responses.ask(Raw(json.dumps(body), "application/json"))
    assert responses.sink.text == reply.message.content == "42"


async def test_failures_inside_the_stream(responses):
    error = {"code": "context_length_exceeded", "message": "Too much."}
    for event in ({"type": "error", **error}, {"type": "response.failed", "response": {"error": error}}):
        assert (await responses.failure(Raw(sse(event)))).fault == "overflow"
