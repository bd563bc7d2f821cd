"""Undoes what phones and word processors do to code. Text inside strings stays as it is."""

import re

_SIGNS = str.maketrans("“”„‘’\u00a0−–×÷", '"""\'\' --*/', "\u200b\ufeff")
_STRING = re.compile(
    r"""(?P<plain>\#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"""|[“”„](?P<double>(?:\\.|[^“”"\\\n])*)[“”"]"""
    r"""|[‘’](?P<single>(?:\\.|(?<=\w)’(?=\w)|[^‘’'\\\n])*)[‘’']"""
    r"""|["'].*|[^\x00-\x7f]"""
)


def readings(source: str) -> tuple[str, str]:
    """The code with plain signs outside its strings, and then with plain signs throughout."""
    return _STRING.sub(_straighten, source), source.translate(_SIGNS)


def _straighten(match: re.Match[str]) -> str:
    if match["double"] is not None:
        return f'"{match["double"]}"'
    if match["single"] is not None:
        return f"'{match['single']}'"
    return match["plain"] or match[0].translate(_SIGNS)
