"""Reads a DOCX file, by way of HTML. Its XML is first rewritten where mammoth would lose or misread it."""

import io
import re
from collections import Counter
from zipfile import ZipFile

import mammoth  # type: ignore[import-untyped, unused-ignore]
from lxml import etree  # type: ignore[import-untyped, unused-ignore]

from tools.files.documents.blocks import Content
from tools.files.documents.equations import equation_text
from tools.files.documents.html import Element, blocks_of, parse
from tools.files.documents.numbering import Outline, text_run
from tools.files.text import counted

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name^='toc '] => !
"""
_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_HIDDEN = "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]/w:t[normalize-space()]"
_UNREAD = {"chart": "chart", "relIds": "diagram", "altChunk": "embedded document"}  # by tag


def read_word(data: bytes) -> Content:
    unread: Counter[str] = Counter()
    converted = mammoth.convert_to_html(
        _rewritten(data, unread),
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
    unread.update("picture" for _ in page.iter("img"))
    notes = tuple(f"Any text in its {counted(count, kind)} was not read." for kind, count in unread.items())
    return Content(blocks_of(page), notes=notes)


def _rewritten(data: bytes, unread: Counter[str]) -> io.BytesIO:
    """The file without its pictures. Adds to `unread` what will be left out."""
    parser = etree.XMLParser(resolve_entities=False)
    with ZipFile(io.BytesIO(data)) as original, ZipFile(output := io.BytesIO(), "w") as copy:
        names = dict.fromkeys(original.namelist())
        rules, styles = (
            etree.fromstring(original.read(name) if name in names else b"<none/>", parser)
            for name in ("word/numbering.xml", "word/styles.xml")
        )
        for name in names:
            if _TEXT_PART.fullmatch(name):
                part = etree.fromstring(original.read(name), parser)
                _keep_what_word_shows(part, unread)
                Outline(etree.QName(part).namespace, rules, styles).write_into(part)
                copy.writestr(name, etree.tostring(part))
            elif name.endswith((".xml", ".rels")):
                copy.writestr(name, original.read(name))
    return output


def _keep_what_word_shows(part: Element, unread: Counter[str]) -> None:
    """mammoth drops an element that it does not know, with all the text in it."""
    namespace = etree.QName(part).namespace
    unread.update(_UNREAD[etree.QName(each).localname] for each in part.iter(*(f"{{*}}{t}" for t in _UNREAD)))
    for hidden in part.xpath(_HIDDEN, namespaces={"w": namespace}):
        hidden.text = ""
        unread["hidden part"] += 1
    for equation in list(part.iter("{*}oMath")):
        equation.getparent().replace(equation, text_run(namespace, equation_text(equation)))
    for oval in part.iter("{*}oval"):
        oval.tag = oval.tag.replace("}oval", "}shape")
    for line_break in part.iter("{*}cr", "{*}ptab"):
        line_break.tag = f"{{{namespace}}}br"
    etree.strip_elements(part, "{*}rt")  # a reading aid above its word
    etree.strip_tags(part, "{*}fldSimple", "{*}ruby", "{*}rubyBase", "{*}dir", "{*}bdo", "{*}oMathPara")
