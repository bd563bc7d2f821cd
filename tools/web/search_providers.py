"""SerpAPI, Brave and SearXNG, each read into the same few records."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, Field, SecretStr

from bot.config import Settings
from bot.tool import ToolError
from tools.web.client import WebClient
from tools.web.results import Hit, one_line, without_markup
from tools.web.service import Data, Service

SNIPPET_CHARACTERS = 250
ANSWER_CHARACTERS = 500
CACHE_SECONDS = 300
_BRAVE_WORDS = 50


class Findings(Data):
    """A provider's reply."""

    def pages(self) -> list[Hit]:
        raise NotImplementedError

    def answer(self) -> Hit | None:
        """The engine's own answer box."""
        return None


Search = Callable[[str, int], Awaitable[Findings]]  # takes the query, and how many pages are wanted


def choose_provider(settings: Settings, client: WebClient) -> Search | None:
    if settings.serpapi_api_key:
        return _serpapi(client, settings.serpapi_url, settings.serpapi_api_key)
    if settings.brave_api_key:
        return _brave(client, settings.brave_url, settings.brave_api_key)
    return _searxng(client, settings.searxng_url) if settings.searxng_url else None


def _page(title: str, url: str, snippet: str, date: str) -> Hit:
    return Hit(title, url, one_line(snippet, SNIPPET_CHARACTERS), [date])


def _answer(title: str, url: str, text: str) -> Hit | None:
    return Hit(title, url, one_line(text, ANSWER_CHARACTERS)) if text else None


class _SerpApiResult(Data):
    title: str = ""
    link: str = ""
    snippet: str = ""
    date: str = ""


class _SerpApiReply(Findings):
    status: str = Field(validation_alias=AliasPath("search_metadata", "status"))
    answer_box: dict[str, Any] | list[dict[str, Any]] = Field(default_factory=dict)
    knowledge_graph: dict[str, Any] = Field(default_factory=dict)
    organic_results: tuple[_SerpApiResult, ...] = ()

    def check(self) -> None:
        if self.status != "Success":  # `error` cannot tell: a search that found nothing has one too
            raise ToolError("it could not complete the search")

    def pages(self) -> list[Hit]:
        return [_page(hit.title, hit.link, hit.snippet, hit.date) for hit in self.organic_results]

    def answer(self) -> Hit | None:
        boxes = self.answer_box if isinstance(self.answer_box, list) else [self.answer_box]
        box = next(filter(None, boxes), self.knowledge_graph)
        source = box.get("source")
        link = box.get("link") or (source.get("link") if isinstance(source, dict) else "")
        return _answer(str(box.get("title") or "Answer box"), str(link or ""), "; ".join(_facts(box)))


_LEADING_FIELDS = ("answer", "result", "snippet")
_UNREAD_FIELDS = ("title", "type", "source", "kgmid", "link", "stick", "words", "about_this_result")


def _facts(box: Mapping[str, Any]) -> Iterator[str]:
    """A box's plain fields. Each of the dozens of box types has its own, and some have no ready answer."""
    for name in sorted(box, key=lambda name: name not in _LEADING_FIELDS):
        value = box[name]
        if name.endswith(_UNREAD_FIELDS):
            continue
        if isinstance(value, dict):
            text = " ".join(_plain(list(value.values())))
        else:
            text = ", ".join(_plain(value if isinstance(value, list) else [value]))
        if text:
            yield f"{name.replace('_', ' ')}: {text}"


def _plain(values: list[Any]) -> list[str]:
    texts = (str(value) for value in values if isinstance(value, str | int | float))
    return [text for text in texts if not text.startswith(("http://", "https://", "data:"))]


def _serpapi(client: WebClient, url: str, key: SecretStr) -> Search:
    advice = {401: "check SERPAPI_API_KEY", 403: "check the SerpAPI account"}
    # It runs the search on Google while we wait.
    service = Service(client, "SerpAPI", cache_seconds=CACHE_SECONDS, timeout=25, advice=advice)
    return lambda query, count: service.get(
        _SerpApiReply, url, engine="google", q=query, api_key=key.get_secret_value()
    )


class _BraveResult(Data):
    title: str = ""
    url: str = ""
    description: str = ""
    page_age: str = ""


class _BraveReply(Findings):
    type: str
    web: list[_BraveResult] | None = Field(None, validation_alias=AliasPath("web", "results"))
    news: list[_BraveResult] | None = Field(None, validation_alias=AliasPath("news", "results"))

    def check(self) -> None:
        if self.type != "search":
            raise ToolError("it could not complete the search")

    def pages(self) -> list[Hit]:
        return [
            _page(without_markup(hit.title), hit.url, without_markup(hit.description), hit.page_age[:10])
            for hit in (self.web or []) + (self.news or [])
        ]


def _brave(client: WebClient, url: str, key: SecretStr) -> Search:
    headers = {"X-Subscription-Token": key.get_secret_value(), "Accept": "application/json"}
    advice = dict.fromkeys((401, 402, 403, 422), "check BRAVE_API_KEY and its plan")
    # Not cached, since the right to keep results depends on the operator's plan.
    service = Service(client, "Brave Search", headers=headers, advice=advice)
    return lambda query, count: service.get(
        _BraveReply, url, q=" ".join(query.split()[:_BRAVE_WORDS]), count=count, text_decorations=0
    )


class _SearxngResult(Data):
    title: str = ""
    url: str = ""
    content: str = ""
    published: str = Field("", alias="publishedDate")


class _SearxngAnswer(Data):
    """An answer or an infobox."""

    infobox: str = "Answer box"
    url: str = Field(default="", validation_alias=AliasChoices("id", "url"))
    answer: str = Field(default="", validation_alias=AliasChoices("answer", "content"))


class _SearxngReply(Findings):
    results: list[_SearxngResult]
    answers: tuple[_SearxngAnswer | str, ...] = ()  # older versions send plain text
    infoboxes: tuple[_SearxngAnswer, ...] = ()
    unresponsive_engines: tuple[Any, ...] = ()

    def check(self) -> None:
        if self.unresponsive_engines and not self.results and not self.answer():
            raise ToolError("nothing came back, and some of its search engines did not respond")

    def pages(self) -> list[Hit]:
        return [_page(hit.title, hit.url, hit.content, hit.published[:10]) for hit in self.results]

    def answer(self) -> Hit | None:
        given = [_SearxngAnswer(answer=one) if isinstance(one, str) else one for one in self.answers]
        hits = (_answer(one.infobox, one.url, one.answer) for one in (*given, *self.infoboxes))
        return next(filter(None, hits), None)


def _searxng(client: WebClient, base: str) -> Search:
    url = base.rstrip("/").removesuffix("/search") + "/search"
    advice = {
        403: "add json to search.formats in SearXNG's settings.yml",
        404: "check SEARXNG_URL",
        429: "add this host to pass_ip in SearXNG's limiter.toml",
    }
    # Its limiter answers 429 to a request that names no language or takes no HTML.
    headers = {"Accept": "application/json, text/html;q=0.5", "Accept-Language": "en, *;q=0.5"}
    service = Service(client, "SearXNG", cache_seconds=CACHE_SECONDS, headers=headers, advice=advice)
    # To SearXNG a word such as "!!g" means "redirect me to another site".
    return lambda query, count: service.get(
        _SearxngReply, url, q=re.sub(r"(?<!\S)!!+", "", query), format="json"
    )
