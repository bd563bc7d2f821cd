"""Reads a DOCX file, by way of HTML."""

import io

import mammoth  # type: ignore[import-untyped, unused-ignore]

from tools.files.documents.blocks import Content
from tools.files.documents.html import blocks_of, parse
from tools.files.documents.numbering import with_numbers
from tools.files.text import counted

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name^='toc '] => !
"""


def read_word(data: bytes) -> Content:
    converted = mammoth.convert_to_html(
        io.BytesIO(with_numbers(data)),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    )
    page = parse(converted.value)
    for numbered in list(page.iter("ol")):
        if numbered[0].get("id", "").startswith(("footnote-", "endnote-")):
            numbered.addprevious(parse("<h1>Footnotes</h1>").find(".//h1"))
        else:  # the items hold their numbers, whereas mammoth would start every list at 1
            for element in (numbered, *numbered.findall("li")):
                element.tag = "div"
    for back in page.xpath("//a[contains(@href, 'note-ref-')]"):
        back.drop_tree()
    pictures = len(page.findall(".//img"))
    notes = (f"Any text in its {counted(pictures, 'picture')} was not read.",) if pictures else ()
    return Content(blocks_of(page), notes=notes)
