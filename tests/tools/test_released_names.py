"""A tool that an operator named before a built-in one had that name keeps working."""

from tests.terminal import terminal

LATER_NAMES = ("recall", "docs", "read_channel", "schedule", "chart")
OWN_TOOL = '''
@tool
def {name}() -> str:
    """The operator's own."""
    return "our own {name}"
'''


async def test_an_operators_tools_keep_their_names(backends, tmp_path):
    own_tools = "".join(OWN_TOOL.format(name=name) for name in LATER_NAMES)
    (tmp_path / "own.py").write_text(f"from bot.tool import tool\n{own_tools}")
    async with terminal(backends, tools_dir=tmp_path) as say:
        for name in LATER_NAMES:
            assert (await say(f"/run {name}")).answer == f"our own {name}"


async def test_an_operators_data_keeps_its_name(backends, tmp_path):
    (tmp_path / "rota.csv").write_text("day,person\nMonday,Ada\n")
    config = tmp_path / "threadhand.toml"
    config.write_text('[data.schedule]\nfile = "rota.csv"\ndescription = "Who works when"\n')
    async with terminal(backends, config=config) as say:
        assert "Ada" in (await say("/run schedule Monday")).answer
