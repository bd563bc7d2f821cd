"""Draws a chart as a PNG. Runs in the drawing process.

Sizes are in points, on a picture 432 wide. A phone shows that at about 360 pixels, so type is large.
"""

import io
import math
from collections.abc import Sequence
from itertools import pairwise

from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tools.chart.chart import Chart, figure
from tools.chart.fonts import width, wrap

_WIDTH, _HEIGHT, _DPI = 432, 290, 200
_PLOT_WIDTH = 345  # about what the value axis leaves
_TYPE, _SMALL_TYPE, _TITLE_TYPE = 13, 12, 16
_LINE = 1.25  # of the type's size
_NAME_WIDTH = 170  # beside a horizontal bar
# Okabe and Ito's colours, which the colour-blind can tell apart, and then darker ones.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"),
    *("#222222", "#B8A800", "#999999", "#5B2C8F", "#7A4210", "#14504A"),
)
_DASHES = ("-", "--", ":")
_MARKERS = "os^Dv"
STYLE = {
    "font.size": _TYPE,
    "text.parse_math": False,  # $5 and $10 are prices
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.axisbelow": True,
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.07,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
    "legend.fontsize": _SMALL_TYPE,
    "agg.path.chunksize": 1000,
}


def draw(chart: Chart) -> bytes:
    picture = Figure(dpi=_DPI, layout="constrained")
    axes = picture.add_subplot()
    height, names = float(_HEIGHT), list(chart.series)
    if chart.kind == "pie":
        marks, names = _pie(axes, chart)
        height = 230
    elif chart.kind == "bar" and chart.axis == "names" and not _fits_upright(chart):
        marks, height = _horizontal_bars(axes, chart)
    else:
        marks = _upright(axes, chart)
    if len(marks) > 1 or chart.kind == "pie":
        height += _legend(picture, marks, names, single_column=chart.kind == "pie")
    if chart.title:
        title = wrap(chart.title, _WIDTH - 20, _TITLE_TYPE, 3)
        picture.suptitle(title, size=_TITLE_TYPE)
        height += _lines(title) * _TITLE_TYPE * _LINE + 6
    picture.set_size_inches(_WIDTH / 72, height / 72)
    output = io.BytesIO()
    picture.savefig(output, format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return output.getvalue()


def _upright(axes: Axes, chart: Chart) -> list[Artist]:
    places = _places(chart)
    if chart.kind == "bar":
        marks = _bars(axes, chart, places, horizontal=False)
    else:
        marks = [_points(axes, chart, places, number) for number in range(len(chart.series))]
    _mark_labels(axes, chart, places)
    _mark_values(axes.yaxis, 7)
    axes.set_xlabel(wrap(chart.x_title, _PLOT_WIDTH, _TYPE, 1))
    axes.set_ylabel(wrap(chart.y_title, _HEIGHT - 60, _TYPE, 2))
    axes.grid(axis="both" if chart.kind == "scatter" else "y")
    return marks


def _places(chart: Chart) -> list[float]:
    return [
        index if chart.axis == "names" else chart.place(label) for index, label in enumerate(chart.labels)
    ]


def _points(axes: Axes, chart: Chart, places: list[float], number: int) -> Artist:
    values = _with_gaps(list(chart.series.values())[number])
    points = sorted(zip(places, values, strict=True), key=lambda point: point[0])
    known = [point for point in points if not math.isnan(point[1])]
    # Series that were measured at different times are mostly gaps, and would have no line at all.
    is_interleaved = len(chart.series) > 1 and 2 < len(known) <= (len(points) + 1) / 2
    x, y = zip(*(known if is_interleaved and chart.kind == "line" else points), strict=True)
    colour, many = _COLOURS[number], len(x) > 40
    if chart.kind == "scatter":
        size, alpha = (2.5, 0.35) if len(x) > 2000 else (5, 0.7) if many else (7, 0.9)
        marker = _MARKERS[number % len(_MARKERS)]
        return axes.plot(x, y, marker, color=colour, markersize=size, alpha=alpha, markeredgewidth=0)[0]
    # A value between two gaps has no line, and would not show without its dot.
    gaps = [True, *map(math.isnan, y), True]
    dots = [not many or (gaps[index] and gaps[index + 2]) for index in range(len(y))]
    return axes.plot(
        x,
        y,
        color=colour,
        linestyle=_DASHES[number // 4] if len(chart.series) > 6 else "-",
        linewidth=1 if len(x) > 300 else 2,
        marker="o" if any(dots) else "",
        markersize=4,
        markevery=dots,
    )[0]


def _fits_upright(chart: Chart) -> bool:
    room = _PLOT_WIDTH / len(chart.labels) - 4
    is_narrow = len(chart.labels) * len(chart.series) <= 48
    return is_narrow and all(width(label, _SMALL_TYPE) <= room for label in chart.labels)


def _horizontal_bars(axes: Axes, chart: Chart) -> tuple[list[Artist], float]:
    """Each name gets a row of its own, so the picture grows with them."""
    most_lines = 3 if len(chart.labels) <= 12 else 2 if len(chart.labels) <= 30 else 1
    names = [wrap(label, _NAME_WIDTH, _SMALL_TYPE, most_lines) for label in chart.labels]
    places = _places(chart)
    marks = _bars(axes, chart, places, horizontal=True)
    axes.set_yticks(places, names, size=_SMALL_TYPE)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    _mark_values(axes.xaxis, 3)
    axes.set_xlabel(wrap(chart.y_title, _WIDTH - _NAME_WIDTH - 30, _TYPE, 2))
    axes.grid(axis="x")
    bar = 18 if _has_figures(chart) else 7
    row = max(max(map(_lines, names)) * _SMALL_TYPE * _LINE + 5, len(chart.series) * bar + 4)
    return marks, max(len(names) * row + 60, 150)


def _has_figures(chart: Chart) -> bool:
    return len(chart.labels) * len(chart.series) <= 30


def _bars(axes: Axes, chart: Chart, places: list[float], *, horizontal: bool) -> list[Artist]:
    step = min((after - before for before, after in pairwise(sorted(set(places)))), default=1)
    thickness, marks = 0.8 * step / len(chart.series), list[Artist]()
    figures = [
        ["n/a" if value is None else figure(value) for value in each] for each in chart.series.values()
    ]
    widest = max(width(text, _SMALL_TYPE) for each in figures for text in each) if _has_figures(chart) else 0
    room = 85 if horizontal else _PLOT_WIDTH / len(places) / len(chart.series) * 0.85
    for number, values in enumerate(chart.series.values()):
        middles = [place + (number - (len(chart.series) - 1) / 2) * thickness for place in places]
        lengths = [value or 0 for value in values]
        bars = (axes.barh if horizontal else axes.bar)(middles, lengths, thickness, color=_COLOURS[number])
        for bar in bars:
            bar.set_in_layout(False)  # measuring each would take longer than drawing them
        if 0 < widest <= room:
            axes.bar_label(bars, figures[number], padding=2, size=_SMALL_TYPE)
        marks.append(bars[0])
    if horizontal:
        axes.margins(x=min(widest / 110, 0.8) + 0.05)
    else:
        axes.margins(y=0.1)
    (axes.axvline if horizontal else axes.axhline)(0, color="#777777", linewidth=0.8)
    return marks


def _pie(axes: Axes, chart: Chart) -> tuple[list[Artist], list[str]]:
    """The names go in the legend, where no two can overlap."""
    [values] = ([value or 0 for value in each] for each in chart.series.values())
    shares = [value / sum(values) for value in values]
    slices, *_ = axes.pie(
        shares,
        labels=[f"{share:.0%}" if share >= 0.04 else "" for share in shares],
        colors=_COLOURS,
        startangle=90,
        counterclock=False,
        wedgeprops={"edgecolor": "white", "linewidth": 1},
    )
    names = [
        f"{wrap(label, 250, _SMALL_TYPE, 2)}\u200e: {figure(value)} ({share:.1%})"
        for label, value, share in zip(chart.labels, values, shares, strict=True)
    ]
    return list(slices), [f"\u200e{name}" for name in names]  # the marks keep figures after an Arabic name


def _mark_labels(axes: Axes, chart: Chart, places: list[float]) -> None:
    axes.tick_params(axis="x", labelsize=_SMALL_TYPE)
    if chart.axis == "dates":
        days, longest = max(places) - min(places), max(chart.labels, key=len)
        # Ticks must be no finer than the labels, and 2026-03 may be a week: so these stay as written.
        if (len(longest) == 10 and days <= 3) or (len(longest) == 7 and days < 365):
            apart, ticks = days * (width(longest, _SMALL_TYPE) + 15) / _PLOT_WIDTH, dict[float, str]()
            for place, label in sorted(zip(places, chart.labels, strict=True)):
                if not ticks or place - max(ticks) > apart:
                    ticks[place] = label
            axes.set_xticks(list(ticks), list(ticks.values()))
            return
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif chart.axis == "numbers":
        whole = all(place.is_integer() for place in places)
        _mark_values(axes.xaxis, 5, whole=whole, years=whole and min(places) >= 1500 and max(places) < 2500)
    else:  # as many names as have room
        sample = sorted(chart.labels, key=len)[-10:]
        room = min(max(width(label, _SMALL_TYPE) for label in sample), 80) if chart.kind == "line" else 0
        every = math.ceil(len(places) * (room + max(4, room / 5)) / _PLOT_WIDTH)
        room = _PLOT_WIDTH * every / len(places) - 3
        axes.set_xticks(places[::every], [wrap(name, room, _SMALL_TYPE, 3) for name in chart.labels[::every]])


def _mark_values(axis: Axis, most: int, *, whole: bool = False, years: bool = False) -> None:
    def tick(value: float, _: object) -> str:
        low, high = axis.get_view_interval()
        for unit, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
            if value and unit * (10 if suffix == "k" else 1) <= abs(high - low) < 1e15:
                return f"{value / unit:,.10g}{suffix}"
        rounded = 0 if abs(value) < abs(high - low) * 1e-9 else value
        return f"{value:.0f}" if years else f"{rounded:,.12g}"

    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(tick))


def _legend(picture: Figure, marks: list[Artist], names: list[str], *, single_column: bool) -> float:
    """Returns its height."""
    columns = 1
    if not single_column:
        names = [wrap(name, _WIDTH - 70, _SMALL_TYPE, 2) for name in names]
        widest = max(width(line, _SMALL_TYPE) for name in names for line in name.split("\n"))
        columns = max(int((_WIDTH - 10) // (widest + 46)), 1)
    legend = picture.legend(
        marks, names, loc="outside lower center", ncols=columns, columnspacing=1, handletextpad=0.5
    )
    for handle in filter(None, legend.legend_handles):
        handle.set_alpha(1)
    rows = math.ceil(sum(map(_lines, names)) / columns)
    return rows * (_SMALL_TYPE * _LINE + 3) + 10


def _with_gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _lines(text: str) -> int:
    return text.count("\n") + 1
