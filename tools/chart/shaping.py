"""Makes a chart of labels and numbers, or of a query's rows. Refuses what would mislead."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from bot.common.redaction import clean
from bot.common.wording import count, one_line
from bot.tool import ToolError
from tools.chart import chart as limits
from tools.chart.chart import Axis, Chart, Kind, figure, moment
from tools.files.contents import Table, Value
from tools.files.markdown import as_text, heading
from tools.files.text import quote

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e[-+]?\d\d?)?")  # 007 is a name
_PERIOD_CODE = re.compile(r"(?:19|20)\d\d[0-5]\d(?:[0-3]\d)?")  # 202601 follows 202512
_LARGEST = 1e100
_NAMED_BARS_ALONG_AXIS = 12  # more than these along dates or numbers get an axis, and not a name each
_LISTED = 12
_PERIODS = ("year", "quarter", "month", "week")
_BLANK = "(blank)"
_COLUMNS = "Select the labels first, then a column of numbers for each series."


def from_table(kind: Kind, title: str, table: Table) -> tuple[Chart, list[str]]:
    """Rows are a label and its numbers, or a label, a series' name and one number."""
    if len(table.columns) < 2:
        raise ToolError(f"The query has only one column. {_COLUMNS}")
    titles = [heading(column, column.label).replace("_", " ") for column in table.columns]
    columns = [list(cells) for cells in zip(*table.rows(), strict=True)]
    texts = [
        [as_text(cell, each) for cell in cells] for each, cells in zip(table.columns, columns, strict=True)
    ]
    is_text = [_is_text(cells) for cells in columns]
    named, x, y = (2, 0, 1) if is_text[-1] else (0, 1, 2)
    is_x_and_y = is_text in ([True, False, False], [False, False, True])
    if kind == "scatter" and is_x_and_y and _axis(texts[named]) == "names":
        groups = texts[named] if len(set(texts[named])) <= limits.MOST_SERIES else [titles[y]] * table.count
        labels, series = _by_group(kind, texts[x], groups, columns[y])
        x_title, y_title = titles[x], titles[y]
    elif is_text[1:] == [True, False] or (kind != "scatter" and _is_grouped(titles, columns)):
        is_clear = is_text[1] or _are_years(columns[1])
        groups = [text if is_clear or not text else f"{titles[1]} {text}" for text in texts[1]]
        labels, series = _by_group(kind, texts[0], groups, columns[2])
        x_title, y_title = titles[::2]
    elif (
        kind in ("bar", "pie")
        and table.count == 1
        and not (any(is_text) or _is_period(titles[0], columns[0]))
    ):
        labels, series = titles, {"": [cells[0] for cells in columns]}  # totals side by side
        x_title = y_title = ""
    else:
        labels, series = texts[0], dict(zip(_distinct(titles[1:]), columns[1:], strict=True))
        x_title, y_title = titles[0], ""
    return from_numbers(kind, title, labels, series, x_title, y_title)


def from_numbers(
    kind: Kind,
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[Value]],
    x_title: str = "",
    y_title: str = "",
) -> tuple[Chart, list[str]]:
    """The chart, and what its reader must know."""
    _check_size(labels, series)
    names = _distinct([_tidy(name) for name in series])
    numbers = [[_number(value, name) for value in values] for name, values in series.items()]
    if all(value is None for values in numbers for value in values):
        raise ToolError("Every value is empty, so there is nothing to draw.")
    chart = Chart(kind, _tidy(title), list(map(_tidy, labels)), dict(zip(names, numbers, strict=True)))
    chart.x_title, chart.y_title = _tidy(x_title), _tidy(y_title) or (names[0] if len(names) == 1 else "")
    notes = _as_pie(chart) if kind == "pie" else _along_axis(chart)
    chart.labels = [label or _BLANK for label in chart.labels]
    return chart, notes


