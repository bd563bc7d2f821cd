from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bot.tool import ToolError
from tools.web.pauses import LONGEST_PAUSE, Pauses


def note(pauses, status, retry_after):
    with pytest.raises(ToolError, match="try again"):
        pauses.note("service", status, {"Retry-After": retry_after})


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [(429, "100", 100), (503, "100", 100), (429, "", 30), (429, "soon", 30), (429, timedelta(hours=1), 3600)],
)
def test_a_pause_lasts_as_long_as_was_asked(status, retry_after, seconds):
    if isinstance(retry_after, timedelta):
        retry_after = format_datetime(datetime.now(UTC) + retry_after, usegmt=True)
    now = 0
    pauses = Pauses(lambda: now)
    note(pauses, status, retry_after)
    now = seconds * 0.9
    pauses.check("another service")
    with pytest.raises(ToolError):
        pauses.check("service")
    now = seconds
    pauses.check("service")


def test_a_later_reply_does_not_shorten_a_pause():
    pauses = Pauses(lambda: 0)
    note(pauses, 429, "100")
    note(pauses, 429, "1")
    with pytest.raises(ToolError, match="100 s"):
        pauses.check("service")


@given(st.text())
@example("9" * 5000)
def test_any_header_gives_a_pause_that_ends(retry_after):
    now = 0
    pauses = Pauses(lambda: now)
    note(pauses, 429, retry_after)
    now = LONGEST_PAUSE
    pauses.check("service")
