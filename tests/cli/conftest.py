import pytest

from tests.harness import environment, threadhand


@pytest.fixture
def cli(backends, tmp_path):
    """Runs the command line in `tmp_path`. Capitals are variables, and None leaves one out."""

    async def run(*arguments, typed="", **variables):
        given = {name: value for name, value in environment(backends, variables).items() if value is not None}
        return await threadhand(*arguments, variables=given, folder=tmp_path, typed=typed)

    return run
