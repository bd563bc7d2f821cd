"""The `read_url` tool: the text of a web page, text file or document, a part at a time."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, NamedTuple

from cachetools import TTLCache
from pydantic import AfterValidator, AliasChoices, Field

from bot.common.fair_queue import FILES
from bot.common.threads import in_thread
from bot.tool import Tool, ToolError, ToolResult, tool
from tools.files.decoding import decode_page
from tools.files.documents.kinds import OLD_OFFICE, ZIP
from tools.files.isolation import run_isolated
from tools.files.reading import read_as_text
from tools.web.client import WebClient
from tools.web.fields import Arguments
from tools.web.results import TITLE_CHARACTERS, URL_CHARACTERS, Hit, one_line, sources_of, web_link

if TYPE_CHECKING:
    from aiohttp import ClientResponse

PART_CHARACTERS = 4000
PARSE_SECONDS = 20
TOOL_SECONDS = 90
CACHE_SECONDS = 600
CACHE_CHARACTERS = 8_000_000

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_WRAPPED = re.compile(r"<([^|>]+)(?:\|[^>]*)?>|\[[^\]]*\]\((.+)\)")
_HTML_START = re.compile(rb"\s*(?:<!doctype html|<html)", re.IGNORECASE)
_TEXT_TYPE = re.compile(r"text/.*|application/(.*[+-])?(json|ndjson|xml|yaml|toml|javascript|sh)")
_UNKNOWN_TYPE = "application/octet-stream"


def _address(text: str) -> str:
    """Takes a link as chat writes it: in brackets, or without its scheme."""
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1] or wrapped[2]
    return text if _SCHEME.match(text) else f"https://{text.removeprefix('//')}"


class ReadArguments(Arguments):
    url: Annotated[str, AfterValidator(_address)] = Field(
        min_length=1, max_length=URL_CHARACTERS, validation_alias=AliasChoices("url", "link")
    )
    offset: int = Field(0, ge=0, description="Where to read on")


class _Document(NamedTuple):
    url: str
    title: str
    text: str


def read_url_tool(client: WebClient) -> Tool:
    documents: TTLCache[str, _Document] = TTLCache(
        CACHE_CHARACTERS, CACHE_SECONDS, getsizeof=lambda document: max(len(document.text), PART_CHARACTERS)
    )

    @tool(timeout=TOOL_SECONDS, on_by_default=False)
    async def read_url(arguments: ReadArguments) -> ToolResult:
        """Read a web page or PDF."""
        # The start is always fetched afresh. Reading on uses that copy, so that the offsets hold.
        document = documents.get(arguments.url) if arguments.offset else None
        if document is None:
            try:
                async with FILES.slot():
                    document = await _read(client, arguments.url)
            except ToolError as reason:
                raise ToolError(f"Reading the page failed: {str(reason).rstrip('.')}.") from None
            documents.pop(arguments.url, None)
            with suppress(ValueError):  # larger than the whole cache
                documents[arguments.url] = document
        return _part(document, arguments.offset)

    return read_url


async def fetch(client: WebClient, link: str) -> tuple[str, str, bytes]:
    """Where the link led, the type of what is there, and its bytes."""
    response, body = await _get(client, link)
    return str(response.url), response.headers.get("Content-Type", ""), body


async def _get(client: WebClient, link: str) -> "tuple[ClientResponse, bytes]":
    response, body = await client.browse(link)
    if not 200 <= response.status < 300:
        raise ToolError(f"it answered HTTP {response.status}")
    return response, body


async def _read(client: WebClient, link: str) -> _Document:
    response, body = await _get(client, link)
    kind = response.content_type
    title = text = ""
    if body.startswith((*ZIP, OLD_OFFICE)):
        text = await read_as_text(response.url.name, body)
    elif body.startswith(b"%PDF-") or (body and kind == "application/pdf"):
        text = await read_as_text("page.pdf", body)
    elif kind in ("text/html", "application/xhtml+xml") or (
        kind == _UNKNOWN_TYPE and _HTML_START.match(body)
    ):
        function = "tools.web.html_text:extract"
        output = await run_isolated(function, body, seconds=PARSE_SECONDS, charset=response.charset)
        title, text = await in_thread(json.loads, output)
    elif _TEXT_TYPE.fullmatch(kind) or (kind == _UNKNOWN_TYPE and b"\0" not in body[:4096]):
        text = await in_thread(decode_page, body, response.charset)
    else:
        raise ToolError(f"it is {one_line(kind, 80)}, and only HTML, text, PDF, DOCX and PPTX can be read")
    return _Document(str(response.url), one_line(title[:1000], TITLE_CHARACTERS), text.strip())


def _part(document: _Document, offset: int) -> ToolResult:
    text, length = document.text, len(document.text)
    if not text:
        return ToolResult("No results: the page has no text. It may need JavaScript or a login.", empty=True)
    if offset >= length:
        raise ToolError(f"Reading on failed: the page ends at offset {length}.")
    end = _end_of_part(text, offset)
    lines = [document.title, web_link(document.url), text[offset:end].strip()]
    if end < length:
        lines.append(f"[Characters {offset} to {end} of {length}. To read on, call again with offset={end}.]")
    return ToolResult(
        "\n".join(filter(None, lines)), sources_of([Hit(document.title, document.url)]), evidence=True
    )


def _end_of_part(text: str, start: int) -> int:
    end = start + PART_CHARACTERS
    if end >= len(text):
        return len(text)
    for boundary in ("\n", " "):
        if (position := text.rfind(boundary, end - PART_CHARACTERS // 5, end)) >= 0:
            return position + 1
    return end
