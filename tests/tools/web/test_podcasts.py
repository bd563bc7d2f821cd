import pytest
from pydantic import ValidationError

from bot.tool import ToolError
from tests.fakes.web import Episode, Show
from tools.web.podcasts import PodcastOptions


@pytest.fixture(params=["itunes", "listennotes"])
def service(request):
    return request.param


@pytest.fixture
def podcasts(open_tool, web, service):
    return open_tool("podcasts", web.env(listen_notes=service == "listennotes"))


def titles(result):
    return [source.title for source in result.sources if source.title != "Powered by Listen Notes"]


async def test_episodes(podcasts, web, service):
    result = await podcasts("money-saving tips", kind="episodes")
    assert len(titles(result)) == 3
    assert (
        "Weekly Shop (The Penny Jar, 2025-03-04, 25 min)\nSave money on groceries.\nhttps://" in result.text
    )
    assert [request.service for request in web.requests] == [service]


async def test_just_one_show(podcasts):
    result = await podcasts("learning French", kind="shows", count=1)
    assert titles(result) == ["French on the Tram"]
    assert "by Atelier Brume" in result.text


@pytest.mark.parametrize("arguments", [{"kind": "Episode"}, {"type": "podcast episodes"}])
async def test_other_words_for_the_kind(podcasts, arguments):
    assert titles(await podcasts("Mars", **arguments)) == ["Why Mars Is Red"]


async def test_a_request_in_the_query_sets_the_kind_and_is_not_searched_for(podcasts, web):
    assert titles(await podcasts("episodes about Mars")) == ["Why Mars Is Red"]
    assert "Mars" in web.requests[0].query.values()


async def test_results_stay_short(podcasts, web):
    web.add(*(Episode(f"Knitting {n}", "Wool", "Knit and purl. " * 900) for n in range(30)))
    result = await podcasts("knitting", kind="episodes", count="50")
    assert len(titles(result)) == 10
    assert len(result.text) < 3000


async def test_only_web_links_become_sources(podcasts, web):
    web.add(Show("Knitting Now", "Wool", "Yarn.", url="javascript:alert(1)"))
    result = await podcasts("knitting")
    assert "Knitting Now" in result.text
    assert "javascript" not in result.text
    assert titles(result) == []


async def test_nothing_found(podcasts):
    result = await podcasts("underwater bagpipes")
    assert result.empty
    assert result.text.startswith("No results")
    assert not result.sources


async def test_a_rate_limit_is_respected(podcasts, web, service):
    web.rate_limit(service, retry_after=None)
    for _ in range(2):
        with pytest.raises(ToolError, match=r"failed.*rate limit"):
            await podcasts("French")
    assert len(web.requests) == 1


async def test_listen_notes_is_credited_and_never_kept(open_tool, web):
    podcasts = open_tool("podcasts", web.env(listen_notes=True))
    await podcasts("French")
    result = await podcasts("French")
    assert len(web.requests) == 2
    assert not result.storable
    assert result.text.endswith("Powered by Listen Notes")
    assert result.sources[0].title == "Powered by Listen Notes"


async def test_a_wrong_listen_notes_key_is_named(open_tool):
    with pytest.raises(ToolError, match="check LISTEN_API_KEY"):
        await open_tool("podcasts", {"LISTEN_API_KEY": "wrong"})("French")


async def test_the_channels_options_reach_apple(open_tool, web):
    result = await open_tool("podcasts", country="uk", results=2)("French")
    assert web.requests[0].query["country"] == "GB"
    assert len(result.sources) == 2
    assert result.storable


def test_a_country_is_two_letters():
    with pytest.raises(ValidationError, match="two-letter"):
        PodcastOptions(country="France")


async def test_recorded_replies(podcasts, web, service, shared):
    name, kind, expected = {
        "itunes": ("podcast", "shows", "Uhh Yeah Dude (by Seth"),
        "listennotes": ("search_episodes", "episodes", "Force Awakens (The Rough Cut, 2020-01-20, 28 min)"),
    }[service]
    web.reply(service, (shared / f"recordings/{service}/{name}.json").read_bytes())
    text = (await podcasts("anything", kind=kind)).text
    assert expected in text
    assert "<" not in text
