import pytest

from tests.fakes.model import FakeModel
from tests.fakes.redis_servers import RedisServer
from tests.fakes.web import FakeWeb
from tests.harness import ROOT

_SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session")
def shared():
    """Other people's specs, recordings and problem sets, which are not part of this repository."""
    if not _SHARED.is_dir():
        pytest.skip("the third-party specs, recordings and problem sets are not in ../shared")
    return _SHARED


@pytest.fixture(scope="session")
def specs():
    """The platforms' specs where they are at hand. Without them, the stand-ins apply only their own rules.

    tests/contract/test_specs.py is then skipped, so that the report says so.
    """
    return _SHARED / "specs" if _SHARED.is_dir() else None


@pytest.fixture(scope="session")
def _redis_for_session(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), options=("--appendfsync", "no")) as server:
        yield server


@pytest.fixture
def redis(_redis_for_session):
    """A real, empty Redis. A test that stops Redis starts a RedisServer of its own."""
    _redis_for_session.command("FLUSHALL")
    return _redis_for_session


@pytest.fixture
async def model():
    async with FakeModel() as server:
        yield server


@pytest.fixture
async def web():
    async with FakeWeb() as server:
        yield server


@pytest.fixture
def backends(redis, model, web):
    """The variables that point a bot at Redis, the model and the web services."""
    return {"REDIS_URL": redis.url, **model.env(), **web.env(search="searxng")}
