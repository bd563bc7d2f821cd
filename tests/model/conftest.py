import pytest

from tests.model.support import connected


@pytest.fixture(params=["chat", "responses"])
async def either(request):
    async with connected(request.param) as rig:
        yield rig


@pytest.fixture
async def chat():
    async with connected("chat") as rig:
        yield rig


@pytest.fixture
async def responses():
    async with connected("responses") as rig:
        yield rig
