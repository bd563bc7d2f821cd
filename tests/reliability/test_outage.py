"""Redis goes away and comes back, and no replica is restarted."""

import asyncio
import json
import signal
import socket
import time

import pytest

from adapters.discord import intake
from tests.fakes.model import Say
from tests.fakes.redis_servers import RedisServer
from tests.reliability.stage import SHORT_LEASE, answer_to, get, readiness_becomes, until, until_past


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


async def test_work_waits_out_an_outage_longer_than_the_lease(stage, redis):
    replica, gate = await stage.start(), asyncio.Event()
    stage.hold_tools()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    running = await stage.ask("book")
    await until(lambda: stage.journal == stage.subjects())

    redis.stop()
    leases_end = time.time() + SHORT_LEASE
    checks = json.loads(await readiness_becomes(replica, 503))
    assert checks == {"slack": True, "discord": True, "redis": False, "running": True}
    assert await get(replica, "/healthz") == (200, "ok\n")
    assert 'threadhand_inbox_depth{platform="slack"} NaN' in (await get(replica, "/metrics"))[1]

    on_slack = asyncio.create_task(stage.slack.say("say slack/held"))
    on_discord = await stage.discord.say("say discord/held")
    await until(lambda: "left for Slack to send again" in replica.log and "holding Discord" in replica.log)
    stage.release_tools()
    gate.set()
    await until_past(leases_end)
    assert not on_slack.done(), "acknowledged while Redis was down"

    await asyncio.to_thread(redis.start)
    await readiness_becomes(replica, 200)

    await stage.expect(running, "a")  # with no warning, so the side effect's result was kept
    await stage.expect({stage.slack: await on_slack, stage.discord: on_discord}, "held")
    assert stage.journal == stage.subjects()
    assert replica.process.returncode is None


async def test_a_server_that_refuses_commands_at_the_start_is_waited_for(stage, redis):
    redis.command("CONFIG", "SET", "busy-reply-threshold", 1)
    with socket.create_connection(("127.0.0.1", redis.port)) as hog:
        hog.sendall(b'EVAL "while true do end" 0\r\n')
        replica = await stage.spawn()
        await until(lambda: "is tried again" in replica.log and "BUSY" in replica.log)
        redis.command("SCRIPT", "KILL")
    await until(lambda: '"listening"' in replica.log)
    await readiness_becomes(replica, 200)
    await stage.expect(await stage.ask(), "a")


async def test_a_lease_that_ended_during_an_outage_is_left_for_its_holder_to_renew(stage, redis):
    stage.platforms = [stage.discord]
    holder = await stage.start(lease_seconds=3 * SHORT_LEASE)
    stage.hold_tools()
    running = await stage.ask("book")
    await until(lambda: stage.journal == stage.subjects())
    rival = await stage.start(lease_seconds=30)

    holder.process.send_signal(signal.SIGSTOP)  # so that the rival is the first to find Redis back
    leases_end = stage.leases_end()
    redis.stop()
    later = await stage.ask(name="later")
    await until_past(leases_end)
    await asyncio.to_thread(redis.start)

    # Turns are claimed oldest first, so to reach this one the rival has passed over the holder's.
    await until(lambda: stage.asked["discord/later"])
    await rival.end(signal.SIGTERM)
    holder.process.send_signal(signal.SIGCONT)
    stage.release_tools()

    await stage.expect(running, "a")  # after a takeover, it would call the side effect unknown
    await stage.expect(later, "later")
    assert stage.journal == stage.subjects()


async def test_scripts_can_be_flushed_in_the_middle_of_a_turn(stage, redis):
    await stage.start_here()
    stage.hold_tools()
    threads = await stage.ask("book")
    await until(lambda: stage.journal == stage.subjects())

    redis.flush_scripts()
    stage.release_tools()
    await stage.ask(name="b", after=threads)

    await stage.expect(threads, "a", "b")


async def test_slack_over_http_is_not_acknowledged_until_redis_is_back(stage, redis):
    slack, over_http = stage.slack, stage.slack.env(http=True)
    stage.platforms, slack.env = [slack], lambda: over_http
    replica = await stage.start()
    slack.deliver_to(f"{replica.url}/slack/events")
    sent, [event, _] = slack.write("say slack/a")
    payload = slack.callback(event)

    redis.stop()
    assert not await slack.delivery.offer("events_api", payload)
    await asyncio.to_thread(redis.start)
    await slack.delivery.deliver("events_api", payload, attempt=1)

    await stage.expect({slack: sent}, "a")


async def test_discord_gets_one_notice_when_the_outage_lasts(stage, redis, monkeypatch):
    monkeypatch.setattr(intake, "HOLD_SECONDS", 0.3)
    discord = stage.discord
    stage.platforms, discord.rest.nonce_seconds = [discord], 180
    await stage.start_here()
    await stage.start_here(replicas=2)

    redis.stop()
    sent = await discord.say("say discord/lost")
    await until(lambda: discord.http.calls["post"] == 2)
    await asyncio.to_thread(redis.start)

    await stage.expect(await stage.ask(), "a")
    [notice] = discord.replies(sent)
    assert "Please ask again" in notice.text


async def test_readiness_fails_while_redis_is_full_or_a_platform_is_away(stage, redis):
    replica = await stage.start()

    redis.command("CONFIG", "SET", "maxmemory", 1)
    assert not json.loads(await readiness_becomes(replica, 503))["redis"]
    redis.command("CONFIG", "SET", "maxmemory", 0)
    await readiness_becomes(replica, 200)

    stage.discord.gateway.accepts_connections = False
    stage.discord.gateway.cut()
    assert not json.loads(await readiness_becomes(replica, 503))["discord"]
    stage.discord.gateway.accepts_connections = True
    await readiness_becomes(replica, 200)

    stage.slack.fail("apps.connections.open", "server_error", times=3)
    await stage.slack.delivery.drop()
    assert not json.loads(await readiness_becomes(replica, 503))["slack"]
    await readiness_becomes(replica, 200)
    await stage.expect(await stage.ask(), "a")
