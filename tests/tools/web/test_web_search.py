import asyncio
import logging
import traceback

import pytest

from bot.tool import ToolError
from tests.fakes.web import WebResult
from tests.fakes.web_services import SERPAPI_KEY


@pytest.fixture(params=["serpapi", "brave", "searxng"])
def provider(request):
    return request.param


@pytest.fixture
def search(open_tool, web, provider):
    return open_tool("web_search", web.env(search=provider))


@pytest.fixture
def serpapi(open_tool, web):
    return open_tool("web_search", web.env(search="serpapi"))


@pytest.fixture
def searxng(open_tool, web):
    return open_tool("web_search", web.env(search="searxng"))


async def test_results_have_snippets_and_each_link_once(search):
    result = await search("How old is Marlo Quillfeather?")
    assert "28 years old" in result.text
    assert [(source.title, source.url) for source in result.sources] == [
        ("Marlo Quillfeather: profile", "https://people.example/marlo-quillfeather"),
        ("Quillfeather wins the Paper Cup", "https://news.example/paper-cup"),
    ]


async def test_the_count_is_the_channels_and_snippets_are_cut(open_tool, web, provider):
    web.add(*(WebResult(f"Zinc {n}", f"https://z.example/{n}", "Q&A on zinc. " * 200) for n in range(9)))
    result = await open_tool("web_search", web.env(search=provider), results=2)("zinc")
    assert len(result.sources) == 2
    assert "Q&A" in result.text
    assert len(result.text) < 600


async def test_nothing_found(search, web, provider):
    web.empty(provider)
    result = await search("Marlo Quillfeather")
    assert result.empty
    assert result.text.startswith("No results")


@pytest.mark.parametrize("body", [{"error": "broken"}, [], "<html>Sign in</html>", b"\xff\xfe"])
async def test_a_strange_reply_is_a_failure_and_not_an_empty_result(search, web, provider, body):
    web.reply(provider, body)
    with pytest.raises(ToolError, match="failed"):
        await search("kites")


async def test_only_brave_is_asked_twice(search, web, provider):
    assert await search("sourdough") == await search("sourdough")
    assert len(web.requests) == (2 if provider == "brave" else 1)


@pytest.mark.parametrize("variable", ["SERPAPI_API_KEY", "BRAVE_API_KEY"])
async def test_a_wrong_key_is_named(open_tool, variable):
    with pytest.raises(ToolError, match=f"check {variable}"):
        await open_tool("web_search", {variable: "wrong"})("kites")


@pytest.mark.parametrize(
    "fault",
    [
        {"body": f"Bad key {SERPAPI_KEY}", "status": 401},
        {"body": {"error": SERPAPI_KEY, "search_metadata": {"status": "Error"}}},
        {"body": {"search_metadata": SERPAPI_KEY}},
        {"body": "", "status": 302, "headers": {"Location": f"/serpapi/search.json?api_key={SERPAPI_KEY}"}},
        {"body": "not gzip", "headers": {"Content-Encoding": "gzip"}},
    ],
)
async def test_the_key_is_in_no_error_and_no_log(serpapi, web, caplog, fault):
    caplog.set_level(logging.DEBUG)
    web.reply("serpapi", **fault)
    with pytest.raises(ToolError, match="failed") as failure:
        await serpapi("kites")
    assert SERPAPI_KEY not in "".join(traceback.format_exception(failure.value)) + caplog.text


async def test_a_key_in_a_header_does_not_follow_a_redirect(open_tool, web):
    web.reply("brave", "", status=302, headers={"Location": web.add_page("elsewhere")})
    with pytest.raises(ToolError, match="302"):
        await open_tool("web_search", web.env(search="brave"))("kites")
    assert not web.requests_to("pages")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"answer_box": {"date": "May", "answer": "28 years"}}, "answer: 28 years; date: May"),
        ({"answer_box": [{"type": "calculator_result", "result": 42}]}, "result: 42"),
        (
            {"answer_box": {"from": {"value": 1, "unit": "Foot"}, "to": {"value": 12, "unit": "Inch"}}},
            "from: 1 Foot; to: 12 Inch",
        ),
        ({"answer_box": {"list": ["Mix", "Bake"], "thumbnail": "https://i.example/"}}, "list: Mix, Bake"),
        ({"knowledge_graph": {"title": "Marlo", "born": "1 May", "kgmid": "/m/1"}}, "born: 1 May"),
    ],
)
async def test_answer_boxes(serpapi, web, fields, expected):
    web.reply("serpapi", {"search_metadata": {"status": "Success"}, **fields})
    assert (await serpapi("anything")).text.splitlines()[1:] == [expected]


async def test_searxng_with_json_switched_off_says_how_to_mend_it(searxng, web):
    web.fail("searxng", 403)
    with pytest.raises(ToolError, match=r"search\.formats"):
        await searxng("kites")


async def test_searxng_with_dead_engines_is_a_failure(searxng, web):
    web.reply("searxng", {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]})
    with pytest.raises(ToolError, match="did not respond"):
        await searxng("kites")


async def test_searxng_is_not_told_to_redirect(searxng, web):
    await searxng("!!g kites")
    assert web.requests[0].query["q"] == "g kites"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("serpapi/answer_box_weather", "temperature: 78; unit: Fahrenheit"),
        ("serpapi/organic_only", "January Weather in Austin"),
        ("searxng/results_with_infobox", "German-born theoretical physicist"),
        ("searxng/empty", "No results"),
        ("brave/results_shape_only", "American singer"),
        ("brave/empty_shape_only", "No results"),
    ],
)
async def test_recorded_replies(open_tool, web, shared, name, expected):
    provider = name.partition("/")[0]
    web.reply(provider, (shared / f"recordings/{name}.json").read_bytes())
    text = (await open_tool("web_search", web.env(search=provider))("anything")).text
    assert expected in text
    assert "serpapi.com" not in text
    assert len(text) < 2500


async def test_searches_at_once_keep_to_the_pace_that_brave_sets(open_tool, web):
    web.content.brave_window = 1
    search = open_tool("web_search", web.env(search="brave"))
    assert len(await asyncio.gather(*(search(word) for word in ("tea", "rice", "salt")))) == 3
    assert len(web.requests) <= 5


async def test_a_used_up_month_is_not_waited_for(open_tool, web):
    quotas = {"Limit": "1, 2000", "Remaining": "1, 0", "Reset": "1, 7200"}
    web.reply("brave", {}, status=429, headers={f"X-RateLimit-{k}": v for k, v in quotas.items()})
    with pytest.raises(ToolError, match="try again in 120 min"):
        await open_tool("web_search", web.env(search="brave"))("tea")
    assert len(web.requests) == 1
