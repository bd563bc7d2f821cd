"""The values of numbers written in digits, in English or German words, or in Chinese numerals."""

import re
from collections.abc import Iterable
from decimal import Decimal


def _table(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * at for at, group in enumerate(words.split()) for word in group.split("/")}


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


_ONES = _table(
    "zero/null one/first/ein/eins/eine/erste two/second/twice/zwei three/third/drei/dritte four/vier "
    "five/fifth/fünf six/sechs seven/sieben/siebte eight/eighth/acht/achte nine/ninth/neun",
    0,
)
_TEENS = _table(
    "ten/zehn eleven/elf twelve/twelfth/zwölf thirteen/dreizehn fourteen/vierzehn fifteen/fünfzehn "
    "sixteen/sechzehn seventeen/siebzehn eighteen/achtzehn nineteen/neunzehn",
    10,
)
_TENS = _table(
    "twenty/twentieth/zwanzig thirty/thirtieth/dreißig/dreissig forty/vierzig fifty/fünfzig sixty/sechzig "
    "seventy/siebzig eighty/achtzig ninety/neunzig",
    20,
    10,
)
_SCALE_WORDS = {"dozen": 12, "dutzend": 12, "hundred": 100, "hundert": 100} | {
    word: 1000**power
    for word, power in _table(
        "thousand/tausend million/millionen billion/milliarde/milliarden trillion/billionen", 1
    ).items()
}
_SCALE_SIGNS = {word: 1000**power for word, power in _table("k/tsd m/mn/mio b/bn/mrd tn", 1).items()}
_CHINESE_DIGITS = _table("零/〇 一 二/两/兩 三 四 五 六 七 八 九", 0)
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SMALL = _ONES | _TEENS | _TENS | _CHINESE_DIGITS
_SCALES = _SCALE_WORDS | _SCALE_SIGNS | _CHINESE_SCALES

_ONE, _TEN, _SCALE = any_of(_ONES), any_of(_TENS), any_of(_SCALE_WORDS)
_BELOW_100 = rf"(?:{_TEN}(?:[- ]{_ONE}\b)?|{_ONE}und{_TEN}|{any_of(_TEENS)}|{_ONE})"
_CHINESE_DIGIT = f"[{''.join(_CHINESE_DIGITS)}]"
_CHINESE_SCALE = "(?:[十万萬亿億]|百(?!分)|千(?![米克瓦卡]))"  # not the "kilo" of a unit

# Patterns for lower-case text.
DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3}(?!\d)){1,6}(?:[.,]\d+)?|\d++(?:[.,]\d++)*+|(?<![\w.])\.\d+)"
SCALE = (
    rf"(?:(?:[ -]{{0,3}}{_SCALE}| ?(?:k|tsd|mn|mio|bn|mrd|tn)|[mb])(?![a-z])"
    rf"|(?: ?[多余]?{_CHINESE_SCALE}(?:\d{{1,4}}(?={_CHINESE_SCALE}))?){{1,6}})"
)
WORDS = (
    rf"(?<![a-zäöüß])(?:{_BELOW_100}|{_SCALE})"
    rf"(?:[ -]?{_SCALE}|(?:(?<=red|and|ion|ert|end)) ?(?:[au]nd ?)?{_BELOW_100}(?! hundred and)){{0,8}}"
    r"(?P<ordinal>th|s?te[mnrs]?|(?<=te)[mnrs])?(?![a-zäöüß])"
)
AND_A_HALF = (
    rf"(?<![\w.,])(?:(?P<whole>{_BELOW_100}|\d{{1,3}})(?:[ -]and[ -]a[ -]half|einhalb)|anderthalb)(?![a-z])"
)
CHINESE = (
    rf"(?:{_CHINESE_DIGIT}|{_CHINESE_SCALE}){{1,24}}"
    rf"(?:点{_CHINESE_DIGIT}{{1,6}}{_CHINESE_SCALE}{{0,2}})?"
)

_PIECE = re.compile(rf"\d+|{any_of(_SMALL | _SCALES)}")
_AS_DIGITS = str.maketrans({"点": ".", **{sign: str(value) for sign, value in _CHINESE_DIGITS.items()}})
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:,\d\d)*([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_LONGEST = 28  # digits that a Decimal computes with


def digit_values(written: str) -> list[Decimal]:
    """Two for "1,234", which is a decimal in German. None for "1.2.3"."""
    if len(written) > _LONGEST:
        return []
    values = []
    if grouped := _GROUPED.fullmatch(written):
        values.append(Decimal(re.sub(r"\D", "", grouped[1]) + "." + (grouped[3] or "")))
    if re.fullmatch(r"\d*[.,]?\d+", written) and not (grouped and written.endswith("0")):
        values.append(Decimal(written.replace(",", ".")))
    return values


def spelled_value(written: str, start: Decimal | None = None) -> Decimal:
    """The value of number words, or of `start` followed by them."""
    terms = [] if start is None else [start]
    after_scale = start is None
    for piece in _PIECE.findall(written):
        if scale := _SCALES.get(piece):
            count = Decimal(0) if after_scale else terms.pop()
            while terms and terms[-1] < scale:
                count += terms.pop()
            terms.append((count or Decimal(1)) * scale)
        else:
            terms.append(Decimal(_SMALL.get(piece, piece)))
        after_scale = bool(scale)
    return sum(terms, Decimal(0))


def chinese_value(written: str) -> Decimal:
    """Also of one written digit by digit, as a year is, or with a decimal point."""
    digits = written.translate(_AS_DIGITS)
    if plain := re.fullmatch(r"(\d+(?:\.\d+)?)(\D*)", digits):
        return spelled_value(plain[2], Decimal(plain[1]))
    return spelled_value(written)
