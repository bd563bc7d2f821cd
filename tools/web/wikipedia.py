"""The `wikipedia` tool: search with summaries in one request, and a named section on demand."""

import difflib
import re
from dataclasses import dataclass
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import AfterValidator, AliasChoices, AliasPath, Field, model_validator

from bot.config import Settings
from bot.tool import Tool, ToolContext, ToolError, ToolResult, tool
from tools.web.client import WebClient
from tools.web.fields import Arguments, Options, Query, ResultCount
from tools.web.languages import language_code
from tools.web.results import Hit, clip, listing, no_results, one_line
from tools.web.service import Data, Service

BEST_SUMMARY_CHARACTERS = 1000
OTHER_SUMMARY_CHARACTERS = 300
SECTION_CHARACTERS = 4000
LIST_CHARACTERS = 2000

_HEADING = re.compile(r"^(={2,6}) (.+) \1$", re.MULTILINE)
# A formula comes as its MathML's indented tokens, one to a line, and then its TeX.
_FORMULA = re.compile(r"\n  \n((?: {4}.*(?:\n|\Z))+)(?:  \n?)?")
_TEX = re.compile(r"\{\\(?:display|text|script)style (.*)\}")
_ARTICLE_LINK = re.compile(r"https?://([a-z-]+)\.(?:m\.)?wikipedia\.org/wiki/([^#?\s]+)[^#]*(?:#(.*))?")
_OPENS_A_LIST = re.compile(r"[:：]$|\b(?:refers? to|includes?|the following|is a list of\b[^.]*)\.?$")
_NAMES_FOR_THE_LEAD = {"", "summary", "intro", "introduction", "lead", "main", "all", "none"}
_NO_LIST = "(The rest is in tables, which this tool cannot read.)"

Language = Annotated[str, AfterValidator(language_code)]


class WikipediaArguments(Arguments):
    query: Query = Field(description="Name or topic")
    section: str = Field("", max_length=200, description="Heading, to read more")
    language: Language | None = None

    @model_validator(mode="after")
    def _read_link(self) -> Self:
        if link := _ARTICLE_LINK.fullmatch(self.query):
            self.language = "en" if link[1] == "www" else language_code(link[1])
            self.query = unquote(link[2]).replace("_", " ")
            self.section = self.section or unquote(link[3] or "").replace("_", " ")
        return self


class WikipediaOptions(Options):
    language: Language = Field("en", description="The Wikipedia to search, by its code: en, fr, ja, simple")
    results: ResultCount = Field(3, description="How many articles a search returns, 1 to 10")


def _formula(match: re.Match[str]) -> str:
    tex = _TEX.search(match[1])
    return f"${tex[1].strip()}$" if tex else " ".join(match[1].split())


def _readable(extract: str) -> str:
    return re.sub(r"[ \t]{2,}", " ", _FORMULA.sub(_formula, extract)).replace("\u2060", "").strip()


class _Page(Data):
    title: str
    index: int = 0
    extract: Annotated[str, AfterValidator(_readable)] = ""
    fullurl: str = ""
    pageprops: dict[str, str] = Field(default_factory=dict)

    @property
    def is_disambiguation(self) -> bool:
        return "disambiguation" in self.pageprops

    @property
    def only_introduces(self) -> bool:
        """Pages of surnames, ships or places are not marked, and keep their lists under headings."""
        too_long = len(self.extract) > BEST_SUMMARY_CHARACTERS
        return not too_long and (not self.extract or bool(_OPENS_A_LIST.search(self.extract)))

    def hit(self, text: str) -> Hit:
        return Hit(self.title, self.fullurl, text)


class _Reply(Data):
    # A search that finds nothing has no `query`. A reply with none of these three is not Wikipedia's.
    recognised: object = Field(validation_alias=AliasChoices("batchcomplete", "query", "error"))
    pages: tuple[_Page, ...] = Field((), validation_alias=AliasPath("query", "pages"))
    suggestion: str = Field("", validation_alias=AliasPath("query", "searchinfo", "suggestion"))
    error: dict[str, object] | None = None

    def check(self) -> None:
        if self.error is not None:
            raise ToolError(f"it reported the error '{one_line(str(self.error.get('code', '')), 60)}'")


