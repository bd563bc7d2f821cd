"""Tells prose from a table, and finds the tables in a Markdown page."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from bot.common.errors import Refused
from tools.files import limits

_TABLE = re.compile(r"^[^|\n]*+\|.*+\n(?=.*\|)[ |:]*+-[-|: ]*+$(?:\n[^|\n]*+\|.*+)*+", re.MULTILINE)
_MARKUP = re.compile(r"\s*(?:#{1,6} |[-*+•>] |\d+[.)] |```|===)|.*(?:\*\*\w|\]\()")
_SENTENCE = re.compile(r"(?:\S+ ){6}|\S+ \S+ .*[.!?]$|.*[。！？]")
_TIGHT = re.compile(r'\t|[,;]"|[,;](?! |$|\d{3}\b)|\D[,;]\d')  # prose has a space after its commas
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _LABEL_WORDS = 200, 500, 5
_NOT_A_TABLE = (
    "The file is text, not a table. Data must be CSV, TSV, XLSX or JSON, with a header row. "
    "To ask about a document, attach it to a question."
)


def table_texts(text: str, notes: list[str], *, named_as_table: bool) -> list[str]:
    """The whole text, or each table of a Markdown page with all other lines blank. Refuses prose."""
    tables = list(_TABLE.finditer(text)) if "|" in text[:100_000] else []
    if not tables or (named_as_table and not text.lstrip().startswith("# ")):
        if not tables and _is_prose(text, named_as_table):
            raise Refused(_NOT_A_TABLE)
        return [text]
    if len(tables) > limits.TABLES:
        raise Refused(f"The file has more than the limit of {limits.TABLES} tables.")
    inside = sum(len(table[0]) for table in tables)
    if inside < len(text) / 3:
        raise Refused(f"{_NOT_A_TABLE} To add a table that it holds, save that in a file of its own.")
    if _TABLE.sub("", text).strip():
        notes.append("Only the page's tables were read, and not the text around them.")
    return ["\n" * text.count("\n", 0, table.start()) + table[0] for table in tables]


def _is_prose(text: str, named_as_table: bool) -> bool:
    lines = [line.strip()[:_SAMPLE_CHARACTERS] for line in text[:500_000].split("\n") if line.strip()]
    lines = lines[:_SAMPLE_LINES]
    if sum(bool(_TIGHT.search(line)) for line in lines) > len(lines) / 2:
        return False
    if any(_is_regular(text[:500_000], separator, named_as_table) for separator in ",;|\t"):
        return False

    def is_wordy(line: str) -> bool:
        cells = re.split(r"[,;|] *", line)
        is_phrase = len(cells[0].split()) > 3 or (" " in line and line[-1] in ".!?:")
        return (
            bool(_MARKUP.match(line))
            or (is_phrase and not named_as_table)
            or any(map(_SENTENCE.match, cells))
        )

    return sum(map(is_wordy, lines)) > len(lines) * 0.4


def _is_regular(text: str, separator: str, named_as_table: bool) -> bool:
    """Whether short labels head rows of one length. That makes a table even of sentences."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(text.splitlines(keepends=True), delimiter=separator, skipinitialspace=True)
        rows.extend(islice(filter(None, reader), _SAMPLE_LINES))
    if len(rows) < 2:
        return False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    header = next(row for row in rows if len(row) == width)
    is_labels = bool(header[-1]) and not _MARKUP.match(header[0]) and all(map(_is_label, header))
    if width == 1:
        return named_as_table and is_labels and count == len(rows) and "\t" not in text
    return is_labels and count >= max(2, len(rows) * (0.6 if named_as_table else 0.8))


def _is_label(text: str) -> bool:
    return len(text.split()) <= _LABEL_WORDS and not text.endswith((".", "!", ",", "。"))