def describe(chart: Chart) -> str:
    """For somebody who cannot see it: each value of a small chart, and the range of a large one."""
    parts = [f"{chart.kind.capitalize()} chart{': ' + chart.title if chart.title else ''}"]
    for name, values in chart.series.items():
        points = [
            (label, value) for label, value in zip(chart.labels, values, strict=True) if value is not None
        ]
        if len(points) * len(chart.series) <= _LISTED:
            said = "; ".join(f"{label}: {figure(value)}" for label, value in points) or "no values"
        else:
            low, high = min(points, key=lambda point: point[1]), max(points, key=lambda point: point[1])
            said = f"{count(len(points), 'value')}, from {figure(low[1])} ({low[0]}) "
            said += f"to {figure(high[1])} ({high[0]})"
        parts.append(f"{name}: {said}" if name else said)
    return ". ".join(parts) + "."


def _check_size(labels: Sequence[str], series: Mapping[str, Sequence[Value]]) -> None:
    if not labels or not series:
        raise ToolError("There is nothing to draw. Give labels and series, or else sql.")
    if len(series) > limits.MOST_SERIES:
        raise ToolError(f"{len(series):,} series cannot be told apart. Draw at most {limits.MOST_SERIES}.")
    for name, values in series.items():
        if len(values) != len(labels):
            raise ToolError(
                f"There are {count(len(labels), 'label')}, but {quote(name)} has "
                f"{count(len(values), 'value')}. Give null for one that is missing."
            )
    if sum(value is not None for values in series.values() for value in values) > limits.MOST_POINTS:
        raise ToolError(f"A chart can have {limits.MOST_POINTS:,} points. Group or filter the rows.")


def _is_grouped(titles: Sequence[str], columns: Sequence[Sequence[Value]]) -> bool:
    """In "region, year, total" or "month, store number, total", the numbers in the middle name series."""
    if len(columns) != 3 or len(set(columns[0])) == len(columns[0]):
        return False
    labels, middle, _ = columns
    is_key = len(set(zip(labels, middle, strict=True))) == len(labels) >= 2 * len(set(middle))
    return is_key or _is_period(titles[1], middle)


def _is_period(title: str, cells: Sequence[Value]) -> bool:
    return title.lower() in _PERIODS or _are_years(cells)


def _are_years(cells: Sequence[Value]) -> bool:
    return all(isinstance(cell, int) and 1900 < cell < 2100 for cell in cells)


def _by_group(
    kind: Kind, labels: Sequence[str], groups: Sequence[str], values: Sequence[Value]
) -> tuple[list[str], dict[str, list[Value]]]:
    names = dict.fromkeys(groups)
    if len(names) > limits.MOST_SERIES:
        raise ToolError(
            f"The second column makes {len(names):,} series, and {limits.MOST_SERIES} can be told apart. "
            f"{_COLUMNS}"
        )
    if kind == "scatter":  # points may share an x
        pairs = list(zip(groups, values, strict=True))
        return list(labels), {name or _BLANK: [v if g == name else None for g, v in pairs] for name in names}
    cells = dict(zip(zip(labels, groups, strict=True), values, strict=True))
    if len(cells) < len(labels):
        label, group = Counter(zip(labels, groups, strict=True)).most_common(1)[0][0]
        raise ToolError(f"Several rows have {quote(label)} and {quote(group)}. Add them up with GROUP BY.")
    distinct = _in_order(labels, groups)
    return distinct, {name or _BLANK: [cells.get((label, name)) for label in distinct] for name in names}


def _in_order(labels: Sequence[str], groups: Sequence[str]) -> list[str]:
    """Where rows come series by series, a label that the first lacks must still go in its place."""
    runs = [
        [label for label, _ in run] for _, run in groupby(zip(labels, groups, strict=True), itemgetter(1))
    ]
    if len(runs) > len(set(groups)):
        return list(dict.fromkeys(labels))
    order: list[str] = []
    for run in runs:
        before: dict[str, list[str]] = {label: [] for label in order}
        new: list[str] = []
        for label in run:
            if label in before:
                before[label], new = new, []
            else:
                new.append(label)
        order = [each for label in order for each in (*before[label], label)] + new
    return order


