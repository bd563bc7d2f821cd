"""The stand-ins hold every test's calls to the vendors' specs. Where those are absent, this file says so."""

import pytest

from tests.contract.support import ask
from tests.fakes.discord import rules as discord_rules
from tests.fakes.slack import rules as slack_rules


@pytest.fixture(autouse=True)
def _needs_specs(specs):
    if not specs:
        pytest.skip(
            "../shared is absent, so no test's calls were checked against Slack's and Discord's specs"
        )


async def test_a_question_and_a_command_keep_to_the_spec(chat, bot, model):
    model.script("Hello.")
    assert (await ask(chat, "Hello")).text == "Hello."
    assert "calculator" in (await chat.command("tools list")).text
    assert chat.violations == []


@pytest.mark.parametrize("arguments", [{"text": "Hi"}, {"channel": "C1", "colour": "red"}])
def test_slacks_spec_refuses_a_missing_or_unknown_argument(specs, arguments):
    spec = slack_rules.Specs(specs)
    spec.check("chat.postMessage", {"channel": "C1", "text": "Hi"})
    with pytest.raises(slack_rules.Refusal):
        spec.check("chat.postMessage", arguments)


def test_discords_spec_refuses_a_wrong_type(specs):
    route = ("POST", "/channels/{channel_id}/messages")
    discord_rules.check_against_spec(specs, *route, {"content": "Hi"})
    with pytest.raises(discord_rules.Refusal):
        discord_rules.check_against_spec(specs, *route, {"content": 7})
