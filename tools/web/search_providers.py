"""SerpAPI, Brave and SearXNG, each read into the same few records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import Field, SecretStr

from bot.config import Settings
from tools.web.client import WebClient
from tools.web.results import Hit, one_line, without_markup
from tools.web.service import Data, Reply, Service

SNIPPET_CHARACTERS = 250
ANSWER_CHARACTERS = 500
CACHE_SECONDS = 300


@dataclass(frozen=True)
class Findings:
    answer: Hit | None  # the engine's own answer box
    pages: list[Hit]


class Provider(Protocol):
    async def search(self, query: str, count: int) -> Findings: ...


def choose_provider(settings: Settings, client: WebClient) -> Provider | None:
    if settings.serpapi_api_key:
        return _SerpApi(client, settings.serpapi_url, settings.serpapi_api_key)
    if settings.brave_api_key:
        return _Brave(client, settings.brave_url, settings.brave_api_key)
    if settings.searxng_url:
        return _Searxng(client, settings.searxng_url)
    return None


def _page(title: str, url: str, snippet: str, date: str) -> Hit:
    return Hit(title, url, one_line(snippet, SNIPPET_CHARACTERS), [date])


def _answer(title: str, url: str, text: str) -> Hit | None:
    return Hit(title, url, one_line(text, ANSWER_CHARACTERS)) if text else None


class _SerpApiResult(Data):
    title: str = ""
    link: str = ""
    snippet: str = ""
    date: str = ""


class _SerpApiMetadata(Data):
    status: str


class _SerpApiReply(Reply):
    search_metadata: _SerpApiMetadata
    answer_box: dict[str, Any] | list[dict[str, Any]] = Field(default_factory=dict)
    knowledge_graph: dict[str, Any] = Field(default_factory=dict)
    organic_results: tuple[_SerpApiResult, ...] = ()

    def failure(self) -> str | None:
        # `error` cannot tell: a search that found nothing has one too.
        return None if self.search_metadata.status == "Success" else "it could not complete the search"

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


class _SerpApi:
    def __init__(self, client: WebClient, url: str, key: SecretStr) -> None:
        self._url = url
        self._key = key
        advice = {401: "check SERPAPI_API_KEY", 403: "check the SerpAPI account"}
        # It runs the search on Google while we wait.
        self._service = Service(client, "SerpAPI", cache_seconds=CACHE_SECONDS, timeout=25, advice=advice)

    async def search(self, query: str, count: int) -> Findings:
        parameters = {"engine": "google", "q": query, "api_key": self._key.get_secret_value()}
        reply = await self._service.get(_SerpApiReply, self._url, parameters)
        pages = [_page(hit.title, hit.link, hit.snippet, hit.date) for hit in reply.organic_results[:count]]
        return Findings(reply.answer(), pages)


class _BraveResult(Data):
    title: str = ""
    url: str = ""
    description: str = ""
    page_age: str = ""


class _BraveResults(Data):
    results: tuple[_BraveResult, ...] = ()


class _BraveReply(Reply):
    type: str
    web: _BraveResults | None = None
    news: _BraveResults | None = None

    def failure(self) -> str | None:
        return None if self.type == "search" else "it could not complete the search"


class _Brave:
    _MOST_WORDS = 50

    def __init__(self, client: WebClient, url: str, key: SecretStr) -> None:
        self._url = url
        self._key = key
        advice = dict.fromkeys((401, 402, 403, 422), "check BRAVE_API_KEY and its plan")
        # Not cached, since the right to keep results depends on the operator's plan.
        self._service = Service(client, "Brave Search", cache_seconds=0, advice=advice)

    async def search(self, query: str, count: int) -> Findings:
        reply = await self._service.get(
            _BraveReply,
            self._url,
            {"q": " ".join(query.split()[: self._MOST_WORDS]), "count": count, "text_decorations": 0},
            {"X-Subscription-Token": self._key.get_secret_value(), "Accept": "application/json"},
        )
        results = [hit for group in (reply.web, reply.news) if group for hit in group.results]
        pages = [
            _page(without_markup(hit.title), hit.url, without_markup(hit.description), hit.page_age[:10])
            for hit in results[:count]
        ]
        return Findings(None, pages)


class _SearxngResult(Data):
    title: str = ""
    url: str = ""
    content: str = ""
    published: str = Field("", alias="publishedDate")


class _SearxngAnswer(Data):
    answer: str = ""
    url: str = ""


class _SearxngInfobox(Data):
    infobox: str = ""
    id: str = ""
    content: str = ""


class _SearxngReply(Reply):
    results: list[_SearxngResult]
    answers: tuple[_SearxngAnswer | str, ...] = ()  # older versions send plain text
    infoboxes: tuple[_SearxngInfobox, ...] = ()
    unresponsive_engines: tuple[Any, ...] = ()

    def failure(self) -> str | None:
        if self.unresponsive_engines and not self.results and not self.answer():
            return "nothing came back, and some of its search engines did not respond"
        return None

    def answer(self) -> Hit | None:
        given = (_SearxngAnswer(answer=one) if isinstance(one, str) else one for one in self.answers)
        answers = [_answer("Answer box", one.url, one.answer) for one in given]
        answers += [_answer(box.infobox, box.id, box.content) for box in self.infoboxes]
        return next(filter(None, answers), None)


class _Searxng:
    def __init__(self, client: WebClient, url: str) -> None:
        self._url = url.rstrip("/").removesuffix("/search") + "/search"
        advice = {403: "add json to search.formats in SearXNG's settings.yml", 404: "check SEARXNG_URL"}
        self._service = Service(client, "SearXNG", cache_seconds=CACHE_SECONDS, advice=advice)

    async def search(self, query: str, count: int) -> Findings:
        # To SearXNG a word such as "!!g" means "redirect me to another site".
        words = " ".join(word.lstrip("!") if word.startswith("!!") else word for word in query.split())
        reply = await self._service.get(_SearxngReply, self._url, {"q": words, "format": "json"})
        pages = [_page(hit.title, hit.url, hit.content, hit.published[:10]) for hit in reply.results[:count]]
        return Findings(reply.answer(), pages)
