"""One suite for both platforms: a test that takes `chat` runs once against each stand-in."""

from functools import partial

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.harness import running_bot


@pytest.fixture(params=[FakeSlack, FakeDiscord], ids=["slack", "discord"])
async def chat(request, specs):
    async with request.param(specs) as platform:
        yield platform


@pytest.fixture
def start(chat, backends):
    """`async with start(**settings)` runs a replica."""
    return partial(running_bot, chat, backends)


@pytest.fixture
async def bot(start):
    async with start() as core:
        yield core
