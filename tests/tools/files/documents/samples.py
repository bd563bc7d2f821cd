"""Builds small ZIP, DOCX and PPTX files, and reads them without a child process."""

import io
import zipfile

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import nsdecls

from tools.files.documents.parse import read_files
from tools.files.documents.splitter import split


def passages(name, data, content_type=""):
    [(_, content)] = read_files(name, data.encode() if isinstance(data, str) else data, content_type)
    return split(content.blocks)


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


def paragraph(text, style="Normal", extra=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r>{extra}</w:p>'


def word_table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(*body, footnote="", numbering="", more_styles=""):
    def part(tag, content):
        return f'<w:{tag} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{content}</w:{tag}>'

    styles = {"berschrift1": "heading 1", "berschrift2": "heading 2", "Verzeichnis1": "toc 1"}  # German Word
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
            "word/document.xml": part("document", f"<w:body>{''.join(body)}</w:body>"),
            "word/footnotes.xml": part(
                "footnotes", f'<w:footnote w:id="1">{paragraph(footnote)}</w:footnote>'
            ),
            "word/numbering.xml": part("numbering", numbering),
            "word/styles.xml": part(
                "styles",
                "".join(
                    f'<w:style w:type="paragraph" w:styleId="{key}"><w:name w:val="{name}"/></w:style>'
                    for key, name in styles.items()
                )
                + more_styles,
            ),
        }
    )


def pptx():
    deck = Presentation()
    first, untitled, _, hidden = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 6, 6, 0))
    first.shapes.title.text = "Launch"
    first.placeholders[1].text = "Ships in May\nCosts little"
    first.notes_slide.notes_text_frame.text = "Mention the delay."
    table = untitled.shapes.add_table(2, 2, 0, 500, 100, 100).table
    for cell, text in zip(table.iter_cells(), ["Plan", "Price", "Team", "12"], strict=True):
        cell.text = text
    untitled.shapes.add_group_shape().shapes.add_textbox(0, 100, 100, 100).text = "Above the table"
    sales = CategoryChartData()
    sales.categories = ["East", "West"]
    sales.add_series("Sales", (19.5, 21))
    chart = untitled.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 900, 100, 100, sales).chart
    chart.chart_title.text_frame.text = "By region"
    text = f"<model {nsdecls('a')}><a:p><a:r><a:t>Plan, then build</a:t></a:r></a:p></model>".encode()
    diagram = Part(PackURI("/ppt/diagrams/data1.xml"), "application/xml", deck.part.package, text)
    untitled.part.relate_to(diagram, RELATIONSHIP_TYPE.DIAGRAM_DATA)
    hidden.shapes.title.text = "Old prices"
    hidden.element.set("show", "0")
    return saved(deck)


def saved(deck):
    output = io.BytesIO()
    deck.save(output)
    return output.getvalue()
