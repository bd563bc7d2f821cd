import json
import subprocess
import sys

import pytest

from tests.harness import ROOT


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bot.cli", "--help"]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "bot.cli.main" in loaded
    assert not loaded & {"asyncio", "pydantic", "openai", "redis", "rich"}
    assert all(name in finished.stdout for name in ("run", "chat", "ask", "setup", "doctor"))


async def test_version(cli):
    assert (await cli("--version")).out.startswith("threadhand 0.")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["aks", "hello"], "invalid choice"),
        (["ask"], "TEXT"),
        (["ask", " "], "TEXT is empty"),
        (["ask", "--channel", "", "hello"], "--channel"),
        (["ask", "--file", "absent.csv", "hello"], "absent.csv"),
        (["setup", "teams"], "slack"),
        (["run"], "SLACK_BOT_TOKEN or DISCORD_TOKEN"),
    ],
)
async def test_bad_usage_exits_with_2(cli, arguments, complaint):
    finished = await cli(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert complaint in finished.err
    assert "Traceback" not in finished.err


async def test_every_bad_setting_is_named_at_once_and_none_is_quoted(cli):
    finished = await cli("ask", "hello", THREADHAND_PORT="sk-in-the-wrong-line", THREADHAND_TIMEZONE="Mars")
    assert (finished.status, finished.out) == (2, "")
    assert "THREADHAND_PORT" in finished.err
    assert "THREADHAND_TIMEZONE: give a time zone" in finished.err
    assert "sk-in-the-wrong-line" not in finished.err


async def test_an_unreachable_redis_is_named_without_its_password(cli):
    finished = await cli("ask", "hello", REDIS_URL="redis://:hunter2hunter2@127.0.0.1:1")
    assert finished.status == 2
    assert "REDIS_URL" in finished.err
    assert "hunter2" not in finished.err


async def test_a_token_makes_run_the_default_and_it_wants_a_model(cli):
    no_model = dict.fromkeys(["OPENAI_API_KEY", "OPENAI_BASE_URL", "THREADHAND_MODEL"])
    finished = await cli(DISCORD_TOKEN="a-token", **no_model)
    assert finished.status == 2
    assert "No model is chosen" in finished.err


async def test_a_dotenv_from_notepad_is_read_and_its_misspelling_is_pointed_out(cli, model, tmp_path):
    lines = [f'export OPENAI_API_KEY = "{model.api_key}" ', "THREADHAND_TIMEZONR=Europe/Paris"]
    text = (ROOT / ".env.example").read_text() + "\n".join(lines)
    (tmp_path / ".env").write_text(text, encoding="utf-8-sig", newline="\r\n")
    model.script("Hello.")
    finished = await cli("ask", "hello", OPENAI_API_KEY=None)
    assert (finished.status, finished.out) == (0, "Hello.\n")
    assert "Did you mean THREADHAND_TIMEZONE?" in finished.err


async def test_setup_slack_prints_the_manifest_alone_even_half_way_through(cli):
    finished = await cli("setup", "Slack", SLACK_BOT_TOKEN="xoxb-so-far-the-only-one")
    assert finished.status == 0
    assert json.loads(finished.out)["settings"]["socket_mode_enabled"]
    assert "manifest_json=" in finished.err


async def test_setup_discord_prints_the_invite_link_and_the_intent(cli):
    finished = await cli("setup", "discord")
    assert finished.status == 0
    assert "oauth2/authorize" in finished.out
    assert "Message Content Intent" in finished.out
