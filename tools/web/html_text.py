"""The readable text of an HTML page. Runs in a child process, since some pages take minutes to parse."""

import json
import re
from html.parser import HTMLParser

import trafilatura

from tools.web.decoding import decode

# trafilatura can drop most of a page that is not an article. Below this share the plain text is used.
_LEAST_SHARE = 0.3
# Beyond this it takes many seconds, where the plain reader takes one or two.
_MOST_TAGS = 60_000

_UNSEEN = {"script", "style", "template", "svg", "noscript", "nav", "footer", "select"}
_BLOCK = re.compile(r"p|br|div|li|tr|h[1-6]|d[dt]|pre|section|article|header|main|aside|blockquote|table")


def extract(data: bytes, charset: str | None) -> bytes:
    """Returns the JSON list [title, text]."""
    html = decode(data, charset)
    page = _PlainText()
    page.feed(html.replace("<![", "<!"))  # a comment to browsers, but it can crash this parser
    page.close()
    text = page.text()
    if html.count("<") <= _MOST_TAGS:
        article = trafilatura.extract(html, include_comments=False, favor_recall=True) or ""
        if article != page.title.strip() and len(article) >= _LEAST_SHARE * len(text):
            text = article
    return json.dumps([page.title, text]).encode()


class _PlainText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self._in_title = False
        self._unseen_depth = 0
        self._pieces: list[str] = []

    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen_depth += tag in _UNSEEN
        self._in_title = tag == "title"
        if _BLOCK.fullmatch(tag):
            self._pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._unseen_depth = max(0, self._unseen_depth - (tag in _UNSEEN))
        self._in_title = False
        if _BLOCK.fullmatch(tag):
            self._pieces.append("\n")
        elif tag in ("td", "th"):
            self._pieces.append(" | ")

    def handle_data(self, data: str) -> None:
        if self._unseen_depth:
            return
        if self._in_title:
            self.title += data
        else:
            self._pieces.append(data.replace("\n", " "))
