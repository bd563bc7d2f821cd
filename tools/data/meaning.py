"""Mends what SQLite would take in silence and answer wrongly, or else refuses the query.

SQLite reads an unknown "Quoted Name" as text, takes any word for false, and compares dates as text.
"""

import re
from collections.abc import Sequence

from bot.common.errors import Refused
from tools.data.cells import MOMENT, Cells
from tools.data.references import TOKEN, table_aliases, without_fence
from tools.files.contents import Table
from tools.files.dates import read_date, read_time
from tools.files.names import identifier
from tools.files.text import quote

BY_DAY = "by_day"  # a collation

_EQUALITIES = ("=", "==", "!=", "<>", "is")
_ORDERINGS = ("<", "<=", ">", ">=", "between")
_OPERATORS = (*_EQUALITIES, *_ORDERINGS)
_COMPARISONS = (*_OPERATORS, "like", "glob")
_TEXT_FUNCTIONS = ("lower", "upper", "trim")
_DEFAULTS = ("coalesce", "ifnull", "nullif")
_DATE_FUNCTIONS = ("date", "datetime", "julianday", "unixepoch")
_BEFORE_CONDITION = ("where", "having", "and", "or", "not", "when")
_AFTER_CONDITION = ("", ";", ")", "and", "or", "then", "group", "order", "limit", "union")
_ARITHMETIC = ("+", "-", "*", "/", "%")
_KEEPS_TYPE = ("min", "max", "date", "time")
_AS_NUMBER = {
    "date": "Put a date in quotes: '2026-01-31'. For days between, use julianday(a) - julianday(b).",
    "time": "Put a time in quotes: '08:30'. As hours, it is "
    "CAST({0} AS INTEGER) + substr({0}, instr({0}, ':') + 1, 2) / 60.0.",
}
_DATE_PART = re.compile(r"'%[YmdHMSjwWuVG]'", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MONTH = re.compile(r"'\d{4}(?:-\d\d)?'")  # or a year
_DAY = re.compile(r"'\d{4}-\d\d-\d\d'")


def compare_days(first: str, second: str) -> int:
    """Or months or years, if one side has no more."""
    shorter = min(len(first), len(second))
    length = shorter if shorter in (4, 7) else 10  # YYYY, YYYY-MM or YYYY-MM-DD
    return (first[:length] > second[:length]) - (first[:length] < second[:length])


def with_known_names(sql: str, tables: Sequence[Table]) -> str:
    columns = [column for table in tables for column in table.columns]
    names = {identifier(c.label): c.name for c in reversed(columns)} | {c.name: c.name for c in columns}
    last = ""

    def mend(match: re.Match[str]) -> str:
        nonlocal last
        token, name, compared, last = match[0], identifier(match[0]), last in _COMPARISONS, match[0].lower()
        if token.startswith(("--", "/*")):
            return " "
        if len(token) > 1 and token[0] in '"`[' and name in names:
            return f"`{names[name]}`"
        if len(token) > 1 and token[0] == '"':
            text = token[1:-1].replace('""', '"')
            return "'" + text.replace("'", "''") + "'" if compared else f"`{text.replace('`', '``')}`"
        return token

    return TOKEN.sub(mend, without_fence(sql))


def _not_dates(cells: Cells) -> Refused:
    name = cells.column.name
    return Refused(
        f"{name} holds numbers, not dates: {cells.examples()}. For a spreadsheet's day numbers, use "
        f"date('1899-12-30', {name} || ' days'). For milliseconds since 1970, use "
        f"date({name} / 1000, 'unixepoch')."
    )


class Query:
    """`columns` has the columns that the query names, by table and name."""

    def __init__(self, sql: str, columns: dict[tuple[str, str], Cells]) -> None:
        self._tokens: list[str] = TOKEN.findall(sql)
        self._spaces = TOKEN.split(sql)
        self._mended = list(self._tokens)
        self._by_table, self._tables = columns, table_aliases(sql)
        # By name alone, and by alias. Of namesakes, one with times wins, so that no day is cut short.
        self.columns = {
            cells.column.name: cells for cells in sorted(columns.values(), key=lambda c: c.has_times)
        }
        self.computed: set[str] = set()  # aliases of anything but a column
        self.notes: list[str] = []
        self._find_aliases()
        has_times = any(cells.has_times for cells in columns.values())
        for index, token in enumerate(self._tokens):
            if cells := self._column(index):
                self._mend_column(index, cells)
            elif token[0] == "'" and len(token) > 1 and (cells := self._subject(index)):
                self._mend_text(index, cells)
            elif token.lower() == "strftime":
                self._compare_as_number(index)
            if has_times:
                self._compare_by_day(index)
        self.sql = "".join(space + token for space, token in zip(self._spaces, self._mended, strict=False))

    def _word(self, index: int) -> str:
        return self._tokens[index].lower() if 0 <= index < len(self._tokens) else ""

    def _column(self, index: int) -> Cells | None:
        if self._word(index + 1) in ("(", "."):
            return None
        name = self._word(index).strip("`")
        table = identifier(self._word(index - 2)) if self._word(index - 1) == "." else ""
        return (table and self._by_table.get((self._tables.get(table, table), name))) or self.columns.get(
            name
        )

    def _start(self, index: int) -> int:
        """Of a column's name, with its table's."""
        return index - 2 if self._word(index - 1) == "." else index

    def _find_aliases(self) -> None:
        for index in range(len(self._tokens)):
            name = self._word(index).strip("`")
            source = index - 2 if self._word(index - 1) == "as" else index - 1
            alone = self._word(self._start(source) - 1) in ("select", "distinct", ",")
            if source == index - 2 and alone and (cells := self._column(source)):
                self.columns.setdefault(name, cells)
            elif source == index - 2 or self._word(source) in (")", "end"):
                self.computed.add(name)

    def _subject(self, index: int) -> Cells | None:
        """The column that text is compared with, or that it stands in for in coalesce()."""
        if self._word(index - 1) == "when" and self._word(index + 1) == "then":
            return self._operand(self._first_when(index) - 1)
        if self._word(index - 1) == "," and self._word(self._start(index - 2) - 2) in _DEFAULTS:
            return self._column(index - 2)
        at = index - 1
        while self._word(at) in (",", "and") and self._word(at - 1)[:1] == "'":
            at -= 2
        if self._word(at) == "(" and self._word(at - 1) == "in":
            at -= 1
        elif self._word(at) == "not" and self._word(at - 1) == "is" and at == index - 1:
            return self._operand(at - 2)
        elif self._word(at) != "between" and (at < index - 1 or self._word(at) not in _COMPARISONS):
            column = index + (4 if self._word(index + 3) == "." else 2)
            return self._column(column) if self._word(index + 1) in _EQUALITIES else None
        return self._operand(at - 2 if self._word(at - 1) == "not" else at - 1)

    def _operand(self, end: int) -> Cells | None:
        """The column that ends here. Yes and no stay that inside lower(), coalesce() and the like."""
        if self._word(end) != ")":
            return self._column(end)
        while self._word(end) == ")":
            end -= 3 if self._word(end - 2) == "," and self._word(end - 1)[:1] == "'" else 1
        cells = self._column(end)
        keeps_meaning = self._word(self._start(end) - 2) in (*_TEXT_FUNCTIONS, *_DEFAULTS, "min", "max")
        return cells if cells and cells.is_boolean and keeps_meaning else None

    def _first_when(self, index: int) -> int:
        """Of the CASE that this token is in."""
        case = next((at for at in range(index, -1, -1) if self._word(at) == "case"), index)
        return next((at for at in range(case, index) if self._word(at) == "when"), index)

    def _ends_between(self, index: int) -> bool:
        earlier = (self._word(at) for at in range(index - 2, -1, -1))
        return (
            self._word(index - 1) == "and"
            and next((w for w in earlier if w in ("and", "between")), "") == "between"
        )

    def _mend_column(self, index: int, cells: Cells) -> None:
        start, name = self._start(index), cells.column.name
        before, after = self._word(start - 1), [self._word(index + step) for step in (1, 2, 3)]
        if cells.is_boolean:
            while self._word(start - 1) == "(" and self._word(start - 2) in _TEXT_FUNCTIONS:
                start -= 2
                self._mended[start] = ""
            if cells.blank_is_no and after[0] == "is" and "null" in after[1:]:
                self._mended[index + 1 + after.index("null")] = "0"
            if cells.blank_is_no and (self._word(start - 2), before, after[0]) == ("count", "(", ")"):
                self._mended[start] = f"nullif({self._mended[start]}"
                self._mended[index] += ", 0)"
        elif cells.column.type == "number" and self._is_used_as_date(index, cells):
            raise _not_dates(cells)
        elif cells.is_text and cells.column.type != "number" and self._is_condition(index, cells):
            raise Refused(
                f"{name} holds text, not true and false. Compare it with one of {cells.examples()}."
            )
        elif cells.is_text:
            self._mend_text_column(index, cells)

    def _mend_text_column(self, index: int, cells: Cells) -> None:
        start, name = self._start(index), cells.column.name
        before, after = self._word(start - 1), self._word(index + 1)
        function = self._word(start - 2) if before == "(" else ""
        kind = "" if name in self.computed else cells.column.type  # an alias may hold anything
        if kind in _AS_NUMBER and self._is_used_as_number(start, index):
            raise Refused(
                f"{name} holds {kind}s, not numbers: {cells.examples()}. {_AS_NUMBER[kind].format(name)}"
            )
        in_strftime = (self._word(start - 4), before) == ("strftime", ",") and self._word(start - 2) != "'%s'"
        names_zone = self._word(index + 2) in ("'utc'", "'localtime'")
        if (in_strftime or function in ("date", "time")) and after in (")", ",") and not names_zone:
            if cells.has_offsets():  # SQLite would give the day in UTC
                self._mended[start] = f"substr({self._mended[start]}"
                self._mended[index] += ", 1, 19)"
        elif kind == "text":
            is_sorted = (self._word(start - 2), before) == ("order", "by") or after in _ORDERINGS
            is_figure = function in ("min", "max", "cast") or self._is_used_as_number(start, index)
            if (is_sorted or is_figure) and cells.has_uneven_figures():
                self.notes.append(
                    f"{name} holds text: {cells.examples()}. It sorts letter by letter, and as a number "
                    "it is only its leading digits."
                )

    def _is_used_as_number(self, start: int, end: int) -> bool:
        """SQLite takes 2026-01-31 for 2026, and 08:30 for 8."""
        if self._word(end) in ("when", "end") and "case" in map(str.lower, self._tokens):
            return False  # as likely the keyword as a column
        first = start - (2 if self._word(start - 1) == "(" and self._word(start - 2) in _KEEPS_TYPE else 0)
        end += first < start
        before, after = self._word(first - 1), self._word(end + 1)
        if after in _OPERATORS and _NUMBER.fullmatch(self._word(end + 2)):
            return True
        is_added_up = (before, after) == ("(", ")") and self._word(first - 2) in ("sum", "total", "avg")
        return is_added_up or before in _ARITHMETIC or after in _ARITHMETIC

    def _compare_as_number(self, index: int) -> None:
        """strftime() gives text, and '03' equals neither 3 nor '3'."""
        end = self._closing(index + 1)
        operator = end + (2 if self._word(end + 1) == "not" else 1)
        other = self._word(operator + (2 if self._word(operator) == "in" else 1))
        if (
            _DATE_PART.fullmatch(self._word(index + 2))
            and self._word(index - 1) != "|"
            and self._word(operator) in (*_OPERATORS, "in")
            and other.strip("'").isdigit()
        ):
            self._mended[index] = f"CAST({self._mended[index]}"
            self._mended[end] += " AS INTEGER)"

    def _closing(self, index: int) -> int:
        """Of the bracket that opens here."""
        depth = 1
        while depth and index + 1 < len(self._tokens):
            index += 1
            depth += (self._word(index) == "(") - (self._word(index) == ")")
        return index

    def _is_used_as_date(self, index: int, cells: Cells) -> bool:
        """SQLite takes a bare number for days since 4714 BC, and ranks it below any date."""
        start, after = self._start(index), self._word(index + 1)
        if cells.column.name in self.computed:
            return False
        if after in _OPERATORS:
            return self._word(index + 2) == "current_date" or (
                self._word(index + 2) in ("date", "datetime") and self._word(index + 3) == "("
            )
        in_strftime = (self._word(start - 4), self._word(start - 1)) == ("strftime", ",")
        in_other = self._word(start - 1) == "(" and self._word(start - 2) in _DATE_FUNCTIONS
        names_unit = after == "," and self._word(index + 2) in ("'unixepoch'", "'julianday'", "'auto'")
        return (in_strftime or in_other) and after in (")", ",") and not names_unit

    def _is_condition(self, index: int, cells: Cells) -> bool:
        start, end = self._start(index), index
        while (self._word(start - 1), self._word(end + 1)) == ("(", ")") and self._word(
            start - 2
        ) in _BEFORE_CONDITION:
            start, end = start - 1, end + 1
        before, after = self._word(start - 1), self._word(end + 1)
        if cells.column.name in self.computed:
            return False
        if after in _EQUALITIES:
            other = self._word(end + 3 if self._word(end + 2) == "not" else end + 2)
            return other in ("true", "false") or (other in ("0", "1") and not cells.has_digits())
        if before == "when":
            return after in _AFTER_CONDITION and self._word(self._first_when(start) - 1) == "case"
        if self._ends_between(start) or self._word(start - 2) == "is":
            return False
        in_iif = (self._word(start - 2), before, after) == ("iif", "(", ",")
        return in_iif or (before in _BEFORE_CONDITION and after in _AFTER_CONDITION)

    def _mend_text(self, index: int, cells: Cells) -> None:
        text, column = self._tokens[index][1:-1].replace("''", "'"), cells.column
        if cells.truths:
            if (truth := cells.truth(text, self._word(index - 1))) is not None:
                self._mended[index] = str(truth)
            return
        if self._word(index - 1) not in ("like", "glob") and self._word(index + 1) != "|":
            if column.type == "time" and (time := read_time(text)):
                self._mended[index] = f"'{time}'"
            elif column.type == "date" and _MONTH.fullmatch(self._tokens[index]):
                self._mended[index] += f" COLLATE {BY_DAY}"
        date = read_date(text)
        if date and column.type == "number":
            raise _not_dates(cells)
        if date and column.type == "date" and self._word(index - 1) not in ("like", "glob"):
            if date.dmy and date.mdy and date.dmy != date.mdy:
                raise Refused(f"{quote(text)} could be {date.dmy} or {date.mdy}. Write dates in that form.")
            moment = date.dmy or date.mdy or ""
            self._mended[index] = f"'{moment if cells.has_times else moment.removesuffix(' 00:00:00')}'"

    def _compare_by_day(self, index: int) -> None:
        """Where one side is a date with no time, the other's time must not count."""
        word, cells, start, end = self._word(index), self._column(index), self._start(index), index
        if word == "date" and self._word(index + 1) == "(":
            end = self._closing(index + 1)
        elif cells:
            if cells.has_times and "in" in (self._word(index + 1), self._word(index + 2)):
                first = index + (3 if self._word(index + 1) == "in" else 4)
                if _DAY.fullmatch(self._word(first)):  # IN takes the collation of its left side
                    self._mended[index] += f" COLLATE {BY_DAY}"
            if cells.has_times or cells.column.type != "date" or MOMENT.match(self._word(index + 2)[1:]):
                return
        elif word != "current_date" and not _DAY.fullmatch(self._mended[index]):
            return
        if (
            self._word(start - 1) in _OPERATORS
            or self._word(end + 1) in _OPERATORS
            or self._ends_between(start)
        ):
            self._mended[end] += f" COLLATE {BY_DAY}"
            self.notes.append("A date with no time was taken as that whole day.")
