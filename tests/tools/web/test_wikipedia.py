import json

import pytest
from pydantic import ValidationError

from bot.tool import ToolError
from tests.fakes.web import Article
from tools.web.wikipedia import WikipediaOptions


@pytest.fixture
def wikipedia(open_tool):
    return open_tool("wikipedia")


@pytest.mark.parametrize(
    "query",
    [
        "Tom M. Mitchell",
        "Tom Mitchell computer scientist",
        "Which book did Tom M. Mitchell, the computer scientist, write?",
    ],
)
async def test_one_request_gives_ranked_summaries_and_links(wikipedia, web, query):
    result = await wikipedia(query)
    assert result.text.index("book Machine Learning") < result.text.index("footballer")
    assert result.sources[0].url == "https://en.wikipedia.org/wiki/Tom_M._Mitchell"
    assert len(web.requests) == 1


async def test_long_summaries_are_cut_and_the_count_is_the_channels(open_tool, web):
    web.add(*(Article(f"Zinc {n}", "Zinc is a metal. " * 500) for n in range(6)))
    result = await open_tool("wikipedia", results=2)("zinc")
    assert len(result.sources) == 2
    assert len(result.text) < 1500


async def test_the_exact_title_leads(wikipedia, web):
    web.add(Article("Zinc oxide", "A powder."), Article("Zinc", "A metal."))
    assert [source.title for source in (await wikipedia("zinc")).sources] == ["Zinc", "Zinc oxide"]


@pytest.mark.parametrize("section", ["Career", "career", "Carreer"])
async def test_a_section_comes_with_its_subsections(wikipedia, section):
    result = await wikipedia("Tom M. Mitchell", section=section)
    assert "Rutgers" in result.text
    assert "version spaces" in result.text
    assert "McGraw" not in result.text
    assert len(result.sources) == 1


async def test_part_of_a_heading_is_enough(wikipedia):
    assert "McGraw" in (await wikipedia("Tom M. Mitchell", section="book")).text


async def test_a_missing_section_gives_the_headings_and_the_summary(wikipedia):
    text = (await wikipedia("Tom M. Mitchell", section="Hobbies")).text
    assert 'no section "Hobbies"' in text
    assert "Education; Career; Research; Books and publications\n" in text
    assert "computer scientist" in text


@pytest.mark.parametrize("section", [None, "", "Summary"])
async def test_filler_arguments_are_ignored(wikipedia, web, section):
    assert "1815" in (await wikipedia("Ada Lovelace", section=section, language="", verbose=True)).text
    assert len(web.requests) == 1


async def test_an_ambiguous_name_lists_its_meanings(wikipedia):
    text = (await wikipedia("Mercury")).text
    assert "several meanings" in text
    assert "Mercury (mythology), a Roman god" in text


async def test_a_disambiguation_page_further_down_is_left_out(wikipedia):
    titles = [source.title for source in (await wikipedia("Mercury planet")).sources]
    assert titles[0] == "Mercury (planet)"
    assert "Mercury" not in titles


async def test_the_language_comes_from_the_call_or_else_the_channel(open_tool):
    french = open_tool("wikipedia", language="fr")
    assert "mètres" in (await french("Eiffel")).text
    assert "metres" in (await french("Eiffel", language="English")).text


async def test_a_link_names_the_language_article_and_section(open_tool):
    result = await open_tool("wikipedia", language="fr")(
        "https://en.wikipedia.org/wiki/Ada_Lovelace#Early_life"
    )
    assert "Lord Byron" in result.text


@pytest.mark.parametrize(("given", "code"), [("DE", "de"), ("pt-BR", "pt"), ("zh-min-nan", "zh-min-nan")])
def test_language_spellings(given, code):
    assert WikipediaOptions(language=given).language == code


@pytest.mark.parametrize("language", ["other.example/", "en.x", "en#", "a@b", "klingonese", ""])
def test_a_language_cannot_change_the_host(language):
    with pytest.raises(ValidationError, match="such as en"):
        WikipediaOptions(language=language)


async def test_nothing_found_says_so_and_offers_a_spelling(wikipedia):
    result = await wikipedia("Canbera")
    assert result.empty
    assert not result.sources
    assert result.text == 'No results for "Canbera" on Wikipedia. Did you mean "canberra"?'


async def test_a_refusal_in_plain_text_is_a_failure(wikipedia, web):
    web.fail("wikipedia", 403, "Please set a user-agent")
    with pytest.raises(ToolError, match=r"failed.*403.*THREADHAND_CONTACT"):
        await wikipedia("Canberra")


async def test_an_error_under_http_200_is_a_failure_and_is_not_cached(wikipedia, web):
    web.reply("wikipedia", {"error": {"code": "cirrussearch-too-busy-error"}})
    with pytest.raises(ToolError, match=r"failed.*too-busy"):
        await wikipedia("Canberra")
    web.restore()
    assert "capital" in (await wikipedia("Canberra")).text


async def test_a_query_that_wikipedia_would_refuse_is_not_sent(wikipedia, web):
    with pytest.raises(ValidationError, match="300"):
        await wikipedia("a" * 301)
    assert not web.requests


async def test_sections_of_a_recorded_article(wikipedia, web, shared):
    recorded = json.loads((shared / "recordings/wikipedia/extract_full.json").read_text())
    (page,) = recorded["query"]["pages"].values()
    intro, _, body = page["extract"].partition("\n\n\n")
    web.content.articles[:] = [Article(page["title"], intro, body)]
    text = (await wikipedia("Python", section="indentation")).text
    assert "Section: Indentation" in text
    assert "whitespace" in text
    assert "==" not in text


def formula(tex):
    tokens = "".join(f"        {token}\n          \n" for token in tex)
    return f"\n  \n    \n      \n{tokens}      \n    \n    {{\\displaystyle {tex}}}\n  \n"


async def test_a_formula_is_its_tex_and_leaves_room_for_the_text(wikipedia, web):
    intro = f"A circle {formula('x^{2}+y^{2}=r^{2}') * 9} has the area {formula('A')}, as is known."
    web.add(Article("Circle", intro, f"== Length ==\nIt is {formula('2 pi r')}"))
    assert "=r^{2}$ has the area $A$, as is known.\n" in (await wikipedia("Circle")).text
    assert "It is $2 pi r$\n" in (await wikipedia("Circle", section="Length")).text


@pytest.mark.parametrize(
    "intro",
    ["Okafor is a surname. People with it include:", "Okafor may refer to", "Okafor 可以指：", ""],
)
async def test_a_page_that_introduces_a_list_comes_with_the_list(wikipedia, web, intro):
    web.add(Article("Okafor", intro, "== Sport ==\nNgozi Okafor, runner\n\n\n== Art ==\nObi Okafor, painter"))
    assert f"{intro}\nNgozi Okafor, runner\nObi Okafor, painter\n" in (await wikipedia("Okafor")).text
