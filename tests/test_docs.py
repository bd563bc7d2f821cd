"""The docs' examples run, and what they name exists."""

import re
from contextlib import AsyncExitStack

import pytest

from bot.cli.environment import VARIABLES, settings_from
from docs import commands_page
from tests.harness import ROOT, environment
from tests.terminal import terminal
from tools.assembly import open_toolkit
from tools.defined.config_file import read_config
from tools.plugins import load_plugins

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def test_the_commands_page_matches_the_table():
    assert commands_page.PAGE.read_text() == commands_page.page(), "run: python -m docs.commands_page"


@pages_with("text")
async def test_example_commands_work(page, backends):
    async with terminal(backends) as say:
        for line in "".join(blocks(page, "text")).splitlines():
            if line.startswith("/"):
                outcome = await say(line)
                assert outcome.status == "answered", (line, outcome.answer)


@pages_with("toml")
async def test_example_configuration_loads(page, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "examples" / "data")
    path = tmp_path / "example.toml"
    for block in blocks(page, "toml"):
        if "[project" in block:  # an entry point in a pyproject.toml
            continue
        path.write_text(block)
        config = read_config(path)
        assert config.specs or config.mcp
        if not config.mcp:  # whose addresses are not ours to call
            async with AsyncExitStack() as stack:
                toolkit = await open_toolkit(settings_from(environment(config=path)), stack)
                assert set(config.specs) <= {tool.name for tool in toolkit.tools()}


@pages_with("python")
def test_example_tools_load(page, tmp_path):
    for number, block in enumerate(block for block in blocks(page, "python") if "@tool" in block):
        folder = tmp_path / str(number)
        folder.mkdir()
        (folder / "example.py").write_text(block)
        tools, problems = load_plugins(folder)
        assert (bool(tools), problems) == (True, [])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_settings_and_paths_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!\w+:)([\w./-]*)(?:#([\w-]+))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            }
    assert set(re.findall(r"\bTHREADHAND_[A-Z_]*[A-Z]\b", text)) <= set(VARIABLES)
    for path in re.findall(r"`((?:bot|adapters|tests|examples|scripts|benchmarks)/[\w./-]*)`", text):
        assert (ROOT / path).exists(), path
