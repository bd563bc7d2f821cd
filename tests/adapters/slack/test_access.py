"""Whom the bot answers, where Slack differs: outsiders, and the scope for user groups."""

import pytest

from adapters.slack.doctor import check
from adapters.slack.settings import SlackSettings
from tests.contract.support import ask, typed
from tests.fakes.platform import eventually
from tests.harness import running_bot

ELSEWHERE = {"team_id": "TELSEWHERE", "enterprise_user": {"enterprise_id": "EOTHER", "teams": ["TELSEWHERE"]}}


@pytest.fixture
async def bot(slack, backends, model):
    model.respond = lambda _: "An answer."
    async with running_bot(slack, backends, admins="UVISITOR") as core:
        yield core


async def test_an_outsider_is_answered_only_when_asked_for_and_is_never_an_admin(slack, bot, model):
    slack.state.user("visitor").update(ELSEWHERE, is_admin=True)
    slack.state.user("guest").update(is_restricted=True)
    assert "other organisations" in (await typed(slack, "Hello", "visitor")).text
    assert "other organisations" in (await slack.command("status", user="visitor")).text
    assert "outsiders is off" in (await slack.command("access allow", who="UVISITOR")).text
    assert "I erased" in (await typed(slack, "/forget me", "visitor")).text
    assert model.requests == []

    await slack.command("undo")
    await ask(slack, "Hello", user="guest")
    await slack.command("config set", key="outsiders", value="on")
    await ask(slack, "Hello", user="visitor")
    assert "Only an admin" in (await slack.command("pause", user="visitor")).text
    assert "other organisations" in (await slack.command("status", user="visitor", channel="random")).text


async def test_the_message_tells_an_outsider_when_slack_will_not(slack, bot, model):
    slack.fail("users.info", "server_error", times=10)
    await slack.say("Hello", user="visitor", user_team="TELSEWHERE")
    await eventually(lambda: slack.told("visitor"))
    await ask(slack, "Hello")
    assert len(model.requests) == 1


async def test_a_message_that_names_no_workspace_waits_until_slack_says_whose_it_is(slack, bot, model):
    slack.state.user("visitor").update(ELSEWHERE)
    slack.fail("users.info", "server_error", times=2)
    await slack.say("Hello", user="visitor", team=None)
    assert "other organisations" in (await eventually(lambda: slack.told("visitor")))[0].text
    slack.fail("users.info", "server_error", times=2)
    await ask(slack, "Hello", user="bob", team=None)
    assert len(model.requests) == 1


async def test_without_the_scope_no_group_lets_anyone_in(slack, bot):
    slack.api.scopes.remove("usergroups:read")
    _, mention = slack.group("support", "bob")
    assert "lacks the scope usergroups:read" in (await slack.command("access allow", who=mention)).text
    assert "Only certain people" in (await typed(slack, "Hello", "bob")).text
    for who in ("@bob", "", "support"):
        assert "usergroups:read" in (await slack.command("access show", who=who)).text
    await slack.command("access allow", who="@carol")
    await ask(slack, "Hello", user="carol")
    [finding] = [f for f in await check(SlackSettings.model_validate(slack.env())) if f.level != "ok"]
    assert (finding.level, "usergroups:read" in finding.mend) == ("warning", True)


async def test_a_question_is_sent_again_if_its_authors_groups_could_not_be_read(slack, bot):
    _, mention = slack.group("support", "bob")
    slack.fail("usergroups.list", "server_error", times=3)
    assert "support is allowed" in (await slack.command("access allow", who=mention)).text
    await ask(slack, "Hello", user="bob")
    assert slack.told("bob") == []
