import asyncio
import io
import sys

import pytest
from matplotlib.figure import Figure
from PIL import Image

from bot.tool import ToolError
from tests.fakes.platform import eventually
from tests.harness import ROOT
from tools.chart import process
from tools.chart.chart import figure
from tools.chart.drawing import _mark_labels, _places, _points
from tools.chart.shaping import describe, from_numbers, from_table
from tools.files.contents import Column, Table


def queried(kind, names, *rows):
    return from_table(kind, "", Table.of("", [Column(name) for name in names.split()], rows))


def test_a_middle_column_of_text_makes_series():
    chart, _ = queried(
        "line", "month shop net_sales", ["2026-01", "A", 1], ["2026-02", "A", 2], ["2026-02", None, 3]
    )
    assert (chart.axis, chart.series) == ("dates", {"A": [1, 2], "(blank)": [None, 3]})
    assert (chart.x_title, chart.y_title) == ("month", "net sales")
    chart, _ = queried("scatter", "kind size price", ["flat", 50, 1], ["house", 50, 2])
    assert (chart.labels, chart.series) == (["50", "50"], {"flat": [1, None], "house": [None, 2]})


def test_a_middle_column_of_years_makes_series():
    chart, _ = queried("bar", "shop y total", ["A", 2025, 1], ["A", 2026, 2], ["B", 2026, 3])
    assert (chart.labels, chart.series) == (["A", "B"], {"2025": [1, None], "2026": [2, 3]})
    chart, _ = queried("bar", "shop stock sold", ["A", 2025, 1], ["B", 2026, 3])
    assert list(chart.series) == ["stock", "sold"]


def test_numbers_that_recur_for_each_label_make_series():
    chart, _ = queried("bar", "town store n", ["A", 7, 1], ["A", 9, 2], ["B", 7, 3], ["B", 9, 4])
    assert (chart.labels, chart.series) == (["A", "B"], {"store 7": [1, 3], "store 9": [2, 4]})
    chart, _ = queried("bar", "buyer count price", ["A", 7, 1], ["A", 9, 2], ["B", 7, 3], ["C", 2, 4])
    assert list(chart.series) == ["count", "price"]


@pytest.mark.parametrize("rows", ["Feb:A Apr:A Jan:B Feb:B Mar:B Apr:B", "Jan:B Feb:A Feb:B Mar:B Apr:A"])
def test_a_label_that_one_series_lacks_keeps_its_place(rows):
    chart, _ = queried("line", "month shop n", *([*row.split(":"), 1] for row in rows.split()))
    assert (chart.labels, chart.series["A"]) == (["Jan", "Feb", "Mar", "Apr"], [None, 1, None, 1])


def test_one_row_of_totals_has_a_slice_for_each():
    chart, _ = queried("pie", "paid still_due", [300, 120.5])
    assert describe(chart) == "Pie chart. paid: 300; still due: 120.5."
    chart, _ = queried("bar", "y total", [2026, 5])
    assert (chart.labels, chart.series) == (["2026"], {"total": [5]})


def test_the_names_of_points_may_come_last():
    first = queried("scatter", "kind size price", ["flat", 50, 1], ["house", 90, 2])
    assert queried("scatter", "size price kind", [50, 1, "flat"], [90, 2, "house"]) == first


@pytest.mark.parametrize(("weeks", "shown"), [(2, [1, 2]), (11, [1, 3, 5, 7, 9, 11])])
def test_weeks_are_not_marked_as_months(weeks, shown):
    chart, _ = queried("line", "week n", *([f"2026-{week:02}", 1] for week in range(1, weeks + 1)))
    axes = Figure().add_subplot()
    _mark_labels(axes, chart, _places(chart))
    assert [label.get_text() for label in axes.get_xticklabels()] == [f"2026-{week:02}" for week in shown]


@pytest.mark.parametrize("labels", ["202511 202512 202601", "20260130 20260131 20260201"])
def test_periods_in_digits_are_evenly_spaced(labels):
    assert from_numbers("line", "", labels.split(), {"": range(3)})[0].axis == "names"


@pytest.mark.parametrize(
    ("labels", "axis"),
    [("51 52 1 2", "names"), ("3.8 3.9 3.10 3.11", "names"), ("1 2 5 9", "numbers"), ("9 5 2 1", "numbers")],
)
def test_a_line_keeps_the_order_of_labels_that_start_over(labels, axis):
    assert from_numbers("line", "", labels.split(), {"": range(4)})[0].axis == axis


