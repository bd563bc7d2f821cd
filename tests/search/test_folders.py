import asyncio

import pytest

from bot.common.errors import SettingsError
from bot.search import folders
from tests.terminal import terminal


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "POLL_SECONDS", 0.05)
    (tmp_path / "threadhand.toml").write_text('[docs.wiki]\npath = "wiki"\n')
    return tmp_path / "threadhand.toml"


async def until(say, command, text):
    async with asyncio.timeout(30):
        while text not in (answer := (await say(command)).answer):
            await asyncio.sleep(0.05)
    return answer


async def test_replicas_keep_up_with_changed_new_broken_and_deleted_files(backends, config):
    wiki = config.parent / "wiki"
    (wiki / ".git").mkdir(parents=True)
    (wiki / ".git/door.md").write_text("The door code is hidden.")
    (config.parent / "outside.md").write_text("The door code is private.")
    (wiki / "link.md").symlink_to(config.parent / "outside.md")
    (wiki / "door.md").write_text("The door code is 1111.")
    async with terminal(backends, config=config) as one, terminal(backends, config=config) as two:
        found = (await one("/run docs door code")).answer
        assert [word in found for word in ("1111", "hidden", "private")] == [True, False, False]
        assert "Only the operator" in (await one("/docs remove wiki")).answer

        (wiki / "door.md").write_text("The door code is 22222.")
        (wiki / "gate.md").write_text("The gate opens at seven.")
        for say in (one, two):
            assert "1111" not in await until(say, "/run docs door code", "22222")
            await until(say, "/run docs gate", "seven")

        (wiki / "door.md").write_bytes(b"%PDF-1.4 broken")
        await until(one, "/docs show wiki", "door.md")
        assert "22222" in (await one("/run docs door code")).answer

        (wiki / "door.md").unlink()
        for say in (one, two):
            await until(say, "/run docs door code", "No results")


async def test_a_missing_folder_stops_the_start(backends, config):
    with pytest.raises(SettingsError, match=r"\[docs.wiki\]: .* is not a folder"):
        async with terminal(backends, config=config):
            pass
