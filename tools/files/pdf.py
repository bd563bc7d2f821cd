"""Extracts a PDF's text. Runs in a child process, since PDFium is native code and not thread-safe."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped, unused-ignore]

from bot.common.errors import Refused
from tools.files import limits
from tools.files.pdf_forms import Form
from tools.files.pdf_layout import Layout
from tools.files.pdf_words import BREAK, UNKNOWN, PageText

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_NO_TEXT = "No text on this page: it is blank or a picture."
_UNREADABLE = "This page is unreadable: its fonts do not say which letters they draw."
_PARTLY_READ = f"Some letters on this page are unreadable, and are shown as {UNKNOWN}."
_MOSTLY_PICTURE = "This page is mostly a picture, and any text in the picture was not read."
_CAPTION_CHARACTERS = 100
_BROKEN_WORD = re.compile(rf"(?<![\w-])([\w-]+){BREAK}(\w+)")
_OPEN_END = re.compile(rf"[^\W\d][-{BREAK}]\Z")
_MARGIN_LINES, _MARGIN_CHARACTERS = 4, 60
_COMPOUND = re.compile(r"\b\w+-\w+")
_KEEPS_HYPHEN = re.compile(r"self|well|half|third|.|.*[-\d].*", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"(?:://|www\.|@)\S*\Z")


class Page(NamedTuple):
    text: str
    problem: str = ""  # why some or all of the page is missing from the text


def pdf_text(data: bytes) -> str:
    pages = read_pages(data)
    texts = [f"({page.problem})\n{page.text}".strip() if page.problem else page.text for page in pages]
    if len(texts) > 1:
        texts = [f"[Page {number}]\n{text}" for number, text in enumerate(texts, 1)]
    return "\n\n".join(texts)


def read_pages(data: bytes) -> list[Page]:
    """Refuses a file in which no page has readable text."""
    try:
        with pypdfium2.PdfDocument(data) as document:
            pages = list(_pages(document))
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Refused("The PDF is encrypted. Save a copy without the password.") from None
        raise Refused("The PDF is damaged, or is not a PDF.") from None
    if not any(page.text for page in pages):
        if any(page.problem == _UNREADABLE for page in pages):
            raise Refused(
                "The PDF is unreadable: its fonts do not say which letters they draw. "
                "Export it again, or run text recognition (OCR) on it."
            )
        raise Refused("The PDF holds no text, so it is probably a scan. Run text recognition (OCR) on it.")
    return _join_broken_words(_join_over_pages(pages))


def _pages(document: pypdfium2.PdfDocument) -> Iterator[Page]:
    if len(document) > limits.PDF_PAGES:
        raise Refused(f"The PDF has {len(document):,} pages, and the limit is {limits.PDF_PAGES:,}.")
    layout = Layout()
    with Form(document) as form:
        for page in document:
            printed = PageText(page)
            fields = [printed.placed(text, box) for text, box in form.entries(page)]
            if printed.unknown_share > 0.3:
                yield Page(layout.text([], fields), _UNREADABLE)
            else:
                lines, slanted = printed.lines()
                text = "\n".join([layout.text(lines, fields), *slanted]).strip()
                yield Page(text, _problem(page, printed, text))
            page.close()


def _problem(page: pypdfium2.PdfPage, printed: PageText, text: str) -> str:
    if not text:
        return _NO_TEXT
    if printed.unknown_share > 0.02:
        return _PARTLY_READ
    if len(printed.characters) < _CAPTION_CHARACTERS:  # a scanner's stamp, or a page number
        for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
            left, bottom, right, top = picture.get_bounds()
            if (right - left) * (top - bottom) > page.get_width() * page.get_height() / 2:
                return _MOSTLY_PICTURE
    return ""


def _join_over_pages(pages: list[Page]) -> list[Page]:
    """Moves the rest of a word back to the page on which it starts, past any running foot and head."""
    texts = [page.text.split("\n") for page in pages]
    margins = Counter(
        line
        for lines in texts
        for line in {*map(_unnumbered, lines[:_MARGIN_LINES] + lines[-_MARGIN_LINES:])}
    )

    def find(lines: list[str], indexes: range, wanted: Callable[[str], object]) -> int | None:
        for index in indexes[:_MARGIN_LINES]:
            if margins[_unnumbered(line := lines[index])] < 2:
                if wanted(line):
                    return index
                if len(line) > _MARGIN_CHARACTERS or line[:1].islower():
                    break
        return None

    for above, below in pairwise(texts):
        last = find(above, range(len(above))[::-1], _OPEN_END.search)
        first = find(below, range(len(below)), lambda line: line[:1].islower())
        if last is not None and first is not None:
            end, *rest = below[first].split(" ", 1)
            above[last] = above[last][:-1] + BREAK + end
            below[first : first + 1] = rest
    return [page._replace(text="\n".join(lines)) for page, lines in zip(pages, texts, strict=True)]


def _unnumbered(line: str) -> str:
    return re.sub(r"\d+", "", line)


def _join_broken_words(pages: list[Page]) -> list[Page]:
    """A hyphen at a line's end goes, unless the word looks like a compound or has it elsewhere too."""
    compounds = {
        compound.lower()
        for page in pages
        for word in page.text.split()
        if "-" in word
        for compound in _COMPOUND.findall(word)
    }

    def join(match: re.Match[str]) -> str:
        start, end = match.groups()
        new_word = end[0].isdigit() or (end[0].isupper() and not start.isupper())
        hyphen = new_word or _KEEPS_HYPHEN.fullmatch(start) or f"{start}-{end}".lower() in compounds
        in_address = _IN_ADDRESS.search(match.string, max(0, match.start() - 200), match.start())
        return f"{start}-{end}" if hyphen or in_address else start + end

    return [
        page._replace(text=_BROKEN_WORD.sub(join, page.text).replace(BREAK, "-"))
        if BREAK in page.text
        else page
        for page in pages
    ]
