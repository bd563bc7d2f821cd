import pytest

from adapters.discord.doctor import check
from adapters.discord.settings import DiscordSettings
from adapters.discord.setup import setup_text
from tests.adapters.discord.support import settings_for
from tests.fakes.discord.world import BOT_ID, TOKEN


async def test_setup_makes_the_invite_link_from_the_token_alone(fake):
    text = await setup_text(settings_for(fake))
    assert f"client_id={BOT_ID}&scope=bot+applications.commands&permissions=309237763072" in text
    assert "Message Content Intent" in text
    assert TOKEN not in text
    assert not fake.http.calls


@pytest.mark.parametrize(("token", "step"), [(None, "New Application"), ("é.secret", "does not look like")])
async def test_setup_without_a_usable_token_says_how_to_get_one(token, step):
    text = await setup_text(DiscordSettings(discord_token=token))
    assert step in text
    assert "client_id=APPLICATION_ID" in text


async def test_doctor_passes_a_good_install_without_using_a_login(fake):
    assert [finding.level for finding in await check(settings_for(fake))] == ["ok"] * 3
    assert fake.gateway.identifies == 0


@pytest.mark.parametrize(
    ("spoil", "settings", "detail", "mend"),
    [
        (lambda fake: None, {"DISCORD_TOKEN": "wrong"}, "DISCORD_TOKEN", "Reset Token"),
        (lambda fake: None, {"THREADHAND_ALLOWED_WORKSPACES": "T1"}, "allowed", "ALLOWED_WORKSPACES"),
        (lambda fake: vars(fake.gateway).update(content_intent_enabled=False), {}, "off", "Content Intent"),
        (lambda fake: vars(fake.gateway).update(logins_left=2), {}, "only 2", "restarting"),
        (lambda fake: vars(fake.rest).update(interactions_endpoint_url="x"), {}, "elsewhere", "Endpoint"),
        (lambda fake: fake.leave("threadhand"), {}, "no server", f"client_id={BOT_ID}"),
        (lambda fake: fake.deny("send_in_threads"), {}, "lacks Send Messages in Threads", "role"),
        (lambda fake: fake.fail("login", "server_error"), {}, "503", "network"),
        (lambda fake: fake.fail("login", "closed"), {}, "THREADHAND_DISCORD_API_URL", "/api/v10"),
    ],
)
async def test_doctor_names_each_fault_and_its_mend(fake, spoil, settings, detail, mend):
    spoil(fake)
    (fault,) = [finding for finding in await check(settings_for(fake, **settings)) if finding.level != "ok"]
    assert detail in fault.detail
    assert mend in fault.mend


async def test_a_public_bot_is_warned_of_unless_its_servers_are_listed(fake):
    assert "Public Bot" in await setup_text(settings_for(fake))
    fake.rest.public_bot = True
    [warning] = [finding for finding in await check(settings_for(fake)) if finding.level != "ok"]
    assert (warning.level, "Public Bot" in warning.mend) == ("warning", True)
    listed = settings_for(fake, THREADHAND_ALLOWED_WORKSPACES=fake.workspace_id("main"))
    assert {finding.level for finding in await check(listed)} == {"ok"}
