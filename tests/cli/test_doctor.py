import re

import pytest

from bot.store import keys
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Call, HttpError, tool_names
from tests.fakes.redis_servers import RedisServer
from tests.fakes.slack import FakeSlack

WORKS = Call("calculator", expression="1234 * 5678")
# The tools that are slow to try are left out wherever they are not the subject.
QUICK = {"THREADHAND_ALLOWED_TOOLS": "date"}


@pytest.fixture
async def slack():
    async with FakeSlack() as fake:
        yield fake


@pytest.fixture
async def discord():
    async with FakeDiscord() as fake:
        yield fake


def faults(finished):
    """Each fault with its mend, by subject."""
    found = dict(re.findall(r"(?m)^FAULT +([^:]+): (.*(?:\n .*)*)", finished.out))
    assert finished.status == (1 if found else 0), finished
    assert "Traceback" not in finished.err
    return found


async def test_a_good_install_passes_with_every_part_tried(cli, model, slack, discord):
    model.script(WORKS)
    finished = await cli("doctor", THREADHAND_CONTACT="ops@example.org", **slack.env(), **discord.env())
    assert faults(finished) == {}
    assert "warning" not in finished.out
    for tool in ("calculator", "date", "python", "wikipedia", "podcasts", "web_search"):
        assert f"Tool {tool}: answered" in finished.out
    assert all(part in finished.out for part in ("Slack scopes", "Discord intent", "called a tool"))


async def test_every_tool_is_sent_and_a_refused_one_is_named(cli, model, tmp_path):
    source = """from bot.tool import tool
@tool
def {}(at: tuple[int, str]) -> str:
    "Draws."
    return ""
"""
    (tmp_path / "mine.py").write_text(source.format("plot") + source.format("chart"))
    model.script(HttpError(400, "Invalid schema for function 'chart': too deep."), WORKS)
    finished = await cli("doctor", THREADHAND_TOOLS_DIR=str(tmp_path), THREADHAND_ALLOWED_TOOLS="plot,chart")
    assert faults(finished).keys() == {"Tool chart"}
    assert tool_names(model.requests[-1]) == ["calculator", "plot"]
    assert "8,192 tokens (a guess)" in finished.out


async def test_wrong_tokens_and_a_wrong_key(cli, slack, discord):
    wrong = {
        "SLACK_BOT_TOKEN": "xoxb-not-the-token",
        "DISCORD_TOKEN": "not-the-token-either",
        "OPENAI_API_KEY": "sk-not-the-key",
    }
    finished = await cli("doctor", **slack.env() | discord.env() | wrong, **QUICK)
    found = faults(finished)
    assert found.keys() == {"Slack bot token", "Discord", "Model fake-model"}
    assert all(name in fault for name, fault in zip(wrong, found.values(), strict=True))
    assert "not-the-" not in finished.out + finished.err


async def test_a_missing_scope_a_missing_intent_and_a_wrong_model_name(cli, slack, discord):
    slack.api.scopes -= {"files:read"}
    discord.gateway.content_intent_enabled = False
    found = faults(await cli("doctor", THREADHAND_MODEL="absent", **slack.env(), **discord.env(), **QUICK))
    assert found.keys() == {"Slack scopes", "Discord intent", "Model absent"}
    assert "Add files:read" in found["Slack scopes"]
    assert "Message Content Intent" in found["Discord intent"]
    assert "Set THREADHAND_MODEL to a model that this server has" in found["Model absent"]


async def test_an_evicting_redis_and_models_that_cannot_call_tools(cli, model, tmp_path):
    model.models.append("spare")
    model.script("About seven million.", HttpError(400, "spare does not support tools"))
    with RedisServer(tmp_path / "redis", options=("--maxmemory-policy", "allkeys-lru")) as server:
        found = faults(await cli("doctor", REDIS_URL=server.url, THREADHAND_FALLBACK_MODEL="spare", **QUICK))
    assert found.keys() == {"Redis", "Model fake-model", "Model spare"}
    assert "noeviction" in found["Redis"]
    assert "Set THREADHAND_MODEL to a model that can call tools" in found["Model fake-model"]
    assert "Set THREADHAND_FALLBACK_MODEL to a model that can call tools" in found["Model spare"]


async def test_nothing_reachable_a_broken_tool_file_and_a_misspelling(cli, tmp_path):
    (tmp_path / "broken.py").write_text("\ndef (")
    finished = await cli(
        "doctor",
        REDIS_URL="redis://127.0.0.1:1",
        OPENAI_BASE_URL="http://127.0.0.1:1/v1",
        THREADHAND_WIKIPEDIA_URL="http://127.0.0.1:1/",
        THREADHAND_ALLOWED_TOOLS="wikipedia,calculater",
        THREADHAND_TOOLS_DIR=str(tmp_path),
        THREADHAND_CONTCT="ops@example.org",
    )
    found = faults(finished)
    assert found.keys() == {"Redis", "Tool wikipedia", "Tools", "Model fake-model"}
    assert "REDIS_URL" in found["Redis"]
    assert "broken.py" in found["Tools"]
    assert "OPENAI_BASE_URL" in found["Model fake-model"]
    assert "Did you mean THREADHAND_CONTACT?" in finished.out
    assert "Did you mean calculator?" in finished.out


async def test_data_of_a_newer_version_and_a_platform_with_no_model(cli, redis, slack):
    redis.command("SET", keys.FORMAT, 999)
    no_model = dict.fromkeys(["OPENAI_API_KEY", "OPENAI_BASE_URL", "THREADHAND_MODEL"])
    found = faults(await cli("doctor", **slack.env(), **no_model, **QUICK))
    assert "format version 999" in found["Redis"]
    assert "OPENAI_API_KEY" in found["Model"]
