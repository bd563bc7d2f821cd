import json
from dataclasses import replace

import pytest

from tests.fakes.model import Call, Calls, HttpError, Raw, Say, tool_names
from tests.model.support import SEARCH, calls_of, connected, follow_up


@pytest.mark.parametrize(
    ("api", "refused", "kept"),
    [
        ("chat", {"max_tokens"}, {"max_completion_tokens"}),
        ("chat", {"max_tokens", "max_completion_tokens", "stream_options"}, set()),
        ("chat", {"stream_options"}, {"max_tokens", "tools"}),
        ("responses", {"include"}, {"max_output_tokens", "store"}),
    ],
)
async def test_a_refused_parameter_is_dropped_or_renamed_once(api, refused, kept):
    async with connected(api, refused_parameters=refused) as rig:
        await rig.ask("one")
        await rig.ask("two")
        assert len(rig.server.requests) == len(refused) + 2
        assert kept <= rig.server.requests[-1].keys()


async def test_store_is_never_dropped():
    async with connected("responses", refused_parameters={"store"}) as rig:
        assert (await rig.failure()).fault == "rejected"
        assert len(rig.server.requests) == 1


async def test_a_validation_report_names_the_parameter(chat):
    report = {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}]}
    await chat.ask(Raw(json.dumps(report), "application/json", 422), "42")
    assert "stream_options" not in chat.server.requests[-1]


async def test_an_output_limit_above_the_models_is_lowered(chat):
    refusal = HttpError(400, "max_tokens is too large: 8192. This model supports at most 4096 tokens.")
    await chat.ask(refusal, "one", limit=8192)
    await chat.ask("two", limit=100)
    assert [body["max_tokens"] for body in chat.server.requests] == [8192, 4096, 100]


async def test_reasoning_is_turned_off_where_tools_need_that(chat):
    refusal = HttpError(400, "Function tools with reasoning_effort are not supported for it.")
    await chat.ask(refusal, "one")
    await chat.ask("two", tools=())
    assert [body.get("reasoning_effort") for body in chat.server.requests] == [None, "none", None]


async def test_a_model_that_takes_tools_only_on_responses(chat):
    refusal = HttpError(400, "Function tools with reasoning_effort are not supported for it.")
    no_none = HttpError(400, "Unsupported value: 'none'.", param="reasoning_effort")
    assert (await chat.failure(refusal, no_none, refusal)).fault == "no_tools"


async def test_a_correction_that_did_not_help_is_forgotten(chat):
    await chat.failure(HttpError(400, "Bad stream_options."), HttpError(400, "Bad."))
    await chat.ask("42")
    assert "stream_options" in chat.server.requests[-1]


@pytest.mark.parametrize(
    ("wording", "sent"),
    [
        (
            "The reasoning_content in the thinking mode must be passed back to the API.",
            "'reasoning_content': ''",
        ),
        ("Function call is missing a thought_signature.", "skip_thought_signature_validator"),
    ],
)
async def test_another_models_calls_get_stand_in_fields(chat, wording, sent):
    transcript = follow_up((await chat.ask(Call("search"))).message)
    await chat.ask(HttpError(400, wording), "42", messages=transcript)
    assert sent in str(chat.server.requests[-1])


async def test_reasoning_is_not_resent_to_a_server_that_refuses_it(chat):
    transcript = follow_up((await chat.ask(Calls(Call("search"), reasoning="plan"))).message)
    await chat.ask(HttpError(400, "property 'reasoning_content' is unsupported"), "42", messages=transcript)
    assert "plan" not in str(chat.server.requests[-1])


@pytest.mark.parametrize(
    "refusal",
    [
        HttpError(400, "Invalid schema for function 'Odd': 'x' is not a 'regex'."),
        HttpError(400, "tools.1.custom.input_schema: JSON schema is invalid."),
        HttpError(400, "Request.tools[0].function_declarations[1].parameters.properties[a]: missing field."),
        HttpError(400, "tools[0].function_declarations[1].parameters: bad. tools[0].function_decl"),
    ],
)
async def test_a_tool_whose_schema_is_refused_is_left_out_alone(either, refusal):
    tools = [SEARCH, replace(SEARCH, name="Odd")]
    await either.ask(refusal, "one", tools=tools)
    await either.ask("two", tools=tools)
    assert [tool_names(body) for body in either.server.requests[1:]] == [["search"]] * 2
    assert either.model.dialect.refused_tool_names == ["Odd"]


@pytest.mark.parametrize(
    ("finish", "fault"),
    [
        ("content_filter: RECITATION", "filtered"),
        ("SAFETY", "filtered"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "unavailable"),
        ("OTHER", "unavailable"),
        ("network_error", "unavailable"),
    ],
)
async def test_a_finish_that_is_a_fault(either, finish, fault):
    assert (await either.failure(Say("Half", finish=finish))).fault == fault


@pytest.mark.parametrize(
    "name", ["functions.search", "Search", "functions.search:0", "search<|channel|>json"]
)
async def test_a_decorated_name_means_the_tool(either, name):
    assert calls_of(await either.ask(Call(name))) == [("search", "{}")]
