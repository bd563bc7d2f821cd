"""The `web_search` tool."""

from pydantic import Field

from bot.config import Settings
from bot.tool import DetailedResult, Tool, ToolContext, ToolError, ToolResult
from tools.web.client import WebClient
from tools.web.fields import Arguments, Options, Query, ResultCount
from tools.web.results import listing, no_results, sources_of
from tools.web.search_providers import choose_provider

NO_PROVIDER = "set SERPAPI_API_KEY, BRAVE_API_KEY or SEARXNG_URL"


class SearchArguments(Arguments):
    query: Query


class SearchOptions(Options):
    results: ResultCount = Field(4, description="How many pages a search returns, 1 to 10")


def web_search_tool(settings: Settings, client: WebClient) -> Tool:
    provider = choose_provider(settings, client)

    async def run(arguments: SearchArguments, context: ToolContext) -> ToolResult:
        if provider is None:
            raise ToolError(f"The web search failed: the operator should {NO_PROVIDER}.")
        options: SearchOptions = context.options or SearchOptions()
        found = await provider.search(arguments.query, options.results)
        hits = [found.answer, *found.pages] if found.answer else found.pages
        if not hits:
            return no_results(arguments.query, "on the web")
        # A page that the answer box quotes is cited under its own title.
        titled = {source.url: source for source in sources_of(found.pages)}
        result = listing(hits)
        return DetailedResult(result.text, tuple(titled.get(source.url, source) for source in result.sources))

    return Tool(
        "web_search",
        "Search the web for news and current facts.",
        SearchArguments,
        run,
        options=SearchOptions,
        unavailable="" if provider else NO_PROVIDER,
    )
