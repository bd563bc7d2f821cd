"""OpenTelemetry traces, as a collector receives them from the command line."""

import json
import re
import sys

import pytest

from bot.common.errors import SettingsError
from bot.telemetry.otel_settings import trace_secrets, trace_settings
from tests.fakes.collector import TOKEN, FakeCollector
from tests.fakes.model import Call, HttpError, Say

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
NOWHERE = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"}


@pytest.fixture
async def collector():
    async with FakeCollector() as server:
        yield server


async def test_a_turn_is_one_trace_with_no_text_in_it(cli, model, collector, tmp_path):
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in collector.env().items()))
    program = Call("python", code='calculator(expression="987654+1")  # quince')
    model.script(HttpError(503, "No quince."), program, Call("quince"), Say("A quince.", usage=(400, 20)))
    finished = await cli("ask", "--json", "Which quince?")

    [turn] = collector.named("invoke_agent threadhand")
    by_id = {span.id: span for span in collector.spans}
    calls = [span for span in collector.spans if span is not turn and span.attributes]
    assert [(span.name, by_id[span.parent].name, span.failed) for span in calls] == [
        ("chat fake-model", turn.name, True),
        ("chat fake-model", turn.name, False),
        ("execute_tool python", turn.name, False),
        ("execute_tool calculator", "execute_tool python", False),
        ("chat fake-model", turn.name, False),
        ("execute_tool unknown", turn.name, True),
        ("chat fake-model", turn.name, False),
    ]
    for span in collector.spans:
        parent = by_id.get(span.parent, turn)
        assert span.trace == turn.trace
        assert parent.start <= span.start <= span.end <= parent.end
    assert (turn.parent, turn.resource["service.name"]) == (b"", "threadhand")
    assert turn.attributes["threadhand.ref"] == finished.json["ref"]
    assert turn.attributes["threadhand.outcome"] == "answered"
    assert calls[0].attributes["error.type"] == "unavailable"
    last = calls[-1].attributes
    assert calls[-1].is_client
    assert last.pop("gen_ai.response.time_to_first_chunk") >= 0
    assert last == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "fake-model",
        "gen_ai.request.stream": True,
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 400,
        "gen_ai.usage.output_tokens": 20,
    }
    assert not [body for body in collector.bodies if b"quince" in body or b"987654" in body]


async def test_text_is_sent_on_request_but_never_a_secret(cli, model, collector):
    model.script(Call("calculator", expression="6*7"), f"It is 42, and {TOKEN}.")
    options = {CAPTURE: '"SPAN_ONLY"', "OTEL_SERVICE_NAME": "helpdesk"}
    finished = await cli("ask", f"Six sevens? {model.api_key}", **collector.env(), **options)

    [tool] = collector.named("execute_tool calculator")
    assert json.loads(tool.attributes["gen_ai.tool.call.arguments"]) == {"expression": "6*7"}
    assert (tool.attributes["gen_ai.tool.call.result"], tool.resource["service.name"]) == ("42", "helpdesk")
    last = collector.named("chat fake-model")[-1].attributes
    sent = json.loads(last["gen_ai.input.messages"])
    assert [part["type"] for message in sent[-3:] for part in message["parts"]] == [
        "text",
        "tool_call",
        "tool_call_response",
    ]
    assert "Six sevens?" in sent[-3]["parts"][0]["content"]
    [reply] = json.loads(last["gen_ai.output.messages"])
    assert reply["parts"] == [{"type": "text", "content": "It is 42, and [redacted]."}]
    everything = b"".join(collector.bodies) + (finished.out + finished.err).encode()
    assert TOKEN.encode() not in everything
    assert model.api_key.encode() not in everything


@pytest.mark.timeout(25)  # the SDK alone would wait 30 s
async def test_a_hanging_collector_holds_up_neither_the_answer_nor_the_exit(cli, collector):
    collector.hangs = True
    options = {"OTEL_EXPORTER_OTLP_TIMEOUT": "600", "OTEL_BSP_SCHEDULE_DELAY": "1"}
    finished = await cli("ask", "/run calculator 6*7", **collector.env(), **options)
    assert (finished.status, finished.out.strip(), len(collector.bodies)) == (0, "42", 1)


async def test_unset_no_tracer_or_exporter_is_imported(cli):
    """redis-py imports the SDK's metrics by itself, wherever they are installed."""
    finished = await cli("ask", "/run calculator 6*7", PYTHONPROFILEIMPORTTIME="1")
    assert "bot.telemetry.timeline" in finished.err
    assert not re.search(
        r"bot\.telemetry\.otel\b|opentelemetry\.(exporter|sdk\.trace)|protobuf", finished.err
    )


async def test_doctor_tries_the_collector_with_its_headers(cli, model, collector):
    model.respond = lambda _: "Hello."
    assert "ok      Traces: sent to 127.0.0.1" in (await cli("doctor", **collector.env())).out
    wrong = collector.env() | {"OTEL_EXPORTER_OTLP_HEADERS": "Authorization Bearer lacks-its-equals-sign"}
    finished = await cli("doctor", **wrong)
    assert "warning Traces: the collector at 127.0.0.1" in finished.out
    assert "lacks-its-equals-sign" not in finished.out + finished.err


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.http", None)
    with pytest.raises(SettingsError, match="the extra `otel` is missing"):
        trace_settings(NOWHERE)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "127.0.0.1:1"}, "full address"),
        (NOWHERE | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "http/protobuf"),
    ],
)
def test_what_cannot_work_is_named(variables, cause):
    with pytest.raises(SettingsError, match=cause):
        trace_settings(variables)


@pytest.mark.parametrize("switch", [{"OTEL_SDK_DISABLED": "TRUE"}, {"OTEL_TRACES_EXPORTER": "none"}])
def test_the_standard_switches_turn_traces_off(switch):
    assert trace_settings(NOWHERE)
    assert trace_settings(NOWHERE | switch) is None


def test_credentials_are_secrets_but_a_tenants_name_is_not():
    variables = {
        "OTEL_EXPORTER_OTLP_TRACES_HEADERS": "x-scope-orgid=production, Authorization=Basic%20cGs6c2s%3D",
        "OTEL_EXPORTER_OTLP_ENDPOINT": "http://me:open-sesame@127.0.0.1:1",
    }
    secrets = set(trace_secrets(variables))
    assert {"cGs6c2s=", "open-sesame"} <= secrets
    assert "production" not in secrets
