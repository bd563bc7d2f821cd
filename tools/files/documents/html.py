"""Reads all of a page's content, less its menus. An article extractor would drop lists and short pages.

Runs in a child process.
"""

import re
import sys
from typing import Any

from lxml import etree, html  # type: ignore[import-untyped, unused-ignore]

from bot.common.errors import Refused
from tools.files.documents.blocks import (
    Block,
    Content,
    address_after,
    heading,
    one_line,
    raised,
    struck,
    table_of_cells,
)

Element = Any  # lxml has no types

_UNSEEN = ("script", "style", "template", "svg", "noscript", "select", "iframe", "title")
_MENUS = (
    "//nav | //footer[not(ancestor::article or ancestor::main or ancestor::blockquote)]"
    " | //*[@role='navigation' or @role='contentinfo'] | //a[starts-with(@href, '#')][.='#' or .='¶']"
)
_MAIN = "//*[@id='main-content' or self::main or @role='main']"  # the first is Confluence's
_BLOCK = re.compile(
    "p|div|section|article|main|header|footer|aside|blockquote|figure|figcaption|details|summary|address"
    "|form|fieldset|center|hr|dl|dt|dd|table|caption|tr|td|th|ul|ol|li|pre|h[1-6]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MARKS = {"del": struck, "s": struck, "strike": struck, "sup": raised}  # these change what text means
_SPACE = re.compile(r"\s+")
_FRAMES = 20_000  # the parser allows 2,048 levels, and each takes a few
_WIDEST_SPAN = 50
_REPEATED_CHARACTERS = 200  # of a merged cell
_FEW_LINKS_CHARACTERS = 1000


def read_html(text: str) -> Content:
    page = parse(text)
    title = one_line(page.findtext("head/title") or "")
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    for menu in page.xpath(_MENUS):
        menu.clear(keep_tail=True)
    main = [element for element in page.xpath(_MAIN) if element.text_content().strip()]
    if not (main and all(main[0] in element.iterancestors() for element in main[1:])):
        return Content(blocks_of(page), title)
    blocks = blocks_of(main[0])
    # Confluence has the page's name above its main part, and may name the file by a number alone.
    if title and title in (one_line(above.text_content()) for above in main[0].xpath("preceding::h1")):
        blocks = [heading(title, 1), *(b._replace(level=b.level + 1) if b.level else b for b in blocks)]
    return Content(blocks, title)


def parse(text: str) -> Element:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser drops whatever follows the closing tags, which browsers show.
    text = re.sub(r"</(?:body|html)\s*>", "", text, flags=re.IGNORECASE)
    page = html.document_fromstring(f"{text}<p></p>".encode(errors="replace"), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise Refused("The page's tags are nested too deep. Print it to a PDF.")
    return page


def blocks_of(root: Element) -> list[Block]:
    etree.strip_tags(root, "span", "font", "b", "i", "u")  # left unclosed, they nest very deep
    sys.setrecursionlimit(_FRAMES)
    # Where nearly every phrase is a link, as in an encyclopedia, the addresses would drown the text.
    addresses = sum(map(len, root.xpath(".//a/@href[starts-with(., 'http')]")))
    return _Writer(links=addresses < max(_FEW_LINKS_CHARACTERS, len(root.text_content()) / 4)).read(root)


class _Writer:
    def __init__(self, *, links: bool) -> None:
        self._links = links
        self._blocks: list[Block] = []
        self._pieces: list[str] = []

    def read(self, element: Element) -> list[Block]:
        self._children(element)
        self._end_paragraph()
        return self._blocks

    def _text_of(self, element: Element) -> str:
        blocks = _Writer(links=self._links and element.tag not in _HEADINGS).read(element)
        return "\n".join(f"{block.header}\n{block.text}".strip("\n") for block in blocks)

    def _children(self, element: Element) -> None:
        self._pieces.append(_SPACE.sub(" ", element.text or ""))
        number = _number(element, "start")
        for child in element:
            if child.tag == "li":
                number = _number(child, "value", number)
                self._item(child, f"{number}. " if element.tag == "ol" else "- ")
                number += 1
            else:
                self._element(child)
            self._pieces.append(_SPACE.sub(" ", child.tail or ""))

    def _element(self, element: Element) -> None:
        tag = element.tag
        if _BLOCK.fullmatch(tag):
            self._end_paragraph()
            self._block(element)
            self._end_paragraph()
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "input" and element.get("type") == "checkbox":
            self._pieces.append("[x] " if "checked" in element.attrib else "[ ] ")
        elif tag == "img":
            self._pieces.append(f" {element.get('alt', '')} ")  # wikis draw ticks and crosses as pictures
        elif tag in _MARKS and (text := self._text_of(element)):
            self._pieces.append(_MARKS[tag](text))
        else:
            self._children(element)
            if self._links and tag == "a":
                self._pieces.append(address_after(element.text_content(), element.get("href", "")))

    def _block(self, element: Element) -> None:
        if element.tag in _HEADINGS:
            if text := self._text_of(element):
                block = heading(text, level := int(element.tag[1]))
                # One that is too long to be a heading still ends the section before it.
                self._blocks += [block] if block.level else [Block("", level), block]
        elif element.tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self._blocks.append(Block(f"```\n{element.text_content().strip()}\n```"))
        elif element.tag == "table" and (rows := _data_rows(element)):
            self._blocks += [Block(self._text_of(caption)) for caption in element.findall("caption")]
            self._blocks.append(self._table(rows))
        else:
            self._children(element)

    def _item(self, item: Element, marker: str) -> None:
        self._end_paragraph()
        if item.xpath(".//table | .//h1 | .//h2 | .//h3"):  # a whole section, as in a Notion toggle
            self._children(item)
            self._end_paragraph()
        elif text := self._text_of(item):
            self._blocks.append(Block(marker + text.replace("\n", "\n  ")))

    def _table(self, rows: list[list[Element]]) -> Block:
        """A merged cell's text is repeated in the rows below it, and in a header across its columns."""
        is_header = [all(cell.tag == "th" or not cell.text_content().strip() for cell in row) for row in rows]
        header_rows = max(1, is_header.index(False)) if False in is_header else 1
        if not is_header[0] and all(row[0].tag == "th" for row in rows):
            header_rows = 0  # each row has its own label
        grid: list[dict[int, str]] = [{} for _ in rows]
        for top, row in enumerate(rows):
            left = 0
            for cell in row:
                while left in grid[top]:
                    left += 1
                text = self._text_of(cell).replace("\n", "; ")
                again = text if len(text) <= _REPEATED_CHARACTERS else ""
                width = min(_number(cell, "colspan"), _WIDEST_SPAN) or 1
                for below in grid[top : top + (_number(cell, "rowspan") or 1)]:
                    below |= dict.fromkeys(range(left, left + width), again if top < header_rows else "")
                    below[left] = again
                grid[top][left] = text
        return table_of_cells(([row.get(i, "") for i in range(max(row) + 1)] for row in grid), header_rows)

    def _end_paragraph(self) -> None:
        lines = map(one_line, "".join(self._pieces).split("\n"))
        if text := "\n".join(filter(None, lines)):
            self._blocks.append(Block(text))
        self._pieces.clear()


def _data_rows(table: Element) -> list[list[Element]]:
    """The cells of each row, or none if the table only lays out the page."""
    rows = [cells for row in table.iter("tr") if (cells := row.xpath("td | th"))]
    is_layout = table.xpath(".//table | .//td//h1 | .//td//h2") or all(len(row) == 1 for row in rows)
    return [] if is_layout or len(rows) < 2 else rows


def _number(element: Element, attribute: str, default: int = 1) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
