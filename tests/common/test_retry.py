import pytest

from bot.common.retry import Retry
from bot.platform import SurfaceError, is_passing


def failing(*errors):
    left = list(errors)

    async def attempt():
        if left:
            raise left.pop(0)
        return "done"

    return attempt, left


async def test_passing_faults_are_tried_again():
    attempt, _ = failing(SurfaceError("retry", "503"), SurfaceError("retry", "503"))
    assert await Retry(first=0.001).call(attempt, is_passing) == "done"


@pytest.mark.parametrize(
    ("retry", "error", "tries"),
    [
        (Retry(), SurfaceError("closed", "locked"), 1),
        (Retry(first=0.001, tries=3), SurfaceError("retry", "503"), 3),
        (Retry(seconds=5), SurfaceError("retry", "429", retry_after=60), 1),
    ],
)
async def test_it_gives_up_with_the_last_error(retry, error, tries):
    attempt, left = failing(*[error] * 5)
    with pytest.raises(SurfaceError):
        await retry.call(attempt, is_passing)
    assert 5 - len(left) == tries


def test_pauses_double_up_to_the_longest_and_obey_the_service():
    retry = Retry(first=1, longest=8)
    for failures, least in ((1, 1), (2, 2), (3, 4), (4, 8), (5000, 8)):
        assert least <= retry.pause(failures) <= least * 1.25
    assert retry.pause(1, retry_after=30) >= 30
