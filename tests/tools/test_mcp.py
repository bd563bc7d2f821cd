import io
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.common.redaction import MASK, redact
from bot.messages import Source
from bot.tool import TOOL_NAME, ToolError
from tests.fakes import mcp_server
from tests.fakes.mcp_server import HttpMcpServer
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import free_port
from tests.harness import ROOT
from tests.terminal import terminal
from tools.mcp import McpHub, McpServer

pytest.importorskip("mcp")
from tools.mcp.convert import tool_name
from tools.mcp.relay import relay

REPLY_WITH = tool_name("s", "reply.with")


def stdio(**settings):
    return McpServer(command=sys.executable, args=["-I", mcp_server.__file__], **settings)


def python(code):
    return McpServer(command=sys.executable, args=["-S", "-c", code])


def hub_of(server, environment=None, folder=ROOT):
    return McpHub({"s": server}, environment or {}, folder)


def find(hub, name):
    return next((tool for tool in hub.tools() if tool.name == name), None)


async def call(hub, tool, /, **arguments):
    found = find(hub, tool)
    return await found.run(found.arguments.model_validate(arguments), None)


@pytest.fixture
async def hub():
    async with hub_of(stdio()) as hub:
        yield hub


@pytest.fixture
async def http_hub():
    """Starts no process, so it suits a test that the transport has no bearing on."""
    with HttpMcpServer("t") as remote:
        async with hub_of(McpServer(url=remote.url, headers={"Authorization": "Bearer t"})) as hub:
            yield hub


async def test_the_example_works_with_the_sdks_own_server():
    folder = ROOT / "examples" / "mcp"
    table = tomllib.loads((folder / "threadhand.toml").read_text())["mcp"]["shopping"]
    async with McpHub({"shopping": McpServer(**table | {"command": sys.executable})}, {}, folder) as hub:
        await eventually(hub.tools)
        assert [(tool.name, tool.needs_approval, tool.side_effects) for tool in hub.tools()] == [
            ("shopping__add", True, True),
            ("shopping__show", False, False),
        ]
        await call(hub, "shopping__add", item="tea")
        assert (await call(hub, "shopping__show")).text == "tea"


async def test_every_page_of_tools_is_offered_and_arguments_are_checked(hub):
    assert (len(hub.tools()), hub.problems()) == (6, [])
    assert find(hub, "s__add").schema.parameters["required"] == ["a", "b"]
    assert (await call(hub, "s__add", a=2, b="3")).text == "5"
    for arguments, mistake in [
        ({"a": 1}, "'b' is a required"),
        ({"a": 1, "b": "x"}, "b: 'x' is not of type"),
    ]:
        with pytest.raises(ValidationError, match=mistake):
            await call(hub, "s__add", **arguments)


@pytest.mark.parametrize(
    ("approval", "add", "crash"),
    [
        (True, (True, True), (True, True)),
        (False, (False, False), (False, True)),
        (["crash"], (True, True), (False, True)),
    ],
)
async def test_approval_and_side_effects(approval, add, crash):
    async with hub_of(stdio(approval=approval, tools=["add", "crash", "misspelt"])) as hub:
        assert [(tool.needs_approval, tool.side_effects) for tool in hub.tools()] == [add, crash]
        assert hub.problems() == ["MCP server s: has no tool named 'misspelt'"]


