"""Replies that real providers sent."""

import json

import pytest

from tests.fakes.model import Raw
from tests.model.support import connected, follow_up

PROVIDERS = "anthropic azure deepseek gemini groq llamacpp mistral ollama openai openrouter"
FAULTS = {
    "anthropic/error_400_context_native.json": "overflow",
    "azure/error_429_rate.json": "unavailable",
    "deepseek/error_400_tool_choice.json": "rejected",
    "gemini/error_429_rate_native.json": "unavailable",
    "groq/chat_tool_use_failed_midstream.sse": "unavailable",
    "llamacpp/error_400_context.json": "overflow",
    "llamacpp/error_500_no_jinja.json": "no_tools",
    "ollama/error_400_context_cloud.json": "overflow",
    "openai/error_400_context_responses.json": "overflow",
    "openai/responses_quota_error_midstream.sse": "quota",
    "openrouter/error_400_context.json": "overflow",
}
ANSWERS = [
    "azure/chat_text_empty_first_choices.sse",
    "llamacpp/chat_nonstream_call_leaked_as_text.json",  # its code calls no tool
    "openai/chat_answer_after_tool.sse",
    "openai/responses_answer_after_tool.sse",
]
CUT_SHORT = ["llamacpp/chat_tool_call_cut_by_length.sse", "openrouter/chat_error_midstream.sse"]
# How many calls, and a field that must go back with them.
CALLS = {
    "deepseek/chat_reasoning_tool_call.sse": (1, "reasoning_content"),
    "deepseek/chat_tool_call.sse": (1, None),
    "gemini/chat_nonstream_empty_id_signature.json": (1, "thought_signature"),
    "gemini/chat_tool_call.sse": (1, None),
    "groq/chat_tool_call.sse": (1, None),
    "llamacpp/chat_parallel_tool_calls.sse": (2, None),
    "mistral/chat_tool_call.sse": (1, None),
    "ollama/chat_reasoning_tool_call.sse": (1, "reasoning"),
    "openai/chat_parallel_tool_calls.sse": (2, None),
    "openai/chat_tool_call.sse": (1, None),
    "openai/responses_tool_call.sse": (1, "encrypted_content"),
    "openrouter/chat_null_args.sse": (1, None),
    "openrouter/chat_reasoning_details_tool_call.sse": (1, "signature"),
    "openrouter/chat_tool_call.sse": (1, None),
}


@pytest.fixture
def recording(shared, name):
    path = shared / "recordings" / name
    status = int(path.name.split("_")[1]) if path.name.startswith("error") else 200
    kind = "text/event-stream" if path.suffix == ".sse" else "application/json"
    return Raw(path.read_bytes(), kind, status, piece_bytes=701)


@pytest.fixture
async def rig(name):
    async with connected("responses" if "responses" in name else "chat") as rig:
        yield rig


def test_every_recording_is_covered(shared):
    paths = [path for provider in PROVIDERS.split() for path in (shared / "recordings" / provider).iterdir()]
    assert {f"{path.parent.name}/{path.name}" for path in paths} == {*FAULTS, *ANSWERS, *CUT_SHORT, *CALLS}


@pytest.mark.parametrize("name", FAULTS)
async def test_faults(rig, recording, name):
    assert (await rig.failure(recording)).fault == FAULTS[name]
    assert rig.sink.ever == ""


@pytest.mark.parametrize("name", ANSWERS)
async def test_answers(rig, recording):
    reply = await rig.ask(recording)
    assert reply.message.content == rig.sink.ever != ""
    assert not reply.message.tool_calls
    assert f'_tokens":{reply.usage.input_tokens},'.encode() in recording.body


@pytest.mark.parametrize("name", CUT_SHORT)
async def test_replies_cut_short(rig, recording):
    reply = await rig.ask(recording)
    assert (reply.hit_output_limit, reply.message.tool_calls, rig.sink.ever) == (True, (), "")


@pytest.mark.parametrize("name", CALLS)
async def test_calls(rig, recording, name):
    count, field = CALLS[name]
    message = (await rig.ask(recording)).message
    assert [type(json.loads(call.arguments)) for call in message.tool_calls] == [dict] * count
    assert all(f'"{call.name}"'.encode() in recording.body for call in message.tool_calls)
    await rig.ask("Done.", messages=follow_up(message))
    assert field is None or f'"{field}":' in json.dumps(rig.server.requests[-1])
