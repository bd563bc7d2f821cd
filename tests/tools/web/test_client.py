import asyncio
import contextlib
import gzip
import json
import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config import Settings
from bot.tool import ToolError
from tools.web import search_providers, service, web_tools
from tools.web.client import user_agent


def tools_by_name(env):
    return {tool.name: tool for tool in web_tools(Settings.model_validate(env), contextlib.AsyncExitStack())}


async def test_the_five_tools_and_their_defaults(web):
    tools = tools_by_name(web.env())
    assert {name: (tool.first_argument, tool.on_by_default) for name, tool in tools.items()} == {
        "wikipedia": ("query", True),
        "podcasts": ("query", True),
        "web_search": ("query", True),
        "weather": ("place", False),
        "read_url": ("url", False),
    }
    assert tools["web_search"].unavailable == "set SERPAPI_API_KEY, BRAVE_API_KEY or SEARXNG_URL"
    assert not tools_by_name(web.env(search="brave"))["web_search"].unavailable
    assert all(field.description for tool in tools.values() for field in tool.options.model_fields.values())


def test_building_the_tools_imports_nothing_heavy():
    program = (
        "import contextlib, json, sys; from bot.config import Settings; from tools.web import web_tools;"
        "web_tools(Settings(), contextlib.AsyncExitStack()); print(json.dumps(list(sys.modules)))"
    )
    modules = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert {"aiohttp", "trafilatura", "pypdfium2"}.isdisjoint(modules)


async def test_the_contact_is_in_the_user_agent(open_tool, web):
    await open_tool("wikipedia", {"THREADHAND_CONTACT": "ops@example.org"})("Canberra")
    assert web.requests[0].headers["User-Agent"].endswith("; ops@example.org)")


@given(st.none() | st.text())
def test_any_contact_makes_a_safe_header(contact):
    agent = user_agent(contact)
    assert agent.isascii()
    assert agent.isprintable()
    assert agent.count("(") == agent.count(")") == 1


async def test_a_silent_service_times_out_while_others_answer(open_tool, web, monkeypatch):
    podcasts = open_tool("podcasts")
    monkeypatch.setattr(search_providers, "Service", partial(service.Service, timeout=0.2))
    web.hang("searxng")
    stuck = asyncio.create_task(open_tool("web_search", web.env(search="searxng"))("kites"))
    assert (await podcasts("French")).sources
    with pytest.raises(ToolError, match=r"failed.*did not answer"):
        await stuck


async def test_during_a_pause_only_the_cache_answers(open_tool, web):
    wikipedia = open_tool("wikipedia")
    before = await wikipedia("Canberra")
    web.rate_limit("wikipedia", 40)
    for query in ("Everest", "Python"):
        with pytest.raises(ToolError, match=r"try again in \d+ s"):
            await wikipedia(query)
    assert await wikipedia("Canberra") == before
    assert len(web.requests) == 2


async def test_a_reply_is_limited_after_decompression(open_tool, web):
    web.reply("itunes", gzip.compress(b" " * 3_000_000), headers={"Content-Encoding": "gzip"})
    with pytest.raises(ToolError, match="larger than 2 MB"):
        await open_tool("podcasts")("French")


async def test_the_cache_is_bounded_and_drops_the_least_recently_used(open_tool, web, monkeypatch):
    monkeypatch.setattr(service, "CACHE_BYTES", 2 * 4096)
    podcasts = open_tool("podcasts")
    for query in ("Mars", "French", "Mars", "money", "Mars", "French"):
        await podcasts(query)
    assert [request.query["term"] for request in web.requests] == ["Mars", "French", "money", "French"]


async def test_a_cached_reply_expires(open_tool, web, monkeypatch):
    now = 0
    monkeypatch.setattr(service, "TTLCache", partial(service.TTLCache, timer=lambda: now))
    podcasts = open_tool("podcasts")
    for now, requests in ((0, 1), (599, 1), (600, 2)):
        await podcasts("Mars")
        assert len(web.requests) == requests, now
