"""Reads a PPTX file: each slide's title, text, tables, charts, diagrams and speaker notes."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.shapes.group import GroupShape

from bot.common.errors import Refused
from tools.files import limits
from tools.files.documents.blocks import (
    Block,
    Content,
    address_after,
    heading,
    numbered,
    raised,
    struck,
    table_of_cells,
)
from tools.files.documents.equations import equation_text
from tools.files.documents.numbering import written

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_NUMBER_FORMS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def read_slides(data: bytes) -> Content:
    slides = Presentation(io.BytesIO(data)).slides
    if len(slides) > limits.SLIDES:
        raise Refused(f"The file has {len(slides):,} slides, and the limit is {limits.SLIDES:,}.")
    blocks: list[Block] = []
    hidden, blank = [], []
    for number, slide in enumerate(slides, 1):
        if slide.element.get("show") in ("0", "false"):
            hidden.append(number)
        elif found := [block for block in _slide(slide) if block.text.strip()]:
            untitled = [] if found[0].level else [Block("", level=1)]  # ends the last slide's title
            blocks += [block._replace(place=f"slide {number}") for block in untitled + found]
        else:
            blank.append(number)
    unread = ((hidden, "Hidden, and so not read."), (blank, "No text: blank or a picture."))
    notes = tuple(f"{numbered('Slide', numbers)}: {why}" for numbers, why in unread if numbers)
    return Content(blocks, pages=len(slides), notes=notes)


def _slide(slide: Any) -> Iterator[Block]:
    # python-pptx passes over a shape that has a stand-in for older programs, as any with an equation has.
    for shape in slide.element.findall(".//{*}Choice/{*}sp") + slide.element.findall(
        ".//{*}Choice/{*}graphicFrame"
    ):
        shape.getparent().getparent().addprevious(shape)
    title = slide.shapes.title
    if title is not None and title.has_text_frame:
        yield heading(title.text, 1)
    yield from _shapes([shape for shape in slide.shapes if shape != title])
    for link in slide.part.rels.values():
        if link.reltype.endswith("/diagramData"):  # SmartArt, which python-pptx does not read
            paragraphs = parse_xml(link.target_part.blob).iter(f"{_DRAWING}p")
            yield Block("\n".join(filter(None, (paragraph.text for paragraph in paragraphs))))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield Block(f"Speaker notes: {_text(notes)}")


def _shapes(shapes: Any) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield Block(_text(shape.text_frame))
        elif getattr(shape, "has_table", False):
            yield table_of_cells(_rows(shape.table))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _rows(table: Any) -> Iterator[list[str]]:
    """A merged cell's text is repeated in the rows below it, and in the header across its columns."""
    above: dict[int, str] = {}
    for number, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            if not cell.is_spanned:
                above[column] = _text(cell.text_frame)
            elif not cell._tc.vMerge:
                above[column] = "" if number else above.get(column - 1, "")
        yield list(above.values())


def _text(frame: Any) -> str:
    lines: list[str] = []
    counts: dict[int, int] = {}  # of the numbered lists that are open, by level
    for paragraph in frame.paragraphs:
        level, element = paragraph.level, paragraph._p
        text = "".join(_piece(each, frame.part.rels) for each in element.iterchildren("{*}*"))
        if not text.strip():
            continue
        before = counts.get(level, 0)
        counts = {outer: count for outer, count in counts.items() if outer < level}
        if (rule := element.find("{*}pPr/{*}buAutoNum")) is not None:
            counts[level] = before + 1
            form = _NUMBER_FORMS.get(rule.get("type", "")[:7], "")
            text = f"{written(int(rule.get('startAt', 1)) + before, form)}. {text}"
        lines.append("  " * level + text)
    return "\n".join(lines)


def _piece(element: Any, links: Any) -> str:
    """Of a paragraph: a run of text, a field, a line break or an equation."""
    if element.tag == f"{_DRAWING}br":
        return "\n"
    text = element.findtext("{*}t") or "".join(map(equation_text, element.iter("{*}oMath")))
    if (style := element.find("{*}rPr")) is None or not text.strip():
        return text
    if style.get("strike", "noStrike") != "noStrike":
        text = struck(text)
    if float(style.get("baseline", "0").rstrip("%")) > 0:
        text = raised(text)
    if (click := style.find("{*}hlinkClick")) is not None and (link := links.get(click.rId)):
        text += address_after(text, link.target_ref)
    return text


def _chart(chart: Any) -> Iterator[Block]:
    if chart.has_title:
        yield Block(chart.chart_title.text_frame.text)
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (ValueError, NotImplementedError):  # python-pptx does not know every kind of chart
        return
    for categories, series in plots:
        columns = [["" if value is None else f"{value:.12g}" for value in one.values] for one in series]
        if categories:
            yield table_of_cells(
                [["", *(one.name for one in series)], *zip(categories, *columns, strict=False)]
            )