def _along_axis(chart: Chart) -> list[str]:
    chart.axis, notes = _axis(chart.labels), []
    repeated = next((label for label, times in Counter(chart.labels).items() if label and times > 1), None)
    if chart.kind == "scatter" and chart.axis == "names":
        raise ToolError("A scatter chart needs numbers or ISO dates as its labels. For names, draw bars.")
    if chart.kind == "line" and chart.axis != "names" and repeated:
        raise ToolError(f"A line needs one value for {quote(repeated)}. Use GROUP BY, or a scatter chart.")
    if chart.kind == "line" and chart.axis == "numbers" and _starts_over(chart.labels):
        chart.axis = "names"
    if chart.kind != "scatter" and all(map(_PERIOD_CODE.fullmatch, filter(None, chart.labels))):
        chart.axis = "names"
    if chart.kind == "bar" and (
        repeated or len(chart.labels) <= _NAMED_BARS_ALONG_AXIS or _is_ranking(chart)
    ):
        chart.axis = "names"
    if chart.kind == "bar":
        most = limits.MOST_BARS if chart.axis == "names" else limits.MOST_BARS_IN_ALL
        if len(chart.labels) > most or len(chart.labels) * len(chart.series) > limits.MOST_BARS_IN_ALL:
            raise ToolError(
                f"{len(chart.labels) * len(chart.series):,} bars cannot be read. Draw at most {most} "
                f"labels and {limits.MOST_BARS_IN_ALL} bars: the largest, or in groups. Or draw a line."
            )
    if chart.axis != "names" and (blanks := chart.labels.count("")):
        _keep(chart, [index for index, label in enumerate(chart.labels) if label])
        notes.append(f"The chart leaves out {count(blanks, 'row')} with no label.")
    return notes


def _starts_over(labels: Sequence[str]) -> bool:
    """Weeks 51, 52, 1, 2 and versions 3.9, 3.10, 3.11 are in order, though not as numbers."""
    steps = [after - before for before, after in pairwise(float(label) for label in labels if label)]
    return len(steps) > 1 and sum(step < 0 for step in steps) == 1


def _is_ranking(chart: Chart) -> bool:
    """Numbers or dates that are out of order were sorted by something else, and that order matters."""
    if chart.axis == "names":
        return False
    places = [chart.place(label) for label in chart.labels if label]
    return len(chart.labels) <= limits.MOST_BARS and places != sorted(places)


def _as_pie(chart: Chart) -> list[str]:
    if len(chart.series) > 1:
        raise ToolError("A pie shows one series. Give one, or draw bars.")
    [(name, given)] = chart.series.items()
    values = [value or 0 for value in given]
    if min(values) < 0 or not any(values):
        raise ToolError("A pie needs values that are not negative, and not all zero. Draw bars.")
    order = sorted((index for index, value in enumerate(values) if value), key=lambda index: -values[index])
    empty = len(values) - len(order)
    notes = [f"The pie leaves out {count(empty, 'label')} with no value, or zero."] if empty else []
    rest = order[limits.MOST_SLICES - 1 :] if len(order) > limits.MOST_SLICES else []
    _keep(chart, order[: len(order) - len(rest)])
    if rest:
        chart.labels.append(f"{len(rest):,} others")
        chart.series[name].append(math.fsum(values[index] for index in rest))
    return notes


def _keep(chart: Chart, positions: Sequence[int]) -> None:
    chart.labels = [chart.labels[index] for index in positions]
    chart.series = {name: [values[index] for index in positions] for name, values in chart.series.items()}


def _axis(labels: Sequence[str]) -> Axis:
    given = set(labels) - {""}
    if given and all(map(_NUMBER.fullmatch, given)):
        return "numbers"
    return "dates" if given and all(map(moment, given)) else "names"


def _is_text(cells: Sequence[Value]) -> bool:
    return {type(cell) for cell in cells if cell is not None} == {str}


def _number(value: Value, series: str) -> float | None:
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        raise ToolError(f"{quote(series)} holds {quote(value)}, which is no number. {_COLUMNS}")
    if value is not None and not abs(float(value)) < _LARGEST:
        raise ToolError(f"{quote(series)} holds {value}, which cannot be drawn.")
    return None if value is None else float(value)


def _tidy(text: str) -> str:
    line = one_line(clean(text), limits.TEXT_CHARACTERS)
    return line if line.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f]", "", line)


def _distinct(names: Sequence[str]) -> list[str]:
    return [f"{name} ({index + 1})" if name in names[:index] else name for index, name in enumerate(names)]