def test_series_measured_at_different_times_each_get_a_line():
    def drawn(*rows):
        chart, _ = queried("line", "hour room heat", *rows)
        return list(_points(Figure().add_subplot(), chart, _places(chart), 0).get_xdata())

    assert drawn(*([hour, "AB"[hour % 2], 20] for hour in range(6))) == [0, 2, 4]
    one_missing = ([hour, room, 20] for hour in range(5) for room in "AB" if (hour, room) != (2, "A"))
    assert drawn(*one_missing) == [0, 1, 2, 3, 4]  # the gap stays


def test_what_is_left_out_or_grouped_is_said():
    chart, notes = queried("line", "day n", ["2026-01-01", 1], [None, 2])
    assert (chart.labels, notes) == (["2026-01-01"], ["The chart leaves out 1 row with no label."])
    chart, notes = from_numbers("pie", "Share", list("abcdefghijkl"), {"": range(12)})
    assert describe(chart).endswith("e: 4; 3 others: 6.") and "1 label" in notes[0]


def test_a_ranking_keeps_its_order_and_a_long_run_gets_an_axis():
    years = [str(year) for year in range(2000, 2020)]
    axes = [from_numbers("bar", "", labels, {"": range(20)})[0].axis for labels in (years, years[::-1])]
    assert axes == ["numbers", "names"]
    assert list(map(figure, [0, 100, 0.0141, -1234.5])) == ["0", "100", "0.0141", "-1,234.5"]


@pytest.mark.parametrize(
    ("kind", "labels", "series", "cause"),
    [
        ("bar", [], {}, "nothing to draw"),
        ("bar", ["a"], {"n": [None]}, "Every value is empty"),
        ("bar", ["a", "b"], {"n": [1]}, '2 labels, but "n" has 1 value'),
        ("bar", ["a"], {"n": ["about 5"]}, "no number"),
        ("bar", ["a"], {"n": [float("nan")]}, "cannot be drawn"),
        ("bar", [f"a{n}" for n in range(61)], {"n": range(61)}, "at most 60 labels"),
        ("line", ["a"], {str(n): [n] for n in range(13)}, "at most 12"),
        ("line", ["1", "1"], {"n": [1, 2]}, "GROUP BY"),
        ("scatter", ["a"], {"n": [1]}, "numbers or ISO dates"),
        ("pie", ["a", "b"], {"n": [1, -1]}, "not negative"),
        ("pie", ["a"], {"n": [1], "m": [1]}, "one series"),
    ],
)
def test_unsuitable_data_names_its_cause(kind, labels, series, cause):
    with pytest.raises(ToolError, match=cause):
        from_numbers(kind, "", labels, series)


async def test_one_process_draws_every_kind_and_ends_when_idle(tmp_path, monkeypatch):
    drawing = process.DrawingProcess(tmp_path)
    charts = [
        from_numbers(
            "bar", "$5 \\frac{ $", ["A long name " * 12, "Москва"], {"a": [1, -2], "_b": [None, None]}
        ),
        from_numbers("bar", "", ["a"], {"": [0]}),
        from_numbers("line", "", ["2026-01-01T09:00:00Z", "2026-03"], {"n": [1e-9, 1e20]}),
        from_numbers("line", "", ["2026-01-01"], {"n": [1]}),
        from_numbers("scatter", "", ["1.5", "2"], {"n": [1, None], "m": [2, 3]}),
        from_numbers("pie", "\U0010fffd", ["القاهرة", ""], {"n": [1, 2]}),
    ]
    try:
        pictures = await asyncio.gather(*(drawing.draw(chart) for chart, _ in charts))
        assert [picture.missing for picture in pictures] == [""] * 5 + ["\U0010fffd"]
        images = [Image.open(io.BytesIO(picture.png)) for picture in pictures]
        assert {image.width for image in images} == {1200}
        assert (0, 0x72, 0xB2) in {colour for _, colour in images[0].convert("RGB").getcolors(10**6)}

        child = drawing._process
        monkeypatch.setattr(process, "DRAW_SECONDS", 0)
        with pytest.raises(ToolError, match="took longer"):
            await drawing.draw(charts[0][0])
        await eventually(lambda: child.returncode is not None)
        monkeypatch.undo()
        monkeypatch.setattr(process, "IDLE_SECONDS", 0.01)
        assert await drawing.draw(charts[1][0]) == pictures[1]
        child = drawing._process
        await eventually(lambda: child.returncode is not None, what="the idle process to end")
    finally:
        await drawing.close()


async def test_the_bot_itself_never_imports_what_draws():
    check = (
        "import sys, tools.assembly; sys.exit(bool({'matplotlib', 'numpy', 'xlsxwriter'} & {*sys.modules}))"
    )
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", check, cwd=ROOT)
    assert await child.wait() == 0
