"""Tells commas that group thousands from commas that part arguments."""

import re
from dataclasses import dataclass, field

from bot.tool import ToolError
from tools.calculator.functions import FUNCTIONS

_PIECE = re.compile(
    r"(?P<name>[a-zA-Z]\w*) ?(?P<call>\()?|(?P<open>[(\[])|(?P<close>[)\]])"
    r"|(?P<digits>[\d.]+(?:,[\d.]+)*)|(?P<comma>,)|(?P<operator>[+*/^]|(?<![(\[,])-)"
)
_GROUPED = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_ZERO_LED = re.compile(r",0\d")  # nobody writes an argument as 050


@dataclass
class _Brackets:
    name: str = ""
    takes_list: bool = False
    has_separator: bool = False
    has_operator: bool = False
    numbers: list[re.Match[str]] = field(default_factory=list)  # those with commas in them


def drop_thousands_separators(text: str) -> str:
    if "," not in text:
        return text
    characters = list(text)
    for brackets in _scan(text):
        for number in brackets.numbers:
            if _is_one_number(number[0], brackets):
                characters[number.start() : number.end()] = [c.strip(",") for c in number[0]]
    return "".join(characters)


def _scan(text: str) -> list[_Brackets]:
    found = [_Brackets()]
    nested = found.copy()
    for piece in _PIECE.finditer(text):
        if piece["call"] or piece["open"]:
            name = (piece["name"] or "").lower()
            takes_list = name in FUNCTIONS and FUNCTIONS[name].most != 1 and name != "round"
            if piece["open"] and nested[-1].name and text[piece.start() - 1] == "(":
                takes_list = piece["open"] == "["  # as in sum([1,2])
            found.append(_Brackets(name, takes_list))
            nested.append(found[-1])
        elif piece["close"] and len(nested) > 1:
            nested.pop()
        elif piece["comma"]:
            nested[-1].has_separator |= text.startswith(", ", piece.start())
        elif piece["operator"]:
            nested[-1].has_operator = True
        elif "," in (piece["digits"] or ""):
            nested[-1].numbers.append(piece)
    return found


def _is_one_number(digits: str, brackets: _Brackets) -> bool:
    grouped, zero_led = _GROUPED.fullmatch(digits), _ZERO_LED.search(digits)
    if not grouped:
        if (brackets.takes_list or brackets.name == "round") and not zero_led:
            return False
    elif not brackets.takes_list or brackets.has_separator or zero_led:
        return True
    elif not brackets.has_operator and brackets.name not in ("log", "ln"):
        return False  # max(100,200) would be pointless with one argument
    raise ToolError(
        f"The commas in {digits[:40]} are ambiguous. Write numbers as 1250.5, "
        "and put a space after each comma between arguments."
    )
