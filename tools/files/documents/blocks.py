"""What every format is read into: headings, text and tables, written as Markdown."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

_HEADING_CHARACTERS = 200
_HEADER_CHARACTERS = 1000
_PLAIN_WHEN_RAISED = ("", "st", "nd", "rd", "th")


class Block(NamedTuple):
    text: str
    level: int = 0  # of a heading, from 1
    header: str = ""  # of a table, whose rows are the lines of the text
    place: str = ""

    @property
    def markdown(self) -> str:
        return f"{'#' * self.level} {self.text}" if self.level else f"{self.header}\n{self.text}".strip("\n")


class Content(NamedTuple):
    blocks: list[Block]
    title: str = ""
    pages: int = 0
    notes: tuple[str, ...] = ()


def one_line(text: str) -> str:
    return " ".join(text.split())


def struck(text: str) -> str:
    return f"~~{text}~~"


def raised(text: str) -> str:
    """Kept apart from what it follows, or a price of 120 with a footnote would read as 1201."""
    return text if text.startswith("[") or text.strip() in _PLAIN_WHEN_RAISED else f"^{text}"


def address_after(text: str, link: str) -> str:
    """What follows a link's text. Nothing if that is the address, or the link stays within the document."""
    address = link.removeprefix("mailto:")
    return (
        f" ({address})" if link.startswith(("http", "mailto:")) and text.strip() not in ("", address) else ""
    )


def heading(text: str, level: int) -> Block:
    """A paragraph in a heading's style is text, since a heading goes with every passage below it."""
    text = one_line(text)
    return Block(text, level if len(text) <= _HEADING_CHARACTERS else 0)


def table(header: str, rows: str) -> Block:
    if not rows or len(header) > _HEADER_CHARACTERS:
        return Block(f"{header}\n{rows}".strip())
    return Block(rows, header=header)


def table_of_cells(rows: Iterable[Sequence[str]], header_rows: int = 1) -> Block:
    cells = [[one_line(cell).replace("|", "\\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in cells if any(row)]
    if not lines or not header_rows:
        return Block("\n".join(lines))
    rule = "|" + "---|" * max(map(len, cells))
    return table("\n".join([*lines[:header_rows], rule]), "\n".join(lines[header_rows:]))


def as_text(blocks: Iterable[Block], between: str = "\n\n") -> str:
    parts = []
    for place, group in groupby(blocks, lambda block: block.place):
        parts += [f"[{place.capitalize()}]"] if place else []
        parts += [block.markdown for block in group if block.text]
    return between.join(parts)


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """Such as "Pages 2, 5–7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spans = (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{noun}{'s' if numbers[1:] else ''} {', '.join(spans)}"
