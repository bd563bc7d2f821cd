"""The `web_search` tool."""

from pydantic import Field

from bot.config import Settings
from bot.tool import Tool, ToolContext, ToolError, ToolResult, tool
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
    search = choose_provider(settings, client)

    @tool(options=SearchOptions, unavailable="" if search else NO_PROVIDER)
    async def web_search(arguments: SearchArguments, context: ToolContext) -> ToolResult:
        """Search the web for news and current facts."""
        if search is None:
            raise ToolError(f"The web search failed: the operator should {NO_PROVIDER}.")
        found = await search(arguments.query, context.options.results)
        answer, pages = found.answer(), found.pages()[: context.options.results]
        if not answer and not pages:
            return no_results(arguments.query, "on the web")
        # A page that the answer box quotes is cited under its own title.
        titled = {source.url: source for source in sources_of(pages)}
        result = listing([answer, *pages] if answer else pages)
        return ToolResult(
            result.text, tuple(titled.get(source.url, source) for source in result.sources), evidence=True
        )

    return web_search
