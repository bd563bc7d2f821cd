"""Splits an expression into numbers, words and signs."""

import re
from typing import Literal, NamedTuple

from bot.tool import ToolError
from tools.calculator.commas import drop_thousands_separators
from tools.calculator.wording import to_symbols

FIND_IT_FIRST = "If a number is missing, call a search tool now to find it."

_SYMBOLS_ONLY = re.compile(r"[\d.+*/^()-]+(?: [+*/^-] [\d.+*/^()-]+)*", re.ASCII)
_MAY_BE_DATE = re.compile(r"\d[-/]\d\d?[-/]\d")
_TOKEN = re.compile(
    r"(?P<fraction>(?<![\d./^])\d{1,9} \d{1,3}/\d{1,3}(?![\d.]))"
    r"|(?P<number>0x[\da-fA-F]+|0o[0-7]+|0b[01]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<word>[a-zA-Z][a-zA-Z_\d]*?(?=\d+[hms]|\W|$))"
    r"|(?P<sign>//|[<>=]=|!!|[-+*/^%!(),<>\[\]])"
    r"|(?P<other>\S)",
    re.ASCII,
)


class Token(NamedTuple):
    kind: Literal["number", "word", "sign", "end"]
    text: str
    spaced: bool = False  # a space comes before it


def tokenize(text: str) -> list[Token]:
    if _SYMBOLS_ONLY.fullmatch(text) and not _MAY_BE_DATE.search(text):
        text = text.replace("**", "^")  # the usual case, which needs no rewording
    else:
        text = drop_thousands_separators(to_symbols(text))
    tokens = []
    for match in _TOKEN.finditer(text):
        spaced = text[match.start() - 1 : match.start()] == " "
        if match["fraction"]:
            tokens += _mixed_number(match[0])
        elif match["other"]:
            raise ToolError(_advice_on(match[0]))
        else:
            kind: Literal["number", "word", "sign"]
            kind = "number" if match["number"] else "word" if match["word"] else "sign"
            tokens.append(Token(kind, match[0], spaced))
    if not tokens:
        raise ToolError("The expression is empty. Give one such as 12 * (3 + 4).")
    return [*tokens, Token("end", "")]


def _mixed_number(text: str) -> list[Token]:
    pieces = re.split(r"(\D)", f"({text.replace(' ', '+')})")
    return [Token("number" if piece.isdigit() else "sign", piece) for piece in pieces if piece]


def _advice_on(character: str) -> str:
    if character == "=":
        return "The calculator does not solve equations. Give one expression with numbers only, and no '='."
    if character == ":":
        return "Cannot read ':'. Write a ratio as 3/4 and a duration as 1 h 30 min, or use the date tool."
    return f"Cannot read {character!r}. Use numbers and + - * / ^ ( ), or the python tool. {FIND_IT_FIRST}"
