import json
import re
from urllib.parse import unquote

import jsonschema
import pytest

from adapters.slack.doctor import check
from adapters.slack.settings import SlackSettings, conflicts
from adapters.slack.setup import manifest, setup_text
from tests.fakes.slack.state import SCOPES

SOCKET = SlackSettings()
HTTP = SlackSettings(slack_signing_secret="a-signing-secret")


@pytest.mark.parametrize("settings", [SOCKET, HTTP])
def test_the_manifest_passes_slacks_schema(shared, settings):
    jsonschema.validate(
        manifest(settings), json.loads((shared / "specs/slack-manifest.schema.json").read_text())
    )


def test_the_manifest_declares_no_agent_so_that_guests_can_ask():
    assert "agent" not in json.dumps(manifest(SOCKET))
    assert set(manifest(SOCKET)["oauth_config"]["scopes"]["bot"]) == set(SCOPES) - {"assistant:write"}


@pytest.mark.parametrize(
    ("settings", "variable", "addresses"), [(SOCKET, "SLACK_APP_TOKEN", 0), (HTTP, "SLACK_SIGNING_SECRET", 3)]
)
def test_the_link_carries_the_manifest_for_the_chosen_way_in(settings, variable, addresses):
    text = setup_text(settings)
    linked = unquote(re.search(r"manifest_json=(\S+)", text)[1])
    assert json.loads(linked) == manifest(settings)
    assert json.loads(linked)["settings"]["socket_mode_enabled"] is (addresses == 0)
    assert linked.count("/slack/events") == addresses
    assert variable in text
    assert "a-signing-secret" not in text


async def faults(slack, **variables):
    settings = SlackSettings.model_validate(slack.env() | variables)
    if refused := list(conflicts(settings)):  # doctor stops at these
        return refused
    findings = await check(settings)
    assert all(finding.mend for finding in findings if finding.level != "ok")
    return [finding.detail for finding in findings if finding.level == "fault"]


@pytest.mark.parametrize("http", [False, True])
async def test_doctor_passes_a_good_install(slack, http):
    findings = await check(SlackSettings.model_validate(slack.env(http=http)))
    assert [finding.level for finding in findings] == ["ok"] * 3


@pytest.mark.parametrize("variable", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
@pytest.mark.parametrize("value", ["wrong", "xoxb-one\ntwo", "xoxb-“pasted”", None])
async def test_doctor_names_a_wrong_or_missing_token(slack, variable, value):
    [fault] = await faults(slack, **{variable: value})
    assert variable in fault


async def test_doctor_names_each_missing_scope(slack):
    slack.api.scopes -= {"files:read", "users:read", "assistant:write"}
    assert [fault.split()[1] for fault in await faults(slack)] == ["files:read,", "users:read,"]


async def test_doctor_tells_an_outage_from_a_wrong_token(slack):
    slack.fail("auth.test", "server_error")
    assert await faults(slack) == ["Slack did not answer (HTTP 503)."]


async def test_doctor_says_when_guests_are_shut_out(slack):
    settings = SlackSettings.model_validate(slack.env())
    assert "bars guests" in (await check(settings))[1].detail
    slack.api.scopes.remove("assistant:write")
    assert (await check(settings))[1].detail == "All are granted."
