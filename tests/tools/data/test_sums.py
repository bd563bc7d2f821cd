from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from tools.data.sums import AGGREGATES

AMOUNTS = st.one_of(st.decimals(-(10**9), 10**9, places=places) for places in (0, 2, 5))


@given(st.lists(AMOUNTS, min_size=1), AMOUNTS)
def test_a_sum_is_that_of_the_decimals_as_written(amounts, left_the_window):
    total = AGGREGATES["sum"]()
    for amount in [left_the_window, *amounts]:
        total.step(int(amount) if amount == int(amount) else float(amount))
    total.inverse(float(left_the_window))
    assert total.finalize() == float(sum(amounts, Decimal(0)))
