"""Points out text in a query that no cell equals. A total would leave its rows out in silence."""

from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from tools.files.contents import Table
from tools.files.names import identifier
from tools.files.text import quote

_EQUALITIES = ("=", "==", "!=", "<>")
_MOST_NOTES = 10
_LIKENESS = 85


def unmatched_text(tokens: Sequence[str], tables: Sequence[Table]) -> list[str]:
    cells: dict[str, dict[str, str]] = {}
    notes: dict[str, None] = {}
    for column, text in _compared(tokens):
        if column not in cells:
            cells[column] = _text_cells(column, tables)
        if cells[column] and text.lower() not in cells[column]:
            notes[f"No row has {quote(text)} as its {column}.{_nearest(text, cells[column])}"] = None
        if len(notes) == _MOST_NOTES:
            break
    return list(notes)


def _compared(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name and text in `name = 'text'` or `name IN ('text', ...)`."""
    name, in_list = "", False
    padded = ["", "", *tokens, ""]
    for second_last, last, token, following in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        if token.lower() == "in":
            name = second_last if last.lower() == "not" else last
        elif token == "(":
            in_list = last.lower() == "in"
        elif token == ")" or token.lower() == "select":
            in_list = False
        elif len(token) > 2 and token[0] == token[-1] == "'" and following != "|":
            text = token[1:-1].replace("''", "'")
            if last in _EQUALITIES:
                yield identifier(second_last), text
            elif in_list and last in "(,":
                yield identifier(name), text


def _text_cells(name: str, tables: Sequence[Table]) -> dict[str, str]:
    """By their lower case, from every text column of that name."""
    return {
        cell.lower(): cell
        for table in tables
        for index, column in enumerate(table.columns)
        if column.name == name and column.type in ("text", "boolean")
        for row in table.rows()
        if isinstance(cell := row[index], str)
    }


def _nearest(text: str, cells: dict[str, str]) -> str:
    if any(map(str.isdigit, text)):  # a code that is one digit off is another code
        return ""
    match = process.extractOne(text.lower(), list(cells), scorer=fuzz.token_set_ratio, score_cutoff=_LIKENESS)
    return f" If you mean {quote(cells[match[0]])}, ask again with that." if match else ""
