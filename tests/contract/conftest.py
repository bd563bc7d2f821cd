"""One suite for both platforms: a test that takes `chat` runs once against each stand-in."""

import pytest

from adapters.discord import intake
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot


@pytest.fixture(params=[FakeSlack, FakeDiscord], ids=["slack", "discord"])
async def chat(request, specs):
    async with request.param(specs) as platform:
        yield platform


@pytest.fixture
def start(chat, backends, monkeypatch):
    """`async with start(**settings)` runs a replica."""
    head_start = intake.HEAD_START_SECONDS

    def start(*parts, replicas=1, **settings):
        # A new Discord session waits for slower replicas, and a lone one has none to wait for.
        monkeypatch.setattr(intake, "HEAD_START_SECONDS", head_start if replicas > 1 else 0)
        return running_bot(chat, backends, *parts, replicas=replicas, **settings)

    return start


@pytest.fixture
async def bot(start):
    async with start() as core:
        yield core
