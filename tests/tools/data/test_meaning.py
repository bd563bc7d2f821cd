"""Queries on yes and no and on dates give what was meant, also on data that an earlier release stored."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.common.errors import Refused
from tools.data.sql import run
from tools.files.columns import Options
from tools.files.contents import Column, Contents, Table, deserialize, pack
from tools.files.markdown import as_text
from tools.files.names import assign_names, shape
from tools.files.parse import read_data


def named(contents):
    assign_names(contents)
    return contents


def jobs(label, *cells):
    """Hours are 1, 2, 4 and so on, so that a sum tells which rows were found."""
    text = f"job,{label},hours\n" + "".join(f"j{n},{cell},{2**n}\n" for n, cell in enumerate(cells))
    return named(read_data("jobs.csv", text.encode(), Options()))


def stored(columns, rows, document=""):
    return named(Contents([Table.of("jobs", [Column(*column) for column in columns], rows)], [], document))


def ask(contents, sql):
    blob = pack(contents)
    result = deserialize(run(blob, [len(blob)], [], sql, [], 100, 10**6))
    table = result.tables[0]
    return [list(map(as_text, row, table.columns)) for row in table.rows()], " ".join(result.notes)


def hours(contents, condition):
    return int(ask(contents, f"SELECT total(hours) FROM jobs j WHERE {condition}")[0][0][0])


@pytest.mark.parametrize(
    "pair", ["Yes/No", "TRUE/FALSE", "ja/nein", "Y/N", "Sí/No", "x/", "X/-", "✓/", "✔️/x", "✅/❌", "是/否"]
)
def test_yes_and_no_in_any_spelling(pair):
    yes, no = pair.split("/")
    new = jobs("done", yes, no, yes)
    old = stored([("done", "text"), ("hours", "number")], [[yes, 1], [no or None, 2], [yes, 4]])
    for table in (new, old):
        for condition in ("done", "done = true", "done = 'Yes'", f"j.done = '{yes}'", "done IS TRUE"):
            assert (hours(table, condition), hours(table, f"NOT ({condition})")) == (5, 2)
        assert hours(table, f"done = '{no}'") == 2
        assert ask(table, "SELECT sum(done) AS done FROM jobs")[0] == [["2"]]
        assert ask(table, "SELECT done, done AS d FROM jobs LIMIT 2")[0] == [[yes, yes], [no, no]]
    assert ask(new, "SELECT * FROM jobs")[0][1] == ["j1", no, "2"]
    assert f"done boolean ['{yes}'" in shape(new)


@pytest.mark.parametrize(
    "condition",
    [
        "NOT done",
        "done <> 'yes'",
        "'No' = done",
        '"Done" = "No"',
        "done IN ('No', 'n')",
        "done NOT IN ('Yes')",
        "lower(trim(done)) = 'no'",
        "done LIKE 'n%'",
        "done NOT LIKE '%yes%'",
        "coalesce(done, 'No') = 'No'",
        "CASE done WHEN 'Yes' THEN 0 WHEN 'No' THEN 1 END",
        "CASE WHEN done THEN 'Yes' ELSE 'No' END = 'No'",
        "iif(done, 'Yes', 'No') = 'No'",
        "iif(done = 'Yes', 'Yes', 'No') = 'No'",
        "job IN (SELECT job FROM (SELECT job, done AS d FROM jobs) WHERE d = 'No')",
        "done = 0 AND job != 'No'",
    ],
)
def test_ways_to_ask_for_no(condition):
    assert hours(jobs("done", "Yes", "No", "YES"), condition) == 2


def test_ones_and_zeros_answer_to_words():
    assert hours(jobs("done", 1, 0), "done = 'no'") == 2
    old = stored([("done", "boolean"), ("hours", "number")], [[1, 1], [0, 2]])
    assert ask(old, "SELECT done, hours FROM jobs WHERE done = 'false'")[0] == [["false", "2"]]


def test_a_blank_beside_marks_is_still_blank():
    marks = jobs("done", "x", "", "x")
    assert (hours(marks, "done IS NULL"), hours(marks, "done IS NOT NULL")) == (2, 5)
    assert ask(marks, "SELECT count(done) FROM jobs")[0] == [["2"]]


def test_what_is_neither_yes_nor_no_is_pointed_out():
    table = jobs("done", "Yes", "No", "", "Maybe")
    rows, notes = ask(table, "SELECT sum(hours) FROM jobs WHERE done = false")
    assert (rows, hours(table, "done = 'maybe'")) == ([["2"]], 8)
    assert '"Maybe"' in notes and "neither yes nor no in 1 row" in notes


@pytest.mark.parametrize("cells", [("open", "shut"), ("NO", "SE"), ("N", "S"), ("X", "Y"), ("F", "M")])
@pytest.mark.parametrize(
    "condition",
    ["NOT state", "state AND hours > 0", "state = true", "NOT (state)", "iif(state, 1, 0)", "state = 1"],
)
def test_other_text_is_not_taken_for_false(cells, condition):
    with pytest.raises(Refused, match=f'holds text.*"{cells[0]}"'):
        hours(jobs("state", *cells), condition)


@pytest.mark.parametrize("time", ["", " 00:00:00", "T00:00:00.000Z", " 17:45", " 17:45:10+02"])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("due BETWEEN '2026-06-01' AND '2026-06-30'", 3),
        ("due NOT BETWEEN '2026-06-01' AND '2026-06-30'", 4),
        ("due <= '2026-06-30'", 3),
        ("due < '2026-06-30'", 1),
        ("due > '2026-06-30'", 4),
        ("'2026-06-30' >= due", 3),
        ("j.due = '2026-06-30'", 2),
        ("due = '30 June 2026'", 2),
        ("due IN ('2026-06-30', '2026-07-01')", 6),
        ("due <= date('2026-07-01', '-1 day')", 3),
        ("date(due) = '2026-06-30'", 2),
        ("due BETWEEN '2026-06-30T00:00:00' AND '2026-06-30 23:59:59'", 2),
        ("due LIKE '2026-06%'", 3),
    ],
)
def test_a_bare_date_is_the_whole_day(time, condition, expected):
    days = [day + time for day in ("2026-06-01", "2026-06-30", "2026-07-01")]
    assert hours(jobs("due", *days), condition) == expected


def test_times_count_where_both_sides_have_them():
    table = jobs("due", "2026-06-30", "2026-06-30 09:00", "2026-06-30 15:00")
    assert hours(table, "due < datetime('2026-06-30', '+12 hours')") == 3
    assert hours(table, "due BETWEEN '2026-06-30 00:00' AND '2026-06-30T09:00'") == 3


def test_stored_midnights_are_found_and_compare_with_a_column_of_days():
    columns = [("sent", "date"), ("due", "date"), ("hours", "number")]
    old = stored(
        columns, [["2026-06-30 00:00:00", "2026-06-30", 1], ["2026-07-01 00:00:00", "2026-06-30", 2]]
    )
    assert (hours(old, "sent = '2026-06-30'"), hours(old, "sent <= due")) == (1, 1)


def test_a_formatted_date_is_compared_as_text():
    assert hours(jobs("due", "2026-02-01", "2026-02-02"), "strftime('%d/%m/%Y', due) = '01/02/2026'") == 1


def test_one_name_for_yes_and_no_and_for_other_text_stays_text():
    both = jobs("done", "Yes", "No")
    both.tables.append(Table.of("more", [Column("done")], [["No"], ["later"], ["never"]]))
    sql = "SELECT sum(hours) FROM jobs JOIN more USING (done) WHERE "
    assert ask(named(both), sql + "more.done = 'No'")[0] == [["2"]]
    with pytest.raises(Refused, match="holds text"):
        ask(both, sql + "NOT jobs.done")


def test_a_date_that_cannot_be_compared_is_refused():
    with pytest.raises(Refused, match="unixepoch"):
        hours(jobs("due", 1772323200000), "due >= '2026-03-01'")
    with pytest.raises(Refused, match="could be 2026-02-01 or 2026-01-02"):
        hours(jobs("due", "2026-02-01"), "due = '01/02/2026'")


@pytest.mark.parametrize(
    "condition",
    [
        "strftime('%m', due) = '01'",
        "date(j.due) < '2026-02-01'",
        "date(due, '+1 day') < '2026-02-02'",
        "due < date('2026-02-01')",
        "due < CURRENT_DATE",
    ],
)
def test_a_spreadsheets_day_numbers_are_never_taken_for_sqlites(condition):
    contents = jobs("due", 46053, 46100)
    with pytest.raises(Refused, match="1899-12-30"):
        hours(contents, condition)
    assert hours(contents, "date('1899-12-30', due || ' days') = '2026-01-31'") == 1
    assert hours(jobs("due", 86400, 1), "date(due, 'unixepoch') = '1970-01-02'") == 1


@pytest.mark.parametrize("time", ["", " 00:30", " 00:30+02:00", " 23:30-08:00"])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("due <= '2026-06'", 3),
        ("due = '2026-07'", 4),
        ("due BETWEEN '2026-05' AND '2026-06'", 3),
        ("due <= '2026'", 7),
        ("date(j.due) = '2026-07-01'", 4),
        ("strftime('%Y-%m', due) = '2026-06'", 3),
        ("strftime('%Y', due) = 2026", 7),
        ("strftime('%m', due) = '6'", 3),
        ("strftime('%m', due) IN (7, 8)", 4),
        ("strftime('%m', due) NOT IN ('07')", 3),
        ("strftime('%d', due) BETWEEN 2 AND 30", 2),
        ("strftime('%Y', due) || strftime('%m', due) = '202607'", 4),
        ("julianday(due) - julianday('2026-06-01') > 10", 6),
    ],
)
def test_months_and_years_are_those_written(time, condition, expected):
    days = [day + time for day in ("2026-06-01", "2026-06-30", "2026-07-01")]
    assert hours(jobs("due", *days), condition) == expected


@pytest.mark.parametrize(
    "sql", ["max(due) - min(due)", "date('now') - date(due)", "due >= 2026-06-15", "avg(due)"]
)
def test_a_date_is_not_taken_for_its_year(sql):
    with pytest.raises(Refused, match="julianday"):
        ask(jobs("due", "2026-06-01", "2026-06-30"), f"SELECT {sql} FROM jobs")


def test_a_day_may_take_its_columns_name():
    table = jobs("due", "2026-07-01 00:30+02:00")
    assert ask(table, "SELECT date(due) AS due FROM jobs")[0] == [["2026-07-01"]]


def test_a_column_may_be_called_end():
    assert hours(jobs("end", "2026-06-01", "2026-06-30"), "CASE WHEN end < '2026-06-02' THEN 1 END * 2") == 1


def test_a_time_is_not_taken_for_its_hour():
    table = jobs("took", "7:30", "10:15")
    assert (hours(table, "took > '8:00'"), hours(table, "took = '07:30:00'")) == (2, 1)
    for sql in ("took * 60", "took > 8", "sum(took)"):
        with pytest.raises(Refused, match="As hours") as refusal:
            ask(table, f"SELECT {sql} FROM jobs")
    advice = str(refusal.value).partition("it is ")[2].rstrip(".")
    assert ask(table, f"SELECT sum({advice}) FROM jobs")[0] == [["17.75"]]


@pytest.mark.parametrize("sql", ["job FROM jobs ORDER BY v", "max(v) FROM jobs", "v * 2 FROM jobs"])
def test_figures_in_text_are_pointed_out_where_their_size_counts(sql):
    for cells in (("$900K", "$15M"), ("Jan 2027", "Dec 2026")):
        assert "letter by letter" in ask(jobs("v", *cells), f"SELECT {sql}")[1]
    assert not ask(jobs("v", "A-100", "A-101"), f"SELECT {sql}")[1]


def test_frames_that_were_stored_wrongly_are_read_again():
    turned = stored([("name",), ("0",), ("1",)], [["job", "a", "b"], ["hours", "1", "2"]])
    split = {"columns": ["job", "hours"], "index": [0, 1], "data": [["a", 1], ["b", 2]]}
    leaves = stored([("path",), ("value",)], [["columns[0]", "job"]], json.dumps(split, separators=",:"))
    assert (hours(turned, "job = 'b'"), hours(leaves, "job = 'b'")) == (2, 2)


def test_a_table_with_numbered_columns_stays_as_it_is():
    by_hour = stored([("name",), ("0", "number"), ("1", "number")], [["Ada", 1, 2], ["Bo", 3, 4]])
    assert ask(by_hour, "SELECT * FROM jobs")[0] == [["Ada", "1", "2"], ["Bo", "3", "4"]]


def test_the_model_is_told_types_and_values_within_a_limit():
    assert shape(jobs("state", *["open", "shut"] * 4)) == (
        "jobs(job text ['j0', …], state text ['open', 'shut'], hours number)"
    )
    wide = shape(stored([(f"column {n}",) for n in range(40)], [["some long value"] * 40]))
    assert wide.endswith("column_39 text)")


WORDS = (
    "SELECT FROM jobs WHERE done job ( ) , . 'Yes' '2026-06-30' ' = IN IS NULL CASE WHEN AND BETWEEN date AS"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_any_query_gives_a_result_or_a_refusal(words):
    table = stored([("done", "boolean"), ("job", "date")], [["x", "2026-06-30 09:00:00"], [None, None]])
    try:
        ask(table, " ".join(words))
    except Refused as error:
        assert str(error)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("due <> ''", 3), ("NOT due = ''", 3), ("date(seen) > ''", 7), ("date(seen) <> '2'", 7)],
)
def test_only_a_whole_year_or_month_stands_for_its_days(condition, expected):
    text = (
        "due,seen,hours\n2026-04-01,2026-04-01 09:30,1\n2026-05-02,2026-04-02 10:00,2\n,2026-04-03 11:00,4\n"
    )
    contents = named(read_data("jobs.csv", text.encode(), Options()))
    assert hours(contents, f"{condition} AND seen IS NOT NULL") == expected
