"""JSON as pandas writes it."""

import json

import pytest

from tests.tools.files.support import labels, read, rows

NAMES = ["tool", "stock", "bought"]
ROWS = [["saw", 4, 1772323200000], ["awl", None, 1772409600000], ["vice", 2.5, None]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
TABLE = [["saw", 4, "2026-03-01"], ["awl", None, "2026-03-02"], ["vice", 2.5, None]]


def by_column(index, names=NAMES):
    return {name: {key: record[name] for key, record in zip(index, RECORDS, strict=True)} for name in names}


ORIENTS = {
    "columns": by_column("012"),
    "index": dict(zip("012", RECORDS, strict=True)),
    "records": RECORDS,
    "split": {"columns": NAMES, "index": [0, 1, 2], "data": ROWS},
    "split with no index": {"columns": NAMES, "data": ROWS},
    "table": {
        "schema": {"fields": [{"name": name} for name in ["index", *NAMES]], "primaryKey": ["index"]},
        "data": [{"index": number} | record for number, record in enumerate(RECORDS)],
    },
}


@pytest.mark.parametrize("orient", ORIENTS)
def test_every_orient_gives_the_table(orient):
    text = json.dumps(ORIENTS[orient])
    assert (labels(text), rows(text), len(read(text).tables)) == (NAMES, TABLE, 1)


def test_values_have_no_header():
    assert rows(json.dumps(ROWS[:1] * 2)) == TABLE[:1] * 2


def test_an_index_that_says_something_is_a_column():
    assert rows(json.dumps(by_column(["saw", "awl", "vice"], NAMES[1:]))) == TABLE
    assert [row[0] for row in rows(json.dumps(by_column("379")))] == [3, 7, 9]
    assert rows('{"n": {"1772323200000": 5, "1772409600000": 6}}') == [["2026-03-01", 5], ["2026-03-02", 6]]


def test_more_rows_than_a_table_may_have_columns():
    assert len(rows(json.dumps({name: dict(enumerate(range(600))) for name in "ab"}))) == 600


def test_numbers_that_could_go_either_way_get_a_note():
    assert "were read as rows" in read('{"in": {"saw": 1, "awl": 2}, "out": {"saw": 3, "awl": 4}}').notes[0]


@pytest.mark.parametrize(
    ("label", "number", "value"),
    [
        ("seen", 1772357460000, "2026-03-01 09:31:00"),
        ("created_at", 1772357461, "2026-03-01 09:31:01"),
        ("timestamp", 1772357461000000000, "2026-03-01 09:31:01"),
        ("hired", -315619200000, "1960-01-01"),
        ("revenue", 1500000000000, 1500000000000),
        ("bytes", 1772357461123, 1772357461123),
        ("updated_by_id", 1772357461, 1772357461),
        ("birthday", -86400000, "1969-12-31"),
        ("time", 90, 90),
        ("time", 0, 0),
    ],
)
def test_counts_since_1970_are_dates_and_amounts_are_not(label, number, value):
    assert rows(json.dumps([{label: number}])) == [[value]]
