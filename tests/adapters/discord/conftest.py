import pytest

from tests.adapters.discord.support import RecordingCore, listening
from tests.fakes.discord import FakeDiscord


@pytest.fixture
async def fake(specs):
    async with FakeDiscord(specs) as fake:
        yield fake


@pytest.fixture
def core():
    return RecordingCore()


@pytest.fixture
async def adapter(fake, core):
    async with listening(fake, core) as adapter:
        yield adapter


@pytest.fixture
def ask(fake, core, adapter):
    """Says something, and returns it as sent and as the core got it."""

    async def ask(text="Hello?", **how):
        sent = await fake.say(text, **how)
        return sent, await core.incoming(sent)

    return ask


@pytest.fixture
def surface(core, adapter):
    return core.surface


@pytest.fixture
async def stranger(fake):
    """The surface of a replica that has seen no event."""
    core = RecordingCore()
    core.login_wait = 3600
    async with listening(fake, core, wait=False):
        yield core.surface