async def test_every_kind_of_result_becomes_text(http_hub):
    content = [
        {"type": "text", "text": "Found"},
        {"type": "resource", "resource": {"uri": "file:///a", "text": "Body"}},
        {"type": "resource_link", "name": "Page", "uri": "https://example.com/a"},
        {"type": "image", "data": "AA==", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///out/Q1%20report.pdf", "blob": "JVBERg=="}},
        {"type": "audio", "data": "A", "mimeType": "audio/mpeg"},
    ]
    result = await call(http_hub, REPLY_WITH, content=content)
    assert result.text.startswith("Found\nBody\nPage: https://example.com/a\n[audio.mp3 left out")
    assert "[image.png is sent" in result.text
    assert [(file.name, file.content) for file in result.files] == [
        ("image.png", b"\0"),
        ("Q1 report.pdf", b"%PDF"),
    ]
    assert result.sources == [Source(title="Page", url="https://example.com/a")]
    assert (await call(http_hub, REPLY_WITH, content=[], structuredContent={"n": 1})).text == '{"n": 1}'
    assert (await call(http_hub, REPLY_WITH, content=[])).empty
    with pytest.raises(ToolError, match=r"^Found$"):
        await call(http_hub, REPLY_WITH, content=content[:1], isError=True)
    with pytest.raises(ToolError, match="cannot be used"):
        await call(http_hub, REPLY_WITH, content="nonsense")


async def test_new_tools_appear_and_a_bad_schema_spoils_only_its_own(hub):
    await call(
        hub, "s__grow", name="bad", inputSchema={"type": "object", "properties": {"a": {"type": "text"}}}
    )
    odd = {"a": {"$ref": "urn:elsewhere"}, "b": {"pattern": r"\p{L}"}}
    await call(hub, "s__grow", name="new", inputSchema={"type": "object", "properties": odd})
    await eventually(lambda: find(hub, "s__new"))
    assert (await call(hub, "s__new", a=1)).empty and (await call(hub, "s__new", b="é")).empty
    (problem,) = hub.problems()
    assert "'bad' has an invalid schema" in problem


async def test_a_child_gets_only_what_it_was_given_and_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-ours")
    server = stdio(env={"GIVEN": "${THEIRS}", "MODE": "${UNSET:-plain}"})
    async with hub_of(server, {**os.environ, "THEIRS": "given-to-the-child"}, tmp_path) as hub:
        process = json.loads((await call(hub, "s__process")).text)
    assert (process["env"]["GIVEN"], process["env"]["MODE"]) == ("given-to-the-child", "plain")
    assert not {"SLACK_BOT_TOKEN", "THEIRS"} & process["env"].keys()
    assert Path(process["folder"]) == tmp_path
    assert redact("given-to-the-child") == MASK
    with pytest.raises(ProcessLookupError):
        os.kill(process["id"], 0)


@pytest.mark.parametrize("fault", ["crash", "freeze"])
async def test_a_dead_or_hung_server_is_restarted_and_the_call_is_not_resent(tmp_path, fault):
    async with hub_of(stdio(env={"JOURNAL": "journal"}, timeout=1), folder=tmp_path) as hub:
        with pytest.raises(ToolError, match="may or may not have taken effect"):
            await call(hub, f"s__{fault}")
        await eventually(hub.problems)
        assert (await call(hub, "s__add", a=1, b=1)).text == "2"
        assert hub.problems() == []
    assert (tmp_path / "journal").read_text().split() == [fault, "add"]


async def test_broken_servers_take_nothing_else_down(monkeypatch):
    monkeypatch.setattr("tools.mcp.hub.START_SECONDS", 0.1)
    servers = {
        "good": stdio(tools=["add"]),
        "unset": stdio(env={"KEY": "${NOT_SET}"}),
        "missing": McpServer(command="./no-such-program"),
        "exits": python("import sys; sys.stdin.readline(); sys.exit('needs a licence')"),
        "silent": python("import sys; sys.stdin.read()"),
        "closed": McpServer(url=f"http://127.0.0.1:{free_port()}/mcp"),
    }
    causes = [
        "NOT_SET",
        "no-such-program",
        "needs a licence",
        "silent: has not answered",
        "closed: could not be",
    ]
    async with McpHub(servers, {}, ROOT) as hub:
        await eventually(lambda: hub.tools() and all(cause in str(hub.problems()) for cause in causes))
        assert (await call(hub, "good__add", a=1, b=2)).text == "3"


async def test_http_sends_headers_and_survives_a_lost_session():
    with HttpMcpServer("the-right-token") as remote:
        server = McpServer(url=remote.url, headers={"Authorization": "Bearer ${TOKEN}"})
        async with hub_of(server, {"TOKEN": "the-right-token"}) as hub:
            assert (await call(hub, "s__add", a=1, b=2)).text == "3"
            remote.sessions.clear()
            with pytest.raises(ToolError, match="nothing was done"):
                await call(hub, "s__add", a=1, b=2)
            assert (await call(hub, "s__add", a=2, b=2)).text == "4"
        assert remote.sessions == {}
        async with hub_of(server, {"TOKEN": "the-wrong-token"}) as hub:
            assert "HTTP 401" in hub.problems()[0]


async def test_a_call_to_a_server_that_stays_down_says_so(monkeypatch):
    monkeypatch.setattr("tools.mcp.link.RECONNECT_WAIT", 0.05)
    monkeypatch.setattr("tools.mcp.link.CHECK_SECONDS", 0.05)
    with HttpMcpServer("t") as remote:
        async with hub_of(McpServer(url=remote.url, headers={"Authorization": "Bearer t"})) as hub:
            remote.token = "revoked"
            await eventually(hub.problems)
            with pytest.raises(ToolError, match="not available, so nothing was done"):
                await call(hub, "s__add", a=1, b=2)


def test_without_the_sdk_the_problem_names_the_extra():
    program = """
import asyncio, pathlib, sys
sys.modules["mcp"] = None
from tools.mcp import McpHub, McpServer
async def main():
    async with McpHub({"s": McpServer(command="true")}, {}, pathlib.Path()) as hub:
        print(hub.tools(), hub.problems())
asyncio.run(main())
"""
    said = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert said.stdout.startswith("[] ['MCP server s: needs the mcp extra")


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"command": "a", "url": "http://127.0.0.1"},
        {"command": "a", "headers": {"a": "b"}},
        {"url": "http://127.0.0.1", "args": ["a"]},
        {"url": "ftp://127.0.0.1"},
        {"command": "a", "aproval": False},
        {"command": "a", "approval": "no"},
        {"command": "a", "timeout": 0},
    ],
)
def test_a_bad_table_is_refused(table):
    with pytest.raises(ValidationError):
        McpServer(**table)


