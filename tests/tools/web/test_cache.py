from hypothesis import given
from hypothesis import strategies as st

from tools.web.cache import Cache


def test_values_expire():
    now = 0
    cache = Cache(10, lambda: now)
    cache.put("a", 1, seconds=5)
    assert cache.get("a") == 1
    now = 5
    assert cache.get("a") is None


def test_the_least_recently_used_goes_first():
    cache = Cache(2)
    for key in "ab":
        cache.put(key, key, seconds=60)
    cache.get("a")
    cache.put("c", "c", seconds=60)
    assert [cache.get(key) for key in "abc"] == ["a", None, "c"]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 30))))
def test_it_never_holds_more_than_its_capacity(entries):
    cache = Cache(20)
    for key, size in entries:
        cache.put(key, size, seconds=60, size=size)
        assert cache.get(key) == (size if size <= 20 else None)
    assert sum(cache.get(key) or 0 for key in range(10)) <= 20
