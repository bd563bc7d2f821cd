from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Other people's specs, recordings and problem sets, which are not part of this repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the third-party specs, recordings and problem sets are not beside this checkout")
    return folder
