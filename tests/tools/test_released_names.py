"""A tool that an operator named before a built-in one had that name keeps working."""

from adapters.terminal.session import local_file
from tests.terminal import terminal
from tools.defined import commands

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


async def test_what_an_admin_added_under_such_a_name_runs_and_can_be_replaced_and_removed(
    backends, tmp_path, monkeypatch
):
    def rota(person):
        (tmp_path / "rota.csv").write_text(f"day,person\nMonday,{person}\n")
        return [local_file(str(tmp_path / "rota.csv"))]

    chain = 'description="Who works" steps=[{tool="schedule", input="Monday"}]'
    agent = 'description="Answers" instructions="Be brief." tools=["schedule"]'
    added = (f"/chains add chart {chain}", f"/agents add docs {agent}", f"/agents add recall {agent}")
    async with terminal(backends) as say:
        with monkeypatch.context() as released:  # in which these names were free
            released.setattr(commands._Group, "_free_name", lambda _group, _context, name: name)
            await say("/data add schedule", rota("Ada"))
            for command in added:
                assert "is added" in (await say(command)).answer
        assert "Ada" in (await say("/run chart now")).answer

        assert "is replaced" in (await say("/data add schedule", rota("Bo"))).answer
        for command in added:
            assert "is replaced" in (await say(command)).answer
        assert "Bo" in (await say("/run chart now")).answer

        for command in (
            "chains remove chart",
            "agents remove docs",
            "agents remove recall",
            "data remove schedule",
        ):
            assert "is removed" in (await say(f"/{command}")).answer
        assert "kind" in (await say("/run chart {}")).answer  # the built-in one is back
