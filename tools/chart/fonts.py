"""Finds fonts for a chart's text, and breaks it into lines. Runs in the drawing process."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

_DEFAULT = "DejaVu Sans"  # comes with Matplotlib
_PLAIN = re.compile(r"sans|hei|gothic", re.IGNORECASE)
_STYLED = re.compile(r"bold|italic|oblique|light|thin|black|mono|condensed", re.IGNORECASE)
_PLACEHOLDERS = re.compile(r"last ?resort", re.IGNORECASE)  # have a box for every character
_WORD = re.compile(r"[^ /_-]*[ /_-]*")


def use_fonts_for(texts: Iterable[str]) -> str:
    """Sets the fonts that the texts need. Returns the characters that no font has."""
    missing = {letter for text in texts for letter in text if _is_drawn(letter)}
    missing -= _covered(str(font_manager.findfont(_DEFAULT)), missing)
    families = [_DEFAULT]
    while missing and _system_fonts():
        # The font that has the most of them, so that one script is not pieced together from several.
        path = max(_system_fonts(), key=lambda path: len(_covered(path, missing)))
        if not (letters := _covered(path, missing)):
            break
        families.append(_register(path))
        missing -= letters
    rcParams["font.family"] = families
    return "".join(sorted(missing))


def width(text: str, size: float) -> float:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def wrap(text: str, room: float, size: float, most_lines: int) -> str:
    """What is too long loses its middle, since long names often differ only at the end."""
    lines: list[str] = []
    while text and len(lines) < most_lines - 1:
        end = _fitting(text, room, size)
        breaks = [
            word.end() for word in _WORD.finditer(text) if 0 < word.start() + len(word[0].rstrip()) <= end
        ]
        end = max(breaks, default=end)
        lines.append(text[:end].rstrip())
        text = text[end:]
    if (fit := _fitting(text, room, size)) < len(text):
        text = f"{text[: fit // 2].rstrip()}…{text[len(text) - (fit - 1) // 2 :].lstrip()}"
    return "\n".join(filter(None, [*lines, text]))


def _fitting(text: str, room: float, size: float) -> int:
    """How many characters fit, and at least one."""
    end = len(text)
    while end > 1 and (needed := width(text[:end], size)) > room:
        end = max(min(int(end * room / needed), end - 1), 1)
    return end


def _is_drawn(letter: str) -> bool:
    is_selector = "\ufe00" <= letter <= "\ufe0f"
    return unicodedata.category(letter) not in ("Cc", "Cf", "Zs") and not is_selector


@cache
def _system_fonts() -> list[str]:
    """Plain ones first. Matplotlib's own list is cached on disk, and misses a font that was added since."""
    names = {path: Path(path).name for path in font_manager.findSystemFonts()}
    usable = (path for path, name in names.items() if not _PLACEHOLDERS.search(name))
    return sorted(usable, key=lambda p: (bool(_STYLED.search(names[p])), not _PLAIN.search(names[p]), p))


def _covered(path: str, letters: set[str]) -> set[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):
        return set()
    return {letter for letter in letters if font.scalable and font.get_char_index(ord(letter))}


@cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name
