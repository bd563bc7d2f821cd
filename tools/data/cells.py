"""A column's values as SQL sees them, which is not always as they are stored and shown."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from tools.files.booleans import MOST_SPELLINGS, read_booleans, truth_of
from tools.files.contents import Column, Value
from tools.files.text import counted, quote

MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d")
DAY = re.compile(r"\d{4}-\d\d-\d\d")
_OFFSET = re.compile(r":\d\d(?:\.\d+)?[-+](?!00:00)\d\d:\d\d\Z")
_FIGURE = re.compile(r"\d")
_SAMPLE = 1000


class Cells:
    """Yes and no become 1 and 0, and all moments take one form."""

    def __init__(self, column: Column, values: Sequence[Value], *, as_text: bool = False) -> None:
        self.column, self.values, self._stored = column, values, values
        is_varied = len(set(values[:_SAMPLE])) > MOST_SPELLINGS  # spares counting a long column
        self.truths = {} if as_text or is_varied else read_booleans(self._counts)
        self.is_boolean = bool(self.truths) and column.type in ("text", "boolean")
        texts = [cell for cell in (values if is_varied else self._counts) if isinstance(cell, str)]
        self.is_text = not self.is_boolean and bool(texts)
        self.has_times = any(map(MOMENT.match, texts))
        if self.is_boolean:
            self.values = [self.truths.get(cell, cell) for cell in values]
        elif self.has_times and column.type == "date":
            self.values = [f"{cell} 00:00:00" if DAY.fullmatch(str(cell)) else cell for cell in values]
        self.blank_is_no = self.is_boolean and any(
            cell is None and truth == 0 for cell, truth in self.truths.items()
        )

    @cached_property
    def _counts(self) -> Counter[Value]:
        return Counter(self._stored)

    def as_written(self, value: Value) -> Value:
        return next((cell for cell in self._usual() if self.truths.get(cell, cell) == value), value)

    def truth(self, text: str, operator: str) -> int | None:
        """What text in a query stands for. The column's own spellings come first."""
        pattern = text.lower().replace("%", "*").replace("_", "?") if operator == "like" else text.lower()
        found = {self.truths.get(cell) for cell in self._counts if fnmatchcase(_lower(cell), pattern)}
        return (found.pop() if len(found) == 1 else None) if found else truth_of(text.strip("%"))

    def has_digits(self) -> bool:
        return any(str(cell).isdigit() for cell in self._counts)

    def has_offsets(self) -> bool:
        return self.has_times and any(_OFFSET.search(str(cell)) for cell in self._stored)

    def has_uneven_figures(self) -> bool:
        """As $900K and $15M have, or Jan 2027 and Dec 2026. A-100 and A-101 sort rightly as text."""
        texts = [str(cell) for cell in self._stored[:_SAMPLE] if cell is not None]
        return all(map(_FIGURE.search, texts)) and len({_FIGURE.sub("0", text) for text in texts}) > 1

    def examples(self) -> str:
        return ", ".join([quote(cell) for cell in self._usual() if cell is not None][:6])

    def remarks(self) -> list[str]:
        if not self.is_boolean:
            return []
        name, remarks = self.column.name, []
        if strays := [cell for cell in self._counts if cell not in self.truths]:
            remarks.append(
                f"{name} also holds {', '.join(map(quote, strays[:5]))}. NOT {name} counts that as no, "
                f"and {name} = false does not."
            )
        if unknown := self.values.count(None):
            remarks.append(
                f"{name} is neither yes nor no in {counted(unknown, 'row')}. "
                f"{name} IS NULL finds those, and {name} IS NOT TRUE counts them as no."
            )
        return remarks

    def _usual(self) -> list[Value]:
        return [cell for cell, _ in self._counts.most_common()]


def _lower(cell: Value) -> str:
    return "" if cell is None else str(cell).lower()
