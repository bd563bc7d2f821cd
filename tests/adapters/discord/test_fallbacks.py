"""The bot goes on hearing and answering when a part of Discord does not."""

import json

import pytest

from adapters.discord import gateway
from tests.adapters.discord.support import listening
from tests.fakes.discord import FakeDiscord
from tests.fakes.discord.gateway import Session
from tests.fakes.discord.http import Http
from tests.fakes.discord.rules import Refusal
from tests.fakes.platform import eventually


def change_ready(monkeypatch, change):
    dispatch = Session.dispatch

    def changed(session, event, encoded):
        dispatch(session, event, json.dumps(change(json.loads(encoded))) if event == "READY" else encoded)

    monkeypatch.setattr(Session, "dispatch", changed)


def refuse_reads(monkeypatch, *paths):
    route = Http.route

    def refuse(call):
        raise Refusal(403, 50001, "Missing Access")

    def changed(http, method, path, action, handler):
        route(http, method, path, action, refuse if method == "GET" and path in paths else handler)

    monkeypatch.setattr(Http, "route", changed)


async def test_a_dead_resume_host_ends_in_a_new_login(fake, core, monkeypatch):
    change_ready(monkeypatch, lambda ready: ready | {"resume_gateway_url": "ws://127.0.0.1:1/"})
    monkeypatch.setattr(gateway, "RESUME_SECONDS", 0.5)
    async with listening(fake, core) as adapter:
        fake.gateway.cut()
        await eventually(lambda: fake.gateway.identifies == 2 and adapter.ready)
        assert (await core.incoming(await fake.say("Still there?"))).text == "Still there?"


@pytest.mark.parametrize("code", [4007, 4009])
async def test_a_session_that_is_over_is_not_resumed(fake, core, adapter, code):
    await fake.gateway.close_with(code)
    await eventually(lambda: fake.gateway.identifies == 2 and adapter.ready)
    assert fake.gateway.resumes == 0


async def test_ready_needs_no_shard(fake, core, monkeypatch):
    change_ready(monkeypatch, lambda ready: {name: ready[name] for name in ready if name != "shard"})
    async with listening(fake, core):
        await core.incoming(await fake.say("Hello"))
    assert fake.gateway.resumes == 0


async def test_dms_admins_and_commands_outlast_refused_look_ups(core, specs, monkeypatch):
    refuse_reads(
        monkeypatch, "/users/@me/guilds", "/guilds/{guild_id}", "/applications/{application_id}/commands"
    )
    async with FakeDiscord(specs) as fake, listening(fake, core):
        said = [await core.incoming(await fake.say("Hello", user=user)) for user in ("ada", "bob")]
        dm = await core.incoming(await fake.say("Hello", channel="dm"))
        assert [await core.surface.is_admin(one.conversation, one.author) for one in said] == [True, False]
        assert dm.conversation.follows == said[0].conversation.workspace
        assert fake.interactions.registrations == 1
