"""Finds the words on a PDF's page, and where each one is."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import pypdfium2  # type: ignore[import-untyped, unused-ignore]
from pypdfium2 import raw

from tools.files.right_to_left import RIGHT_TO_LEFT, reading_order

Box = tuple[float, float, float, float]  # left, bottom, right, top

BREAK = "\ufffe"  # PDFium's mark for a hyphen at the end of a line, which it gives in place of the line end
UNKNOWN = "\ufffd"

_LINE = re.compile(rf"[^\s{BREAK}][^\r\n{BREAK}]*{BREAK}?")
_WORD = re.compile(r"\.(?: \.)+|\S+")  # a row of dots is one
_FIGURE = re.compile(r"\d[\d.,]*\d")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uefff]")
_HYPHENATED = re.compile(rf"\w{BREAK}|[^\W\d][-\u2010\xad]")
_AFTER_OPEN_HYPHEN = ("and", "or", "und", "oder")  # as in "pre- and post-war"
_LAM_ALEF = re.compile("ل[اأإآ]")
_COLUMN_GAP = 0.75  # of the text's height
_LINE_GAP = 2.5  # the most from one line of a paragraph to the next, in text heights
_SAMPLE = 50


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    middle: float  # grows down the page
    height: float


class Phrase:
    """Words on one line with no wide gap between them."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.left, self.right = words[0].left, words[-1].right
        central = words[len(words) // 2]  # not a bullet or a footnote's mark
        self.middle, self.height = central.middle, central.height

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words if word.text])


Line = list[Phrase]


