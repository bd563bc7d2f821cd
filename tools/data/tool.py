"""Makes a tool of a stored data file."""

from collections.abc import Awaitable, Callable

from bot.tool import Tool, ToolResult, tool
from tools.data import limits
from tools.data.arguments import PATH, SQL, Question, text_parameter
from tools.data.cache import SourceCache
from tools.files.names import NESTED_JSON

_cache = SourceCache(limits.CACHE_BYTES)


def data_tool(
    name: str,
    description: str,
    shape: str,
    *,
    cache_key: str,
    load: Callable[[], Awaitable[bytes]],
    return_direct: bool,
) -> Tool:
    """`shape` and what `load` returns come from a Dataset. `cache_key` must change whenever they do."""

    async def run(question: Question) -> ToolResult:
        source = await _cache.open(cache_key, load)
        try:
            return await source.ask(
                name, query=question.query, sql=question.sql, path=question.path, direct=return_direct
            )
        finally:
            _cache.trim()

    properties = {
        "query": text_parameter("Words to look up, with ; between items. Empty for all rows"),
        "sql": SQL,
    }
    if shape.endswith(NESTED_JSON):
        properties["path"] = PATH
    return tool(
        run,
        name=name,
        description=f"{description.strip() or 'Looks up the data.'}\nTables: {shape}",
        return_direct=return_direct,
        parameters={"type": "object", "properties": properties},
    )
