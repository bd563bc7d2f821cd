import logging

import pytest

from adapters.discord import client, gateway
from adapters.discord.adapter import DiscordAdapter
from bot.common.errors import SettingsError
from bot.platform import Page
from tests.adapters.discord.support import RecordingCore, listening, settings_for
from tests.fakes.discord.world import TOKEN
from tests.fakes.platform import eventually


@pytest.mark.parametrize("token", ["wrong", "pasted\nbadly", "“quoted”"])
async def test_a_bad_token_names_its_variable(fake, core, token):
    adapter = DiscordAdapter(settings_for(fake, DISCORD_TOKEN=token), core)
    with pytest.raises(SettingsError, match="DISCORD_TOKEN"):
        await adapter.open()
    await adapter.close()


async def test_opening_outlasts_passing_trouble(fake, core):
    fake.fail("login", "server_error")
    fake.fail("commands", "server_error")
    fake.fail("gateway", "server_error")
    async with listening(fake, core, DISCORD_TOKEN=f"Bot {TOKEN}") as adapter:
        assert adapter.ready
        assert fake.interactions.registrations == 1
    assert not adapter.ready


@pytest.mark.parametrize(
    ("state", "mend"),
    [({"content_intent_enabled": False}, "Message Content Intent"), ({"least_shards": 2}, "SHARD_COUNT")],
)
async def test_a_fatal_close_stops_after_one_login_and_says_what_to_mend(fake, core, state, mend):
    vars(fake.gateway).update(state)
    with pytest.raises(SettingsError, match=mend):
        async with listening(fake, core):
            pass
    assert fake.gateway.identifies == 1


async def test_a_session_outlives_failed_attempts_and_replays_what_was_missed(fake, core, adapter):
    fake.gateway.accepts_connections = False
    fake.gateway.cut()
    await eventually(lambda: not adapter.ready)
    missed = await fake.say("while the line was down")
    await eventually(lambda: fake.gateway.refused_connections)
    fake.gateway.accepts_connections = True
    await eventually(lambda: adapter.ready)
    assert (await core.incoming(missed)).text == "while the line was down"
    assert (fake.gateway.identifies, fake.gateway.resumes, core.login_requests) == (1, 1, 1)


async def test_repeated_outages_do_not_wear_a_session_out(fake, core, adapter):
    for outage in range(1, 7):
        fake.gateway.accepts_connections = False
        refused = fake.gateway.refused_connections
        fake.gateway.cut()
        await eventually(lambda refused=refused: fake.gateway.refused_connections > refused)
        missed = await fake.say(f"during outage {outage}")
        fake.gateway.accepts_connections = True
        assert (await core.incoming(missed)).text == f"during outage {outage}"
    assert (fake.gateway.identifies, fake.gateway.resumes) == (1, 6)


@pytest.mark.parametrize("cause", ["request", "close code"])
async def test_other_breaks_resume_too(fake, core, ask, cause):
    if cause == "request":
        fake.gateway.ask_to_reconnect()
    else:
        await fake.gateway.close_with(4000)
    await ask()
    assert (fake.gateway.identifies, fake.gateway.resumes, len(core.received)) == (1, 1, 1)


async def test_an_unreadable_event_costs_neither_the_connection_nor_a_message(fake, core, ask):
    fake.world.publish("MESSAGE_CREATE", {}, None)
    await ask()
    assert (fake.gateway.identifies, fake.gateway.resumes, len(core.received)) == (1, 0, 1)


async def test_a_gateway_that_is_down_at_the_start_is_tried_again(fake, core):
    fake.gateway.accepts_connections = False
    async with listening(fake, core, wait=False) as adapter:
        await eventually(lambda: core.login_requests > 1)
        fake.gateway.accepts_connections = True
        await eventually(lambda: adapter.ready)
    assert fake.gateway.identifies == 1


async def test_an_invalid_session_logs_in_again_through_the_guard(fake, core, adapter, ask):
    fake.gateway.invalidate()
    await fake.connected()
    await ask()
    assert fake.gateway.identifies == core.login_requests == 2


async def test_quiet_is_healthy_but_unanswered_heartbeats_are_not(fake, core, monkeypatch):
    fake.gateway.heartbeat_seconds = 0.25
    monkeypatch.setattr(client, "SILENCE_SECONDS", 1)
    async with listening(fake, core) as adapter:
        await eventually(lambda: fake.gateway.heartbeats >= 5)
        assert (adapter.ready, fake.gateway.resumes) == (True, 0)
        fake.gateway.answers_heartbeats = fake.gateway.accepts_connections = False
        await eventually(lambda: not adapter.ready)
        fake.gateway.accepts_connections = True
        await eventually(lambda: fake.gateway.resumes)
        fake.gateway.answers_heartbeats = True
        await eventually(lambda: adapter.ready)
    assert fake.gateway.identifies == 1


@pytest.mark.parametrize("obstacle", [{"login_wait": 0.02}, {"down": True}])
async def test_no_login_goes_out_until_the_guard_allows_it(fake, core, obstacle):
    vars(core).update(obstacle)
    async with listening(fake, core, wait=False) as adapter:
        await eventually(lambda: core.login_requests > 1)
        assert (adapter.ready, fake.gateway.connections) == (False, set())
        core.login_wait, core.down = 0, False
        await eventually(lambda: adapter.ready)
    assert gateway.LOGIN_BURST + gateway.LOGINS_A_DAY < 1000


async def test_the_last_logins_of_the_day_are_left_alone(fake, core, caplog):
    fake.gateway.logins_left = 3
    async with listening(fake, core, wait=False):
        await eventually(lambda: "nearly used up" in caplog.text)
    assert fake.gateway.identifies == 0


async def test_one_replica_holds_every_shard_by_default(fake, core):
    async with listening(fake, core, THREADHAND_DISCORD_SHARD_COUNT="3"):
        for workspace in ("main", "second", "third"):
            await core.incoming(await fake.say("Hello", workspace=workspace))
    assert (fake.gateway.identifies, len(core.received)) == (3, 3)


async def test_a_replica_hears_its_own_shard_and_answers_on_any(fake, core):
    other = RecordingCore()
    async with (
        listening(fake, core, THREADHAND_DISCORD_SHARD_COUNT="2", THREADHAND_DISCORD_SHARD_IDS="0"),
        listening(fake, other, THREADHAND_DISCORD_SHARD_COUNT="2", THREADHAND_DISCORD_SHARD_IDS="1"),
    ):
        sent = await fake.say("Hello", workspace="second")
        await core.surface.post((await other.incoming(sent)).address, Page("From shard 0"), "key")
        fake.leave("alice", "main")
        dm = await core.incoming(await fake.say("Psst", channel="dm"))
    assert fake.replies(sent)[0].text == "From shard 0"
    assert (core.received, dm.conversation.follows) == ([dm], sent.workspace_id)


async def test_debug_logs_hold_no_message_and_no_token(fake, core, caplog):
    caplog.set_level(logging.DEBUG)
    async with listening(fake, core):
        incoming = await core.incoming(await fake.say("codename Heron"))
        await core.surface.post(incoming.address, Page("Heron it is"), "key")
    assert "Heron" not in caplog.text
    assert TOKEN not in caplog.text
