"""Works out a DOCX file's headings, and its automatic numbers: people ask about "step 3" and "clause 4.2".

The file holds only the rules for them, and Word counts as it draws the page.
"""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from lxml import etree  # type: ignore[import-untyped, unused-ignore]

from tools.files.documents.html import Element

_HEADING_LEVELS = tuple("012345")
_PLACEHOLDER = re.compile(r"%([1-9])")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LARGEST_IN_LETTERS = 3999
_MOST_PARENTS = 20  # of a style, which may be based on itself


def text_run(namespace: str, text: str) -> Element:
    run = etree.Element(f"{{{namespace}}}r")
    etree.SubElement(run, f"{{{namespace}}}t").text = text
    return run


class Outline:
    def __init__(self, namespace: str, rules: Element, styles: Element) -> None:
        self._namespace = namespace  # "strict" files have another
        self._compiled = cache(lambda path: etree.XPath(path, namespaces={"w": self._namespace}))
        self._styles = self._by(styles, "w:style", "@w:styleId")
        self._lists = self._by(rules, "w:num", "@w:numId")
        self._schemes = self._by(rules, "w:abstractNum", "@w:abstractNumId")
        self._linked = self._by(rules, "w:abstractNum[w:styleLink]", "w:styleLink/@w:val")
        self._counts: defaultdict[Element, dict[int, int]] = defaultdict(dict)  # by scheme, then level
        self._begun: set[tuple[str, int]] = set()

    def write_into(self, body: Element) -> None:
        """Starts each numbered paragraph with its number, and gives each heading a built-in style."""
        for paragraph in self._all(body, "//w:p[w:pPr][not(w:pPr/w:rPr/w:del)]"):
            if next(paragraph.iterancestors("{*}Choice"), None) is not None:
                continue  # a text box is in the file twice, and this copy is not read
            list_id, depth, level = self._settings(paragraph)
            if label := self._next(list_id, min(max(int(depth or 0), 0), 8)):
                paragraph.insert(1, text_run(self._namespace, f"{label} "))
            # As in Word's navigation pane, which leaves out tables and text boxes.
            if level in _HEADING_LEVELS and not self._all(paragraph, "ancestor::w:tc | ancestor::w:p"):
                w = f"{{{self._namespace}}}"
                style = etree.Element(f"{w}pStyle", {f"{w}val": f"Heading{int(level) + 1}"})
                paragraph.find(f"{w}pPr")[:] = [style]

    def _next(self, list_id: str, depth: int) -> str:
        if (own := self._lists.get(list_id)) is None:
            return ""
        scheme = self._schemes.get(self._text(own, "w:abstractNumId/@w:val"), own)
        scheme = self._linked.get(self._text(scheme, "w:numStyleLink/@w:val"), scheme)

        def rule(level: int, name: str) -> str:
            path = f"w:lvl[@w:ilvl={level}]/w:{name}/@w:val"
            return self._text(own, f"w:lvlOverride/{path}") or self._text(scheme, path)

        # Lists of one scheme count on from each other, unless one says to start anew.
        counts = self._counts[scheme]
        for level in range(depth + 1):
            restart = self._text(own, f"w:lvlOverride[@w:ilvl={level}]/w:startOverride/@w:val")
            if level not in counts or (restart and (list_id, level) not in self._begun):
                counts[level] = int(restart or rule(level, "start") or 0)
            elif level == depth:
                counts[level] += 1
            self._begun.add((list_id, level))
        for deeper in [level for level in counts if level > depth and rule(level, "lvlRestart") != "0"]:
            del counts[deeper]
        if rule(depth, "numFmt") == "bullet":
            return ""
        in_digits = self._all(scheme, f"w:lvl[@w:ilvl={depth}]/w:isLgl")  # "Article II" has a section 2.1

        def number(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            form = rule(level, "numFmt")
            return written(counts.get(level, 1), "" if in_digits and form != "decimalZero" else form)

        return _PLACEHOLDER.sub(number, rule(depth, "lvlText"))

    def _settings(self, paragraph: Element) -> list[str]:
        """Its list, its depth there and its outline level. Each is its own, or else its style's."""
        chain, name = [paragraph], self._text(paragraph, "w:pPr/w:pStyle/@w:val")
        while name in self._styles and len(chain) < _MOST_PARENTS:
            chain.append(self._styles[name])
            name = self._text(chain[-1], "w:basedOn/@w:val")
        return [
            next(filter(None, (self._text(each, f"w:pPr/w:{path}/@w:val") for each in chain)), "")
            for path in ("numPr/w:numId", "numPr/w:ilvl", "outlineLvl")
        ]

    def _all(self, element: Element, path: str) -> Any:
        return self._compiled(path)(element)

    def _text(self, element: Element, path: str) -> str:
        return str(self._all(element, f"string({path})"))

    def _by(self, element: Element, path: str, key: str) -> dict[str, Element]:
        return {self._text(each, key): each for each in self._all(element, path)}


def written(number: int, form: str) -> str:
    """In digits, for a form that is not known here."""
    if form == "none":
        return ""
    if not (form.endswith(("Letter", "Roman")) and 0 < number <= _LARGEST_IN_LETTERS):
        return f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith("Letter"):
        laps, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (laps + 1)
    else:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
