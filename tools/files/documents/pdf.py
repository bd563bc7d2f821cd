"""Makes blocks of a PDF's pages, with the entries of its outline as headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

import pypdfium2  # type: ignore[import-untyped, unused-ignore]

from tools.files.documents.blocks import Block, Content, heading, numbered, table
from tools.files.pdf import read_pages

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_WRAPPED_TITLE_LETTERS = 15
_RUNNING_HEAD_CHARACTERS = 200


def read_pdf(data: bytes) -> Content:
    pages = read_pages(data)
    outline = _outline(data)
    blocks = [
        block._replace(place=f"page {index + 1}")
        for index, page in enumerate(pages)
        for block in _page(page.text.split("\n"), outline[index])
    ]
    problems = defaultdict(list)
    for number, page in enumerate(pages, 1):
        if page.problem:
            problems[page.problem].append(number)
    notes = tuple(f"{numbered('Page', numbers)}: {problem}" for problem, numbers in problems.items())
    return Content(list(_continue_tables(blocks)), pages=len(pages), notes=notes)


def _outline(data: bytes) -> defaultdict[int, list[Block]]:
    headings = defaultdict(list)
    with pypdfium2.PdfDocument(data) as document:
        for entry in document.get_toc():
            if destination := entry.get_dest():
                headings[destination.get_index()].append(heading(entry.get_title(), entry.level + 1))
    return headings


def _page(lines: list[str], headings: list[Block]) -> Iterator[Block]:
    """A heading goes where the page prints it, or else as early as it can."""
    letters = [_letters(line) for line in lines] if headings else []
    start = 0
    for entry in headings:
        title = _letters(entry.text)
        found = (index for index in range(start, len(lines)) if _starts_title(letters[index], title))
        at = next(found, start)
        is_page_number = at == 1 and lines[0].isdecimal()  # it would be a passage of the section before
        yield from _lines([] if is_page_number else lines[start:at])
        yield entry
        start = at + (lines[at : at + 1] == [entry.text])
    yield from _lines(lines[start:])


def _starts_title(line: str, title: str) -> bool:
    return line == title or (len(line) >= _WRAPPED_TITLE_LETTERS and title.startswith(line))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def _lines(lines: list[str]) -> Iterator[Block]:
    for is_table, group in groupby(filter(None, lines), lambda line: line[:2] == "| " and line[-2:] == " |"):
        first, *rest = group
        yield table(first, "\n".join(rest)) if is_table else Block("\n".join([first, *rest]))


def _continue_tables(blocks: list[Block]) -> Iterator[Block]:
    """A table that goes on over a page break keeps its header, if only running heads and feet lie between."""
    repeats = Counter(_letters(block.text) for block in blocks if len(block.text) < _RUNNING_HEAD_CHARACTERS)
    last = Block("")
    for block in blocks:
        if block.header:
            same_columns = block.header.count(" | ") == last.header.count(" | ") > 0
            if same_columns and block.place != last.place and block.header != last.header:
                block = block._replace(header=last.header, text=f"{block.header}\n{block.text}")
            last = block
        elif block.level or repeats[_letters(block.text)] < 2:
            last = Block("")
        yield block
