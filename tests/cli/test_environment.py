import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli.environment import VARIABLES, load_settings, settings_from
from bot.cli.platforms import AllSettings
from bot.common import redaction
from bot.common.errors import SettingsError
from bot.config import Settings
from tests.harness import ROOT

EXAMPLE = (ROOT / ".env.example").read_text()
EXAMPLE_LINES = re.findall(r"(?m)^(# .*\n)?#?([A-Z_]+)=(.*)$", EXAMPLE)


def load(dotenv, **variables):
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        patch.dict(os.environ, variables),
        patch.object(redaction, "_secrets", []),
    ):
        Path(".env").write_bytes(dotenv.encode() if isinstance(dotenv, str) else dotenv)
        return load_settings()


def test_the_example_explains_every_variable_once():
    assert sorted(name for _, name, _ in EXAMPLE_LINES) == sorted(VARIABLES)
    assert [name for comment, name, _ in EXAMPLE_LINES if not comment] == []


def test_the_example_shows_the_true_defaults():
    shown = {name: value for _, name, value in EXAMPLE_LINES if value}
    assert settings_from(shown).model_dump() == AllSettings().model_dump()
    plain = {
        field.alias
        for field in AllSettings.model_fields.values()
        if isinstance(field.default, str | int | float)
    }
    assert set(shown) == plain


def test_the_untouched_example_sets_nothing():
    settings, warnings = load(EXAMPLE)
    assert (settings.model_fields_set, warnings) == (set(), [])


def test_the_untouched_example_works_as_docker_reads_it():
    passed = dict(line.split("=", 1) for line in EXAMPLE.splitlines() if line and not line.startswith("#"))
    settings, warnings = load("", **passed)
    assert (settings.model_fields_set, warnings) == (set(), [])
    # An empty value would take the place of the image's own.
    assert not passed.keys() & set(re.findall(r"(THREADHAND_\w+)=", (ROOT / "Dockerfile").read_text()))


@pytest.mark.parametrize(
    "dotenv",
    [
        "THREADHAND_CONTACT=zoë@example.org",
        'THREADHAND_CONTACT="zoë@example.org"\n',
        "THREADHAND_CONTACT='zoë@example.org'\n",
        "THREADHAND_CONTACT=“zoë@example.org”\n",
        "export THREADHAND_CONTACT=zoë@example.org\n",
        "  THREADHAND_CONTACT  =  zoë@example.org \t\n",
        "THREADHAND_CONTACT=zoë@example.org # me\nDISCORD_TOKEN= # later\n",
        "DISCORD_TOKEN=\r\nTHREADHAND_CONTACT=zoë@example.org\r\n",
        "DISCORD_TOKEN=\rTHREADHAND_CONTACT=zoë@example.org\r",
        "threadhand_contact=zoë@example.org\n",
        "THREADHAND_CONTACT=zoë@example.org\n".encode("utf-8-sig"),
        "THREADHAND_CONTACT=zoë@example.org\r\n".encode("utf-16"),
        "THREADHAND_CONTACT=zoë@example.org\r\n".encode("cp1252"),
        EXAMPLE + "THREADHAND_CONTACT=zoë@example.org\n",
        "THREADHAND_CONTACT=zoë@example.org\n" + EXAMPLE,
    ],
    ids=range(15),
)
def test_dotenv_as_people_save_it(dotenv):
    settings, warnings = load(dotenv)
    assert (settings.contact, settings.model_fields_set, warnings) == ("zoë@example.org", {"contact"}, [])


def test_a_value_is_taken_literally():
    assert load("THREADHAND_CONTACT=a#b${HOME}=c")[0].contact == "a#b${HOME}=c"


def test_a_quoted_value_may_span_lines():
    settings, warnings = load('THREADHAND_CONTACT="-----BEGIN KEY-----\nab+/\ncd=\n-----END KEY-----"\n')
    assert (settings.contact, warnings) == ("-----BEGIN KEY-----\nab+/\ncd=\n-----END KEY-----", [])


