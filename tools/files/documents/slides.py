"""Reads a PPTX file: each slide's title, text, tables, charts, diagrams and speaker notes."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.shapes.group import GroupShape

from bot.common.errors import Refused
from tools.files import limits
from tools.files.documents.blocks import Block, Content, heading, numbered, table_of_cells

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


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
            yield table_of_cells([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _text(frame: Any) -> str:
    lines = ("  " * paragraph.level + paragraph.text.replace("\v", "\n") for paragraph in frame.paragraphs)
    return "\n".join(line for line in lines if line.strip())


def _chart(chart: Any) -> Iterator[Block]:
    if chart.has_title:
        yield Block(_text(chart.chart_title.text_frame))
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
