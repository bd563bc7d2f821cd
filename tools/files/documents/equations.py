"""Writes an equation of Word or PowerPoint as a line of text."""

from lxml import etree  # type: ignore[import-untyped, unused-ignore]

from tools.files.documents.html import Element

_FORMS = {
    **dict.fromkeys(("oMath", "r", "e", "f", "sSup", "sSub", "sSubSup", "func", "fName", "ins"), "{}"),
    "num": "({})/",
    "den": "({})",
    "sup": "^({})",
    "sub": "_({})",
}


def equation_text(part: Element) -> str:
    """What has no form here is shown as a gap, since its signs alone would read as another formula."""
    name = etree.QName(part).localname
    if name == "t":
        return part.text or ""
    if name.endswith("Pr") or name in ("del", "bookmarkStart", "bookmarkEnd"):  # none of these is shown
        return ""
    if name == "d":
        return f"({', '.join(map(equation_text, part.findall('{*}e')))})"
    return _FORMS.get(name, "[formula]").format("".join(map(equation_text, part.iterchildren("{*}*"))))
