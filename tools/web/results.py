"""Turns a service's data into a few short lines with their links."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from bot.messages import Source
from bot.tool import ToolResult

TITLE_CHARACTERS = 150
URL_CHARACTERS = 2000

_BLOCK_TAG = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|tr|td)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BREAKS_A_LINK = re.compile(r"""[\s\x00-\x1f\x7f-\x9f<>|"`\\]""")


@dataclass(frozen=True)
class Hit:
    title: str
    url: str = ""
    summary: str = ""
    details: Sequence[str] = ()  # short facts, such as a date; blank ones are left out

    def __str__(self) -> str:
        heading = one_line(self.title, TITLE_CHARACTERS)
        if details := ", ".join(one_line(detail, 80) for detail in self.details if detail):
            heading += f" ({details})"
        return "\n".join(filter(None, (heading, self.summary, web_link(self.url))))


def listing(hits: Sequence[Hit]) -> ToolResult:
    return ToolResult("\n\n".join(map(str, hits)), sources_of(hits), evidence=True)


def sources_of(hits: Iterable[Hit]) -> tuple[Source, ...]:
    by_url: dict[str, Source] = {}
    for hit in hits:
        if url := web_link(hit.url):
            by_url.setdefault(url, Source(title=one_line(hit.title, TITLE_CHARACTERS) or url, url=url))
    return tuple(by_url.values())


def no_results(query: str, where: str, advice: str = "Try fewer or different words.") -> ToolResult:
    return ToolResult(f'No results for "{query}" {where}. {advice}', empty=True)


def web_link(url: str) -> str:
    """The address with nothing in it that could end a link in chat, or "" unless it is http(s)."""
    url = url.strip()
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    if not url.lower().startswith(("http://", "https://")) or not parts.hostname or "@" in parts.netloc:
        return ""
    url = _BREAKS_A_LINK.sub(lambda match: quote(match[0]), url)
    return url if len(url) <= URL_CHARACTERS else ""


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending with a sentence or a word where one is near, and marked if cut."""
    text = text.strip()
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    for boundary in (". ", "\n", "。", " "):
        if (position := head.rfind(boundary)) > limit * 2 // 3:
            return head[: position + len(boundary)] + "…"
    return head + "…"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)


def without_markup(fragment: str) -> str:
    """The text of a short piece of HTML, such as show notes."""
    text = _TAG.sub("", _BLOCK_TAG.sub(" ", fragment[:20_000]))
    try:
        return html.unescape(text)
    except ValueError:  # a numeric reference with thousands of digits
        return text
