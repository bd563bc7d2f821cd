import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.reliability.stage import Stage


@pytest.fixture
async def stage(model, redis, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where the tools of a replica in this process keep their journal
    async with FakeSlack() as slack, FakeDiscord() as discord:
        stage = Stage(slack, discord, model, redis, tmp_path)
        async with stage.stack:
            yield stage


@pytest.fixture(params=["slack", "discord"])
def platform(request, stage):
    """Narrows the stage to one platform."""
    stage.platforms = [getattr(stage, request.param)]
    return stage.platforms[0]
