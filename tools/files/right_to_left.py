"""Puts Arabic and Hebrew, which a PDF holds in the order of drawing, into the order of reading."""

import re
from collections.abc import Sequence

RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ff\u0620-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")
_BRACKET = re.compile(r"[][(){}«»]")
# One letter for each glyph: R reads leftwards, L rightwards, and D is a digit.
_RUNS_IN_RIGHT_TO_LEFT = re.compile(r"L(?:[^R]*[LD])?|D+(?:[.,:/-]D+)*%?")
_RUNS_IN_LEFT_TO_RIGHT = re.compile(r"R(?:[^L]*R)?")


def reading_order(glyphs: Sequence[str]) -> str:
    """`glyphs` go from left to right. A ligature is one glyph, with its letters in reading order."""
    kinds = "".join(map(_kind, glyphs))
    if kinds.count("R") >= kinds.count("L") or kinds.strip(" .")[:1] == kinds.strip(" .")[-1:] == "R":
        return _leftwards(glyphs, kinds)
    ordered = list(glyphs)
    for run in _RUNS_IN_LEFT_TO_RIGHT.finditer(kinds):
        start, end = run.span()
        ordered[start:end] = [_leftwards(glyphs[start:end], run[0]), *[""] * (end - start - 1)]
    return "".join(ordered)


def _leftwards(glyphs: Sequence[str], kinds: str) -> str:
    ordered = list(glyphs)
    for run in _RUNS_IN_RIGHT_TO_LEFT.finditer(kinds):
        ordered[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])
    text = "".join(reversed(ordered))
    # Some files name a bracket by its shape, and some by its meaning.
    brackets = _BRACKET.findall(text)
    return (
        text.translate(_MIRRORED) if brackets and brackets[0] in ")]}»" and brackets[-1] in "([{«" else text
    )


def _kind(glyph: str) -> str:
    if RIGHT_TO_LEFT.match(glyph):
        return "R"
    return "D" if glyph.isdigit() else "L" if glyph.isalpha() else "." if glyph in "٫٬" else glyph[0]
