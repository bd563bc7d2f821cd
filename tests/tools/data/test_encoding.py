"""Naming a data file's encoding, in chat and in the operator's file."""

import pytest

from adapters.terminal.session import local_file
from bot.common.errors import SettingsError
from tests.terminal import terminal
from tests.tools.data.support import context_with
from tools.defined.config_file import config_tools, read_config


@pytest.fixture
def cities(tmp_path):
    (tmp_path / "cities.csv").write_bytes("city,stores\nŁódź,5\n".encode("cp1250"))
    return tmp_path / "cities.csv"


async def test_data_add_takes_an_encoding(backends, cities):
    async with terminal(backends) as say:
        files = [local_file(str(cities))]
        guessed = (await say("/data add cities", files)).answer
        given = (await say("/data add cities --encoding windows-1250", files)).answer
        wrong = (await say("/data add cities --encoding utf-8", files)).answer
    assert "--encoding NAME" in guessed
    assert "| Łódź | 5 |" in given
    assert "Encoding: `cp1250`" in given
    assert 'Line 2 is not in the encoding "utf-8"' in wrong


async def test_the_operators_file_takes_an_encoding(cities, caplog):
    async def tools(encoding):
        path = cities.with_name("bot.toml")
        path.write_text(f'[data.cities]\nfile = "cities.csv"\nencoding = "{encoding}"\n', encoding="utf-16")
        return await config_tools(path, read_config(path), [])

    [tool] = await tools("cp1250")
    assert "Łódź" in (await tool.run(tool.arguments(), context_with(tool))).text
    assert not caplog.records
    await tools("")
    assert "[data.cities] is not UTF-8" in caplog.text
    with pytest.raises(SettingsError, match=r'\[data.cities\]: There is no encoding "polish"'):
        await tools("polish")
