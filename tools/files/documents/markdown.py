"""Finds the headings and tables of a Markdown page. The rest stays as it was written."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from tools.files.documents.blocks import Block, Content, heading, table

_FRONT_MATTER = re.compile(r"\A---\n(\w+:.*?)\n---$", re.DOTALL | re.MULTILINE)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_ANCHOR = re.compile(r"\{#[\w-]+\}$")
_EMBEDDED_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")
_PADDING = re.compile(r"(?<= ) +")


def read_markdown(text: str) -> Content:
    text = _EMBEDDED_PICTURE.sub("", text)
    blocks, title = [], ""
    if front := _FRONT_MATTER.match(text):  # its closing line would make a heading of it
        blocks.append(Block(front[1]))
        title = found[1].strip(" \"'") if (found := _TITLE.search(front[1])) else ""
        text = text[front.end() :]
    lines, done = text.split("\n"), 0
    inline = MarkdownIt()
    for token, inner in pairwise(MarkdownIt().enable("table").disable("inline").parse(text)):
        is_heading = token.type == "heading_open" and not token.level
        if not token.map or not (is_heading or token.type == "table_open"):
            continue
        start, end = token.map
        blocks.append(Block("\n".join(lines[done:start])))
        if is_heading:
            parts = inline.parseInline(_ANCHOR.sub("", inner.content))[0].children or []
            words = (" " if part.type == "softbreak" else part.content for part in parts)
            blocks.append(heading("".join(words), int(token.tag[1])))
        else:
            rows = [_PADDING.sub("", line) for line in lines[start:end]]
            blocks.append(table("\n".join(rows[:2]), "\n".join(rows[2:])))
        done = end
    return Content([*blocks, Block("\n".join(lines[done:]))], title)
