"""Says what was understood of a file: to the admin who added it, or to the model that is asked about it."""

from itertools import islice

from tools.files.contents import Column, Contents
from tools.files.limits import PREVIEW_CHARACTERS
from tools.files.markdown import escape, shorten, table_lines
from tools.files.names import NESTED_JSON, in_sql, shape
from tools.files.text import counted

_FIRST_ROWS, _TABLES_SHOWN, _COLUMNS_SHOWN, _NOTES_SHOWN = 5, 5, 40, 15


def for_admin(contents: Contents) -> str:
    parts = []
    for table in contents.tables[:_TABLES_SHOWN]:
        columns = _first([_describe(column) for column in table.columns], _COLUMNS_SHOWN)
        size = f"{counted(table.count, 'row')}, {counted(len(table.columns), 'column')}"
        parts.append(f"Table `{table.name}`: {size}: {', '.join(columns)}.")
        lines, _ = table_lines(
            table.columns[:_COLUMNS_SHOWN], islice(table.rows(), _FIRST_ROWS), characters=1200
        )
        parts.append("\n".join(lines))
    if others := contents.tables[_TABLES_SHOWN:]:
        parts.append("Also: " + ", ".join(f"`{t.name}` ({counted(t.count, 'row')})" for t in others) + ".")
    if contents.document:
        parts.append(f"The {NESTED_JSON} can also be explored by path.")
    if contents.encoding:
        parts.append(f"Encoding: `{contents.encoding}`.")
    if contents.notes:
        parts.append("\n".join(f"- {escape(note)}" for note in _first(contents.notes, _NOTES_SHOWN)))
    return "\n\n".join(parts)


def for_model(contents: Contents) -> str:
    notes = [shorten(note, 300) for note in _first(contents.notes, _NOTES_SHOWN // 3)]
    if not contents.tables:
        if len(contents.text) <= PREVIEW_CHARACTERS:
            return "\n".join([*notes, contents.text])
        size = f"{counted(len(contents.text), 'character')} of text"
        intro = f"{size}. This is only the start; the `attachment` tool searches and reads the rest."
        return "\n".join([*notes, intro, contents.text[: PREVIEW_CHARACTERS // 3] + "…"])
    whole = contents.text or _whole_tables(contents)
    intro = f"SQL for the `attachment` tool: {shape(contents, with_values=not whole)}"
    if whole:
        return "\n".join([intro, *notes, whole])
    parts = [
        intro,
        *notes,
        "These are only the first rows; the `attachment` tool searches and reads the rest.",
    ]
    for table in contents.tables[:3]:
        lines, _ = table_lines(
            table.columns[:_COLUMNS_SHOWN], islice(table.rows(), 3), characters=600, for_model=True
        )
        parts += [f"{in_sql(table.name)}: {counted(table.count, 'row')}", *lines]
    return "\n".join(parts)


def _whole_tables(contents: Contents) -> str:
    parts = []
    for table in contents.tables:
        lines, cut = table_lines(table.columns, table.rows(), characters=PREVIEW_CHARACTERS, for_model=True)
        if cut or len(lines) - 2 < table.count:
            return ""
        parts += [f"{in_sql(table.name)}:", *lines]
    text = "\n".join(parts)
    return text if len(text) <= PREVIEW_CHARACTERS and not contents.document else ""


def _describe(column: Column) -> str:
    return f"`{column.name}` ({column.type}{', ' + escape(column.unit) if column.unit else ''})"


def _first(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [*items[:count], f"and {len(items) - count} more"]