long_names = st.text("ab", max_size=10).map(lambda end: "a" * 60 + end)  # alike up to where they are cut
names = st.text("a_. é", min_size=1, max_size=4) | long_names


@given(st.sets(st.tuples(names, names), min_size=10))
def test_names_are_valid_and_never_clash(pairs):
    mapped = {tool_name(*pair) for pair in pairs | {("a", "_a"), ("a_", "a")}}
    assert len(mapped) == len(pairs | {("a", "_a"), ("a_", "a")})
    assert all(map(TOOL_NAME.fullmatch, mapped))


@pytest.mark.parametrize(
    ("texts", "structured", "added"),
    [
        (["Found 2 rows"], {"rows": [4, 5]}, True),
        (['{\n  "rows": [4, 5]\n}'], {"rows": [4, 5]}, False),
        (["7"], {"result": 7}, False),
        (["tea", "rice"], {"result": ["tea", "rice"]}, False),
    ],
)
async def test_structured_content_is_kept_unless_the_text_repeats_it(http_hub, texts, structured, added):
    content = [{"type": "text", "text": text} for text in texts]
    result = await call(http_hub, REPLY_WITH, content=content, structuredContent=structured)
    assert result.text == "\n".join(texts + [json.dumps(structured)] * added)


async def test_arguments_take_the_type_that_the_schema_wants(hub):
    cases = [
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "7", 7),
        ({"type": ["number", "null"]}, "None", None),
        ({"oneOf": [{"type": "boolean"}, {"type": "null"}]}, "True", True),
        ({"enum": [1, 2]}, "2", 2),
        ({"type": "array", "items": {"type": "integer"}}, '["1", 2]', [1, 2]),
        ({"anyOf": [{"$ref": "#/$defs/Box"}, {"type": "null"}]}, {"side": "1.5"}, {"side": 1.5}),
        ({"type": ["string", "integer"]}, "7", "7"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 90210, "90210"),
    ]
    schema = {
        "type": "object",
        "properties": {str(n): case[0] for n, case in enumerate(cases)},
        "$defs": {"Box": {"type": "object", "properties": {"side": {"type": "number"}}}},
    }
    await call(hub, "s__grow", name="typed", inputSchema=schema)
    await eventually(lambda: find(hub, "s__typed"))
    read = find(hub, "s__typed").arguments.model_validate({str(n): case[1] for n, case in enumerate(cases)})
    assert list(read.root.values()) == [case[2] for case in cases]


async def test_a_servers_instructions_reach_the_model_while_its_tools_are_on(backends, model, tmp_path):
    table = f"command = '{sys.executable}'\nargs = ['-I', '{mcp_server.__file__}']\ntools = ['add', 'grow']"
    (tmp_path / "bot.toml").write_text(f"[mcp.s]\n{table}")
    async with terminal(backends, config=tmp_path / "bot.toml") as say:
        for disabled, times in [((), 1), (("add", "grow"), 0)]:
            for name in disabled:
                await say(f"/tools disable s__{name}")
            model.script("Hello.")
            await say("Hi")
            assert json.dumps(model.requests[-1]).count("Add before you grow.") == times


GROWING_SERVER = """
from mcp.server.mcpserver import Context, MCPServer
server = MCPServer("growing")
@server.tool()
async def grow(name: str, context: Context) -> str:
    server.add_tool(lambda: "new", name=name)
    await context.notify_tools_changed()
    return "grown"
server.run()
"""


async def test_a_change_is_heard_at_once_on_the_newest_protocol(monkeypatch):
    monkeypatch.setattr("tools.mcp.link.CHECK_SECONDS", 600)
    async with hub_of(McpServer(command=sys.executable, args=["-c", GROWING_SERVER])) as hub:
        await eventually(hub.tools)
        for name in ("first", "second"):
            await call(hub, "s__grow", name=name)
            await eventually(lambda name=name: find(hub, f"s__{name}"))


@pytest.mark.parametrize("transport", ["stdio", "json"])
async def test_an_oversized_reply_fails_only_its_own_call(monkeypatch, transport):
    monkeypatch.setattr("tools.mcp.transport.LARGEST_REPLY", 2**17)
    with HttpMcpServer("t") as remote:
        remote.plain_json = True
        http = McpServer(url=remote.url, headers={"Authorization": "Bearer t"})
        async with hub_of(stdio() if transport == "stdio" else http) as hub:
            with pytest.raises(ToolError, match=r"over 0\.125 MB"):
                await call(hub, REPLY_WITH, content=[{"type": "text", "text": "x" * 2**19}])
            assert (await call(hub, "s__add", a=1, b=2)).text == "3"


def test_the_relay_finds_an_id_that_follows_the_result():
    large, sink = (
        json.dumps({"result": {"id": 1, "text": "x" * 200}, "jsonrpc": "2.0", "id": 7}),
        io.BytesIO(),
    )
    relay(io.BytesIO(f"{large}\n{'y' * 200}\nnext\n".encode()), sink, 100)
    refusal, following = sink.getvalue().splitlines()
    assert (json.loads(refusal)["id"], following) == (7, b"next")