@dataclass(frozen=True)
class _Edition:
    """The Wikipedia of one language."""

    service: Service
    url: str

    async def search(self, query: str, count: int) -> list[_Page]:
        found = await self._query(
            generator="search",
            gsrsearch=query,
            gsrlimit=count,
            prop="extracts|info|pageprops",
            exintro=1,
            explaintext=1,
            inprop="url",
            ppprop="disambiguation",
            redirects=1,
        )
        return sorted(found.pages, key=lambda page: (page.title.casefold() != query.casefold(), page.index))

    async def whole_text(self, title: str) -> str:
        found = await self._query(titles=title, prop="extracts", explaintext=1, redirects=1)
        return found.pages[0].extract if found.pages else ""

    async def spelling(self, query: str) -> str:
        found = await self._query(list="search", srsearch=query, srinfo="suggestion", srlimit=1)
        return found.suggestion

    async def _query(self, **parameters: str | int) -> _Reply:
        common = {"action": "query", "format": "json", "formatversion": "2"}
        return await self.service.get(_Reply, self.url, **common, **parameters)


def wikipedia_tool(settings: Settings, client: WebClient) -> Tool:
    service = Service(client, "Wikipedia", cache_seconds=600, advice={403: "set THREADHAND_CONTACT"})

    @tool(options=WikipediaOptions)
    async def wikipedia(arguments: WikipediaArguments, context: ToolContext) -> ToolResult:
        """Look up facts on people, places and things."""
        url = settings.wikipedia_url.replace("{language}", arguments.language or context.options.language)
        return await _look_up(_Edition(service, url), arguments, context.options.results)

    return wikipedia


async def _look_up(edition: _Edition, arguments: WikipediaArguments, count: int) -> ToolResult:
    # One spare, since disambiguation pages further down are left out.
    pages = await edition.search(arguments.query, count + 1)
    if not pages:
        spelling = await edition.spelling(arguments.query)
        advice = f'Did you mean "{one_line(spelling, 100)}"?' if spelling else "Try just the name or topic."
        return no_results(arguments.query, "on Wikipedia", advice)

    best, *rest = pages
    if best.is_disambiguation:
        meanings = _list(await edition.whole_text(best.title))
        text = f"This name has several meanings. Search again for the one that is meant.\n{meanings}"
    elif arguments.section.casefold() not in _NAMES_FOR_THE_LEAD:
        return listing([best.hit(_section(best, await edition.whole_text(best.title), arguments.section))])
    elif best.only_introduces:
        entries = (await edition.whole_text(best.title)).removeprefix(best.extract)
        text = f"{best.extract}\n{_list(entries) or _NO_LIST}".strip()
    else:
        text = clip(best.extract, BEST_SUMMARY_CHARACTERS)
    others = [page for page in rest if not page.is_disambiguation][: count - 1]
    return listing([best.hit(text), *(p.hit(one_line(p.extract, OTHER_SUMMARY_CHARACTERS)) for p in others)])


def _list(text: str) -> str:
    lines = [one_line(line, 120) for line in _HEADING.sub("", text).splitlines() if line.strip()]
    return clip("\n".join(lines), LIST_CHARACTERS)


def _section(page: _Page, article: str, wanted: str) -> str:
    sections = _sections(article)
    if heading := _closest(wanted, list(sections)):
        return f"Section: {heading}\n{clip(sections[heading], SECTION_CHARACTERS)}"
    offer = f"Its sections: {clip('; '.join(sections), 600)}" if sections else "It has only a summary."
    summary = clip(page.extract, BEST_SUMMARY_CHARACTERS)
    return f'The article has no section "{wanted}" with text. {offer}\nSummary: {summary}'


def _sections(article: str) -> dict[str, str]:
    """Each heading's text with that of its subsections. Tables and references leave no text to show."""
    headings = list(_HEADING.finditer(article))
    sections: dict[str, str] = {}
    for position, heading in enumerate(headings, 1):
        ends = (later.start() for later in headings[position:] if len(later[1]) <= len(heading[1]))
        text = article[heading.end() : next(ends, None)]
        if _HEADING.sub("", text).strip():
            sections.setdefault(heading[2], re.sub(r"\n{2,}", "\n", text.strip()))
    return sections


def _closest(wanted: str, headings: list[str]) -> str | None:
    wanted = wanted.casefold()
    by_key = {heading.casefold(): heading for heading in headings}
    if wanted in by_key:
        return by_key[wanted]
    containing = [key for key in by_key if re.search(rf"\b{re.escape(wanted)}", key)]
    matches = containing or difflib.get_close_matches(wanted, by_key, n=1, cutoff=0.8)
    return by_key[matches[0]] if matches else None
