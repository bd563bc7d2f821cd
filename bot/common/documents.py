"""What the readers make of a file: documents, cut into passages that say where they stand."""

from typing import NamedTuple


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