def test_the_environment_wins_unless_it_is_empty():
    settings, _ = load("THREADHAND_PORT=1\nTHREADHAND_HOST=a", THREADHAND_PORT='"2"', THREADHAND_HOST="")
    assert (settings.port, settings.host) == (2, "a")


def test_a_broken_line_is_named_but_not_quoted_and_the_rest_is_read():
    settings, [warning] = load("# keys\n\nsk-pasted by itself\nTHREADHAND_PORT=1\n")
    assert settings.port == 1
    assert "line 3" in warning
    assert "sk-pasted" not in warning


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("THREADHAND_MODLE", "THREADHAND_MODEL?"),
        ("THREADHAND_REDIS_URL", "mean REDIS_URL?"),
        ("THREADHAND_XYZZY", ".env.example"),
        ("DISCORD_BOT_TOKEN", "DISCORD_TOKEN?"),
        ("OPENAI_KEY", "OPENAI_API_KEY?"),
        ("OPEN_AI_API_KEY", "OPENAI_API_KEY?"),
        ("MODEL", "THREADHAND_MODEL?"),
    ],
)
def test_a_misspelt_variable_is_pointed_out(name, advice):
    _, [warning] = load(f"{name}=x")
    assert warning.startswith(name)
    assert advice in warning


def test_the_variables_of_operators_tools_draw_no_warning():
    assert load("GITHUB_TOKEN=x\nHF_TOKEN=x\nCRM_API_KEY=x\nCLINIC_BOOKINGS_FILE=x")[1] == []


@pytest.mark.parametrize(
    ("variables", "mend"),
    [
        ({"THREADHAND_PORT": "eighty"}, "integer"),
        ({"THREADHAND_PORT": "80 # web"}, "line of its own"),
        ({"THREADHAND_PORT": "tcp://10.0.0.1:8080"}, "Kubernetes"),
        ({"THREADHAND_LEASE_SECONDS": "0"}, "0.5"),
        ({"THREADHAND_TIMEZONE": "Mars"}, "Europe/London"),
        ({"THREADHAND_MODEL_API": "completions"}, "'chat' or 'responses'"),
        ({"OPENAI_BASE_URL": "localhost:11434"}, "http://"),
        ({"THREADHAND_MODEL": "llama3"}, "OPENAI_BASE_URL"),
        ({"THREADHAND_FALLBACK_MODEL": "llama3"}, "THREADHAND_FALLBACK_BASE_URL"),
        ({"THREADHAND_PRICE_INPUT": "1"}, "THREADHAND_PRICE_OUTPUT"),
        ({"THREADHAND_DISCORD_SHARD_IDS": "3"}, "THREADHAND_DISCORD_SHARD_COUNT"),
        ({"SLACK_BOT_TOKEN": "xoxb-1"}, "SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xapp-1", "SLACK_APP_TOKEN": "xoxb-1"}, "belongs in SLACK_APP_TOKEN"),
    ],
)
def test_a_bad_setting_is_named_with_its_mend(variables, mend):
    with pytest.raises(SettingsError) as raised:
        load("", **variables)
    assert next(iter(variables)) in str(raised.value)
    assert mend in str(raised.value)


def test_the_misspelling_behind_a_bad_setting_is_told_with_it():
    with pytest.raises(SettingsError, match=r"(?s)THREADHAND_MODEL needs.*Did you mean OPENAI_API_KEY"):
        load("THREADHAND_MODEL=big\nOPENAI_APIKEY=x")


_PIECES = ["THREADHAND_PORT", "THREADHAND_DATA_DIR", "THREADHAND_TIMEZONE", "export ", *"='\"\\ #~\0\r\n1é"]


@given(st.binary() | st.lists(st.sampled_from(_PIECES)).map("".join))
def test_any_file_gives_settings_or_a_named_error(dotenv):
    try:
        assert isinstance(load(dotenv)[0], Settings)
    except SettingsError as error:
        assert any(name in str(error) for name in VARIABLES)
