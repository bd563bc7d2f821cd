"""Finds what can be checked in a text: its figures and quotations, outside code, links and references."""

import re
from typing import NamedTuple

from bot.reply.markdown import code_ranges
from bot.verify.amounts import find_amounts
from bot.verify.dates import RANGE, take_dates
from bot.verify.figure import Figure

_SHORTEST_QUOTATION = 3  # words. Fewer are a term or a name; two Chinese characters count as a word

_ADDRESS = (
    r"https?://[^\s<>\"”）。，]+|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+|<[@#!][^<>\n]{1,100}>|<t:\d+(?::\w)?>"
)
_LINK = re.compile(rf"\[[^\[\]\n]{{0,300}}\]\((?:[^\s()]|\([^\s()]*\))+(?: \"[^\"\n]*\")?\)|{_ADDRESS}")
_PLACE = r"\d{1,4}(?:\.\d{1,3}){0,4}(?!\d)"
_NUMBERING = rf"^[ \t>]*+(?:#+ +{_PLACE}|(?:[-+] +)?\d{{1,3}}(?:[.)](?= )|、))"
_NOT_IN_A_SOURCE = re.compile(rf"{_ADDRESS}|\b(?:page|slide|part) \d+(?: of \d+)?")
_NOT_IN_AN_ANSWER = re.compile(
    rf"{_NUMBERING}|(?<!\w)\(\d\)|(?<= )\d\)(?= )|\[\^?\d{{1,2}}(?:, ?\d{{1,2}}){{0,9}}\]"
    r"|\b\d{3}\([a-z]\)"  # 401(k)
    r"|(?:\b(?:(?:page|slide|section|chapter|part|paragraph|clause|article|step|item|line|row|table|figure|"
    r"appendix|heading|option|source|passage)s?|seiten?|folien?|abschnitt|kapitel|absatz|artikel|schritt|"
    rf"punkt|pp?\.|s\.|sec\.|abs\.)|§) ?{_PLACE}(?:(?:{RANGE}| of ){_PLACE})?(?!,\d|%)"
    r"|第 ?[\d.一二三四五六七八九十-]{1,9} ?[页章节条步段张部]"
    r"|(?<![\w.-])[\w.-]{1,80}\.(?:pdf|docx?|pptx?|xlsx?|md|txt|html?|csv|zip)\b|:[a-z\d_]*[a-z][a-z\d_]*:|&#\d+;",
    re.MULTILINE,
)
_LIST_ITEM = re.compile(r"^(?:[-*+•]|\d{1,2}[.)]) ", re.MULTILINE)
_QUOTED = re.compile(
    r'(?<![A-Za-z\d])"(?=\S)[^"\n]+"|“[^“”\n]+”|„[^„“”"\n]+[“”"]|«[^«»\n]+»|»[^«»\n]+«|「[^「」\n]+」|『[^『』\n]+』'
    r"|(?<![\w'’])['‘](?=[^\W\d])(?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’](?!\w)"
    # A block quotation, unless it is a call-out, names the author, or has quotation marks of its own.
    r'|^ {0,3}> ?(?P<block>[*_]?\w[^"“„«「\n]*+)$',
    re.MULTILINE,
)
_BEFORE_A_QUERY = re.compile(
    r"(?:\b(?:search\w*|look\w*|try|ask|asking|results?|nothing|anything|mention|suche\w*)"
    r"(?: (?:for|up|me|of|on|about|nach))?|搜索了?|查找了?)[: ]{0,3}$"
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
_WIDE_COMMA = re.compile(r"(?<=[０-９])，(?=[０-９]{3})")  # elsewhere it parts two numbers
_ALIKE = {"-": "‐‑‒–—−", " ": "*\u00a0\u2007\u2009\u202f\u3000", "'": "’", "i": "İ"}
_SIMPLE = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"} | {
    ord(sign): plain for plain, signs in _ALIKE.items() for sign in signs
}


class Quotation(NamedTuple):
    start: int
    end: int


class Claims(NamedTuple):
    figures: list[Figure]
    quotations: list[Quotation]


def find_claims(answer: str) -> Claims:
    pieces, position = [], 0
    for start, end in code_ranges(answer):
        pieces += [answer[position:start], "\0" * (end - start)]
        position = end
    prose = _LINK.sub(_blank, "".join([*pieces, answer[position:]]))
    text = _NOT_IN_AN_ANSWER.sub(_blank, simplified(prose))
    if items := len(_LIST_ITEM.findall(prose)):  # "There are 3 steps:"
        text = re.sub(rf"(?<!\S){items}(?= [^\n]{{0,60}}: *\n)", _blank, text)
    quotations = [
        Quotation(start, found.start() + len(found[0].rstrip()))
        for found in _QUOTED.finditer(prose)
        for start in [found.start("block" if found["block"] else 0)]
        if len(_WORD.findall(found[0])) >= _SHORTEST_QUOTATION
        and not _BEFORE_A_QUERY.search(text[max(start - 30, 0) : start])
    ]
    return Claims([figure for figure in find_figures(text) if figure.is_claim], quotations)


def source_figures(source: str) -> list[Figure]:
    return find_figures(_NOT_IN_A_SOURCE.sub(_blank, simplified(source)))


def ids_in_links(source: str) -> set[tuple[str, str]]:
    """A link to a ticket vouches for its "#482" or "ENG-482", and for no other 482."""
    return {("id", number) for link in re.findall(_ADDRESS, source) for number in re.findall(r"\d+", link)}


def find_figures(text: str) -> list[Figure]:
    """Of a simplified text, in order."""
    dates, rest = take_dates(text)
    return sorted([*dates, *find_amounts(rest)], key=lambda figure: figure.start)


def simplified(text: str) -> str:
    """In lower case, with plain digits, dashes and spaces, and no emphasis. Positions stay the same."""
    return _WIDE_COMMA.sub(",", text).translate(_SIMPLE).lower()


def _blank(found: re.Match[str]) -> str:
    return "\0" * len(found[0])
