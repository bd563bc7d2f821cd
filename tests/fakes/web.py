"""One strict loopback server that stands in for every web service, and serves pages for `read_url`.

async with FakeWeb() as web:
    settings = Settings.model_validate(web.env(search="serpapi"))
    web.add(Article("Zinc", "Zinc is a metal."))
    web.rate_limit("wikipedia", retry_after=20)
"""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass

from aiohttp import web

from tests.fakes import web_corpus, web_services
from tests.fakes.web_corpus import Article, Episode, Place, Show, WebResult
from tests.fakes.web_services import BRAVE_KEY, LISTEN_KEY, SERPAPI_KEY, Content

__all__ = ["Article", "Episode", "FakeWeb", "Place", "Request", "Show", "WebResult"]

# Each service's name, with its path and its handler.
SERVICES = {
    "wikipedia": ("/{language}/w/api.php", web_services.wikipedia),
    "itunes": ("/itunes/search", web_services.itunes),
    "listennotes": ("/listennotes/api/v2/search", web_services.listennotes),
    "serpapi": ("/serpapi/search.json", web_services.serpapi),
    "brave": ("/brave/res/v1/web/search", web_services.brave),
    "searxng": ("/searxng/search", web_services.searxng),
    "geocoding": ("/geocoding/v1/search", web_services.geocoding),
    "weather": ("/weather/v1/forecast", web_services.weather),
}
PAGES = "pages"


@dataclass(frozen=True)
class Request:
    service: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]


class FakeWeb:
    def __init__(self):
        self.requests: list[Request] = []
        self.content = Content(
            web_corpus.articles(),
            web_corpus.shows(),
            web_corpus.episodes(),
            web_corpus.web_results(),
            web_corpus.places(),
        )
        self._pages = {}
        self._faults = {}
        self._closing = asyncio.Event()

    async def __aenter__(self):
        app = web.Application()
        for service, (path, handler) in SERVICES.items():
            app.router.add_get(path, self._route(service, handler))
        app.router.add_get("/pages/{name:.*}", self._route(PAGES, self._page))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        return self

    async def __aexit__(self, *exception):
        self._closing.set()
        await self._runner.cleanup()

    def env(self, *, search=None, listen_notes=False, pages=False):
        """Points every service here. `pages` lets read_url reach this server."""
        env = {
            f"THREADHAND_{service.upper()}_URL": self.url + path
            for service, (path, _) in SERVICES.items()
            if service != "searxng"  # its address is what switches it on
        }
        providers = {
            None: {},
            "serpapi": {"SERPAPI_API_KEY": SERPAPI_KEY},
            "brave": {"BRAVE_API_KEY": BRAVE_KEY},
            "searxng": {"SEARXNG_URL": f"{self.url}/searxng"},
        }
        env |= providers[search]
        if listen_notes:
            env["LISTEN_API_KEY"] = LISTEN_KEY
        if pages:
            env["THREADHAND_ALLOWED_HOSTS"] = self.host
        return env

    def requests_to(self, service):
        return [request for request in self.requests if request.service == service]

    def add(self, *items):
        """Adds articles, shows, episodes, web results or places."""
        shelves = {
            Article: self.content.articles,
            Show: self.content.shows,
            Episode: self.content.episodes,
            WebResult: self.content.web_results,
            Place: self.content.places,
        }
        for item in items:
            shelves[type(item)].append(item)

    def add_page(self, name, body="", content_type="text/html; charset=utf-8", *, status=200, headers=None):
        """Serves a page, and returns its address."""
        self._pages[name] = (body, status, {"Content-Type": content_type, **(headers or {})})
        return f"{self.url}/pages/{name}"

    def reply(self, service, body, *, status=200, headers=None):
        """From now on the service sends this: text, bytes, or anything else as JSON."""
        if not isinstance(body, str | bytes):
            body = json.dumps(body)

        async def canned(request, handler):
            return _response(body, status, headers)

        self._set_fault(service, canned)

    def fail(self, service, status=500, body="Something went wrong"):
        self.reply(service, body, status=status)

    def rate_limit(self, service, retry_after=30):
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        self.reply(service, "Too many requests", status=403 if service == "itunes" else 429, headers=headers)

    def empty(self, service):
        """The service finds nothing, and says so in its own way."""

        async def nothing(request, handler):
            return handler(request, Content([], [], [], [], []))

        self._set_fault(service, nothing)

    def hang(self, service):
        async def never(request, handler):
            await self._closing.wait()
            return web.Response(status=504)

        self._set_fault(service, never)

    def restore(self, service=None):
        """Ends the fault of one service, or of all."""
        if service:
            self._faults.pop(service, None)
        else:
            self._faults.clear()

    def _set_fault(self, service, fault):
        if service not in (*SERVICES, PAGES):
            raise ValueError(f"no service {service!r}; choose from {', '.join(SERVICES)} or {PAGES}")
        self._faults[service] = fault

    def _route(self, service, handler):
        async def handle(request):
            self.requests.append(Request(service, request.path, dict(request.query), request.headers))
            if fault := self._faults.get(service):
                return await fault(request, handler)
            return handler(request, self.content)

        return handle

    def _page(self, request, content):
        return _response(*self._pages.get(request.match_info["name"], ("Not found", 404, None)))


def _response(body, status, headers):
    return web.Response(body=body.encode() if isinstance(body, str) else body, status=status, headers=headers)
