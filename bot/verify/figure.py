"""A number, date or time in a text, as what it may mean rather than how it is written."""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import NamedTuple


class Figure(NamedTuple):
    start: int
    end: int
    meanings: Sequence[Hashable]  # likeliest first; a plain number is a Decimal
    implies: Sequence[Hashable] = ()  # what else it vouches for in a source, as a date does for its day
    implied_by: Sequence[Hashable] = ()  # what else in a source vouches for it
    rounded_from: Sequence[tuple[Decimal, Decimal]] = ()  # open ranges
    is_claim: bool = True  # False for the likes of "one of" and "three reasons"
