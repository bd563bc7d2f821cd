import asyncio
import json
import logging

import aiohttp
import pytest

from adapters.slack import socket_mode
from bot.cli.environment import settings_from
from bot.common.errors import SettingsError
from bot.platform import Page, SurfaceError
from tests.fakes.platform import eventually
from tests.fakes.slack.delivery import signed_headers
from tests.fakes.slack.state import APP_TOKEN, BOT_TOKEN


@pytest.mark.parametrize("token", ["xoxb-wrong", APP_TOKEN])
async def test_a_bad_bot_token_is_named(start, token):
    with pytest.raises(SettingsError, match="SLACK_BOT_TOKEN") as refusal:
        await start(SLACK_BOT_TOKEN=token)
    assert token not in str(refusal.value)


@pytest.mark.parametrize("token", ["xapp-wrong", BOT_TOKEN])
async def test_a_bad_app_token_is_named(start, token):
    adapter = await start(SLACK_APP_TOKEN=token)
    with pytest.raises(SettingsError, match="SLACK_APP_TOKEN"):
        await adapter.listening
    assert not adapter.ready


def test_a_bot_token_alone_is_not_enough():
    with pytest.raises(SettingsError, match=r"SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET"):
        settings_from({"SLACK_BOT_TOKEN": BOT_TOKEN})


async def test_passing_trouble_at_start_is_waited_out(start, slack):
    slack.fail("auth.test", "server_error")
    slack.fail("apps.connections.open", "rate_limit")
    adapter = await start()
    assert not adapter.ready
    await eventually(lambda: adapter.ready)
    assert (slack.api.calls["auth.test"], slack.api.calls["apps.connections.open"]) == (2, 2)


async def test_a_revoked_token_stops_the_adapter_and_leaves_the_reply_to_be_retried(
    adapter, slack, surface, ask
):
    _, incoming = await ask()
    slack.api.revoked = True
    with pytest.raises(SurfaceError) as error:
        await surface.post(incoming.address, Page("hi"), "key")
    assert error.value.fault == "retry"
    with pytest.raises(SettingsError, match=r"SLACK_BOT_TOKEN \(token_revoked\)"):
        await adapter.listening


async def test_a_refresh_loses_no_acknowledgement_and_stays_ready(adapter, slack, core):
    entered, release = asyncio.Event(), asyncio.Event()

    async def hold(_):
        entered.set()
        await release.wait()

    core.before_receive = hold
    sent, events = slack.write("in flight", channel="dm")
    slack.delivery.ack_seconds = 30
    only_try = asyncio.create_task(slack.delivery.offer("events_api", slack.callback(events[0])))
    await entered.wait()
    await slack.delivery.disconnect("refresh_requested")
    while not slack.delivery.connections:
        assert adapter.ready
        await asyncio.sleep(0.01)
    release.set()
    assert await only_try
    after = await slack.say("on the new socket")
    assert [incoming.id for incoming, _ in core.received] == [sent.id, after.id]


async def test_a_dropped_socket_is_replaced(adapter, slack, core):
    await slack.delivery.drop()
    await slack.say("still there?")
    assert (slack.delivery.opened, len(core.received)) == (2, 1)


async def test_switching_socket_mode_off_stops_the_adapter(adapter, slack):
    await slack.delivery.disconnect("link_disabled")
    with pytest.raises(SettingsError, match="Socket Mode was switched off"):
        await adapter.listening


async def test_a_quiet_socket_is_kept_and_a_deaf_one_replaced(start, slack, monkeypatch):
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 0.6)
    adapter = await start()
    await slack.connected()
    [connection] = slack.delivery.connections
    await eventually(lambda: connection.pings >= 2)
    assert adapter.ready
    assert slack.delivery.opened == 1
    slack.delivery.go_deaf()
    await eventually(lambda: not adapter.ready)
    await eventually(lambda: adapter.ready and slack.delivery.opened == 2)


@pytest.mark.parametrize("http", [False, True])
async def test_nothing_is_acknowledged_while_the_store_is_down(start, slack, core, http):
    await start(http=http)
    slack.delivery.ack_seconds = 0.1
    core.store_is_down = True
    tries = []

    async def count(incoming):
        tries.append(incoming)

    core.before_receive = count
    saying = asyncio.create_task(slack.say("hello"))
    await eventually(lambda: len(tries) >= 4)
    assert slack.ack_delays == []
    core.store_is_down, slack.delivery.ack_seconds = False, 3
    await saying
    assert len(core.received) == 1


async def post(adapter, body, headers):
    async with (
        aiohttp.ClientSession() as session,
        session.post(adapter.url, data=body, headers={"content-type": "application/json", **headers}) as got,
    ):
        return got.status, await got.text()


async def test_http_takes_only_fresh_requests_with_the_right_signature(start, slack, core):
    adapter = await start(http=True)
    body = json.dumps(slack.callback(slack.write("hello")[1][0]))
    for headers in (
        {},
        signed_headers(body, secret="another"),
        signed_headers(body, age=400),
        signed_headers(body + " "),
    ):
        assert (await post(adapter, body, headers))[0] == 401
    assert core.received == []
    assert (await post(adapter, body, signed_headers(body)))[0] == 200
    assert len(core.received) == 1
    assert adapter.ready


@pytest.mark.parametrize("body", [b"{", b"[1]", b'{"event": 3, "user": 4}', b"\xff\xfe", b"[" * 5000])
async def test_http_refuses_junk(start, body):
    assert (await post(await start(http=True), body, {}))[0] in (400, 401)


async def test_http_answers_slacks_challenge(start):
    body = json.dumps({"type": "url_verification", "challenge": "abc"})
    status, text = await post(await start(http=True), body, signed_headers(body))
    assert (status, json.loads(text)) == (200, {"challenge": "abc"})


async def test_socket_mode_opens_no_route(adapter):
    assert adapter.routes == []


async def test_debug_logs_hold_no_message_text_or_token(start, slack, core, caplog):
    caplog.set_level(logging.DEBUG)
    await start()
    await slack.say("codename Heron")
    await core.surface.post(core.last.address, Page("codename Heron"), "key")
    assert "Connected" in caplog.text
    assert not any(secret in caplog.text for secret in ("Heron", BOT_TOKEN, APP_TOKEN))
