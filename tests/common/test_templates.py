from hypothesis import given
from hypothesis import strategies as st

from bot.common.templates import fill, variables_in


def test_only_plain_names_are_substituted():
    template = '{Name} {name.__class__} {0} {name!r} {"json": {"a": 1}} {{name}} {other}'
    assert variables_in(template) == ["name", "other"]
    assert (
        fill(template, {"name": "Ada"})
        == 'Ada {name.__class__} {0} {name!r} {"json": {"a": 1}} {name} {other}'
    )


@given(st.text(alphabet="{}ab\\1 "))
def test_a_value_is_never_read_as_a_template(value):
    assert fill("<{a}>", {"a": value, "b": "!"}) == f"<{value}>"
