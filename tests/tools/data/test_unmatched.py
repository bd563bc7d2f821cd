"""Text in a query that no cell equals is pointed out."""

import pytest

from tests.tools.data.support import ask

ORDERS = (
    b"code,status,amount,due\nA-1,Cancelled,5,2027-01-02\nA-2,paid,7,2027-01-03\nA-3,Bob's,9,2027-01-04\n"
)


async def notes(condition):
    result = await ask("orders.csv", ORDERS, sql=f"SELECT sum(amount) FROM orders o WHERE {condition}")
    return [block for block in result.text.split("\n\n") if block.startswith("No row")]


@pytest.mark.parametrize(
    "condition",
    [
        "status = 'canceled'",
        "o.status != 'canceled'",
        "status IN ('paid', 'canceled')",
        "\"Status\" NOT IN ('canceled', 'canceled')",
    ],
)
async def test_the_nearest_cell_is_named(condition):
    assert await notes(condition) == [
        'No row has "canceled" as its status. If you mean "Cancelled", ask again with that.'
    ]


async def test_nothing_is_suggested_for_a_code_or_for_unlike_text():
    assert await notes("code = 'A-11' OR status = 'open'") == [
        'No row has "A-11" as its code.',
        'No row has "open" as its status.',
    ]


@pytest.mark.parametrize(
    "condition",
    [
        "status IN ('PAID', 'Bob''s')",
        "status = 'pa' || 'id'",
        "status LIKE 'pa%'",
        "substr(status, 1, 1) = 'p'",
        "status IN (SELECT replace(status, 'x', 'y') FROM orders)",
        "status IN ('paid') AND code IN ('A-2')",
        "due = '2027-01-09'",
    ],
)
async def test_other_text_passes_without_remark(condition):
    assert await notes(condition) == []


async def test_an_empty_result_says_so_beside_the_note():
    result = await ask("orders.csv", ORDERS, sql="SELECT * FROM orders WHERE status = 'open'")
    assert result.empty
    assert result.text == 'The query found no rows.\n\nNo row has "open" as its status.'
