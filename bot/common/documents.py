"""What the readers make of a file: documents, cut into passages that say where they stand."""

import re
from typing import NamedTuple

_CLUTTER = re.compile(
    r"(?:^|/)(?:__MACOSX/|node_modules/|images/icons/|\.(?!\.?/)|~\$|(?:thumbs\.db|desktop\.ini)$)"
    r"|(?:\.(?:css|js|map|ico|woff2?|ttf|eot)|~)$",
    re.IGNORECASE,
)


def is_clutter(path: str) -> bool:
    """Whether nobody meant this part of a folder: hidden files, lock files, and what styles a web page."""
    return bool(_CLUTTER.search(path))


class Passage(NamedTuple):
    text: str
    headings: tuple[str, ...] = ()  # the outermost first
    place: str = ""  # "page 3" or "slide 2", in a format that has them


class Document(NamedTuple):
    name: str  # the file's name, or its path within a ZIP file
    title: str  # its own title, or else its name without the suffix
    passages: list[Passage]
    pages: int = 0  # or slides
    notes: tuple[str, ...] = ()  # a sentence for each part that was not read, such as scanned pages


class Skipped(NamedTuple):
    name: str
    reason: str


class Reading(NamedTuple):
    documents: list[Document]
    skipped: list[Skipped]  # the members of a ZIP file that were not read