class PageText:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._text = page.get_textpage()
        self._handle, self._first, self._last = self._text.raw, raw.FS_RECTF(), raw.FS_RECTF()
        self.characters = self._characters()
        drawn = len("".join(self.characters.split()))
        self.unknown_share = self.characters.count(UNKNOWN) / (drawn or 1)
        self._lines = [(line, self._angle(line.start())) for line in _LINE.finditer(self.characters)]
        lengths: Counter[int] = Counter()
        for line, angle in self._lines:
            lengths[angle] += len(line[0])
        self._upright = max((0, 90, 180, 270), key=lengths.__getitem__)
        self._page = self.placed("", page.get_bbox())

    def lines(self) -> tuple[list[Line], list[str]]:
        """The lines in the order of drawing, and apart from them any text at an angle to the rest."""
        upright = [self._line(line) for line, angle in self._lines if angle == self._upright]
        upright = [line for line in upright if any(map(self._on_page, line))]
        for line, following in pairwise(upright):
            _join_hyphenated(line[-1].words[-1], following[0].words[0])
        slanted = [_plain(line[0]) for line, angle in self._lines if angle != self._upright]
        return upright, slanted

    def placed(self, text: str, box: Box) -> Word:
        """As seen with the page turned so that most of its text is upright."""
        left, bottom, right, top = box
        for _ in range(self._upright // 90):
            left, bottom, right, top = -top, left, -bottom, right
        return Word(text, left, right, -(top + bottom) / 2, abs(top - bottom))

    def _characters(self) -> str:
        """One for each of PDFium's indexes."""
        count = self._text.count_chars()
        text: str = self._text.get_text_range()
        if len(text) != count:
            codes = (raw.FPDFText_GetUnicode(self._text, index) for index in range(count))
            text = "".join(BREAK if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)

        def unmapped(step: int) -> set[int]:
            return {i for i in range(0, count, step) if raw.FPDFText_HasUnicodeMapError(self._handle, i)}

        # For a glyph with no known letter PDFium gives its number, which in old fonts is the letter's.
        lost = unmapped(1) if unmapped(count // _SAMPLE + 1) else set()
        if lost and sum("a" <= text[index] <= "z" for index in lost) < len(lost) / 2:
            text = "".join(UNKNOWN if index in lost else letter for index, letter in enumerate(text))
        return _NO_LETTER.sub(UNKNOWN, text)

    def _angle(self, index: int) -> int:
        """In degrees. Italics and the text layer of a scan lean a little, and count as straight."""
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        return round(math.degrees(math.atan2(-matrix.b, matrix.a)) / 15) * 15 % 360

    def _word(self, text: str, start: int, end: int) -> Word:
        first, last = self._first, self._last
        raw.FPDFText_GetLooseCharBox(self._handle, start, first)
        raw.FPDFText_GetLooseCharBox(self._handle, end, last)
        if not self._upright:  # nearly always, and this runs for every word
            top, bottom = first.top, first.bottom
            return Word(text, first.left, last.right, -(top + bottom) / 2, top - bottom)
        word = self.placed(text, (first.left, first.bottom, first.right, first.top))
        word.right = self.placed(text, (last.left, last.bottom, last.right, last.top)).right
        return word

    def _line(self, line: re.Match[str]) -> Line:
        if RIGHT_TO_LEFT.search(line[0]):
            return [Phrase([_read_leftwards(glyphs)]) for glyphs in _runs(self._glyphs(line))]
        words = [
            self._word(_plain(self._spelling(match)), match.start(), match.end() - 1)
            for match in _WORD.finditer(self.characters, *line.span())
        ]
        return [Phrase(run) for run in _runs(words)]

    def _spelling(self, word: re.Match[str]) -> str:
        """With ^ before digits that are raised, or a price of 120 with a footnote would read as 1201."""
        text = word[0]
        if text.isalpha():
            return text
        for figure in reversed([*_FIGURE.finditer(self.characters, *word.span())]):
            base, index = self._word("", figure.start(), figure.start()), figure.end()
            while _is_raised(self._word("", index - 1, index - 1), base):
                index -= 1
            if index < figure.end():
                text = f"{text[: index - word.start()]}^{text[index - word.start() :]}"
        return text

    def _glyphs(self, line: re.Match[str]) -> list[Word]:
        """From left to right, since PDFium's own order is right for only some files. Vowel marks go."""
        glyphs = []
        for match in _WORD.finditer(self.characters, *line.span()):
            letters = [
                self._word(letter, index, index)
                for index, letter in enumerate(match[0], match.start())
                if not unicodedata.combining(letter)
            ]
            for _, group in groupby(letters, lambda letter: (letter.left, letter.right)):
                glyph, *rest = group  # a ligature's letters share its box, and PDFium may have turned them
                glyph.text += "".join(letter.text for letter in rest)
                turned = letters[0].left >= letters[-1].left and RIGHT_TO_LEFT.match(glyph.text)
                if turned and not _LAM_ALEF.fullmatch(glyph.text):
                    glyph.text = glyph.text[::-1]
                glyphs.append(glyph)
        return sorted(glyphs, key=lambda glyph: glyph.left + glyph.right)

    def _on_page(self, phrase: Phrase) -> bool:
        page = self._page
        across = phrase.right > page.left and phrase.left < page.right
        return across and abs(phrase.middle - page.middle) < (page.height + phrase.height) / 2


def _runs(words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    for index, (last, word) in enumerate(pairwise(words), 1):
        height, gap = last.height if last.height > word.height else word.height, word.left - last.right
        # In a typewriter's font, a space is as wide as a letter.
        wide = gap > _COLUMN_GAP * height and (gap > height or gap > 1.3 * _letter_width(word))
        apart = wide or word.right < last.left - height
        if apart or abs(word.middle - last.middle) > height * 0.7:
            yield words[start:index]
            start = index
    if words:
        yield words[start:]


def _is_raised(letter: Word, base: Word) -> bool:
    return letter.height < 0.85 * base.height and letter.middle < base.middle


def _letter_width(word: Word) -> float:
    return (word.right - word.left) / (len(word.text) or 1)


def _read_leftwards(glyphs: list[Word]) -> Word:
    first, spaced = glyphs[0], [glyphs[0].text]
    for last, glyph in pairwise(glyphs):
        spaced += [" ", glyph.text] if glyph.left - last.right > glyph.height / 10 else [glyph.text]
    return Word(_plain(reading_order(spaced)), first.left, glyphs[-1].right, first.middle, first.height)


def _plain(text: str) -> str:
    """Spells out ligatures, and joins the halves in which PDFium gives a rare character."""
    if text.isascii():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", re.sub("\xad(?=.)", "", text))


def _join_hyphenated(start: Word, end: Word) -> None:
    """Moves the rest of a word up to its start, with BREAK between them."""
    drop, most = end.middle - start.middle, _LINE_GAP * start.height
    is_next_line = end.left < start.right and drop <= most  # and not the page's foot
    is_next_column = drop < -most and end.text[:1].islower()
    follows = (is_next_line or is_next_column) and end.text[:1].isalnum()
    if follows and end.text not in _AFTER_OPEN_HYPHEN and _HYPHENATED.fullmatch(start.text[-2:]):
        start.text, end.text = start.text[:-1] + BREAK + end.text, ""
