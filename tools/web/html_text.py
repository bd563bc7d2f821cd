"""The readable text of an HTML page. Runs in a child process, since some pages take minutes to parse."""

import json

import trafilatura

from tools.files.decoding import decode_page
from tools.files.documents.blocks import as_text
from tools.files.documents.html import read_html

# trafilatura can drop most of a page that is not an article. Below this share the plain text is used.
_LEAST_SHARE = 0.3
# Beyond this it takes many seconds, where the plain reader takes one or two.
_MOST_TAGS = 60_000


def extract(data: bytes, charset: str | None) -> bytes:
    """Returns the JSON list [title, text]."""
    html = decode_page(data, charset)
    page = read_html(html)
    text = as_text(page.blocks, between="\n")
    if html.count("<") <= _MOST_TAGS:
        article = trafilatura.extract(html, include_comments=False, favor_recall=True) or ""
        if article != page.title and len(article) >= _LEAST_SHARE * len(text):
            text = article
    return json.dumps([page.title, text]).encode()
