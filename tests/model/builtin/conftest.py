import importlib.util
from pathlib import Path

import pytest

from tests.fakes.hub import FakeHub

if importlib.util.find_spec("xllamacpp") is None:  # the extra `local` is not installed
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(autouse=True)
async def hub(monkeypatch, tmp_path):
    """No test sees the real hub, or the developer's caches."""
    async with FakeHub().running() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        for name in ("HF_TOKEN", "HF_HOME", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        yield hub


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache" / "threadhand"


@pytest.fixture(scope="session")
def tiny_sources(tmp_path_factory):
    from tests.model.builtin.tiny_model import publisher_files

    folder = tmp_path_factory.mktemp("publisher")
    for name, content in publisher_files().items():
        (folder / name).write_bytes(content)
    return {path.name: path for path in folder.iterdir()}


@pytest.fixture(scope="session")
def tiny_gguf(tiny_sources, tmp_path_factory):
    from bot.model.builtin.convert import convert

    target = tmp_path_factory.mktemp("converted") / "tiny.gguf"
    convert(tiny_sources, target, lambda fraction: None)
    return target


@pytest.fixture
def children():
    """Lists the running child processes of this process, or of another."""
    if not Path("/proc/thread-self/children").exists():
        pytest.skip("needs Linux's /proc")

    def list_helpers(parent="self"):
        pids = Path(f"/proc/{parent}/task").glob("*/children")
        return [
            int(pid)
            for pid in " ".join(path.read_text() for path in pids).split()
            if b"bot.model.builtin" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]

    return list_helpers
