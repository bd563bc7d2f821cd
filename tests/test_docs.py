"""The docs' examples run and give the replies shown, and what the docs name exists."""

import json
import re
import shlex
from contextlib import AsyncExitStack

import pytest

from bot.cli.environment import VARIABLES, settings_from
from docs import commands_page
from tests.fakes.model import Call
from tests.harness import ROOT, environment, threadhand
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


def examples(page, language, prompt):
    """Each line that starts with the prompt, and the reply that is shown beneath it."""
    pattern = rf"^({re.escape(prompt)}.*)\n((?:(?!{re.escape(prompt)}).*\n)*)"
    return [found for block in blocks(page, language) for found in re.findall(pattern, block, re.MULTILINE)]


def reads_as(reply, shown):
    """Spacing aside. An ellipsis stands for any text."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
    return re.fullmatch(pattern, " ".join(reply.split()))


@pages_with("text")
async def test_example_commands_give_the_replies_shown(page, backends):
    async with terminal(backends) as say:
        for command, shown in examples(page, "text", "/"):
            outcome = await say(command)
            assert outcome.status == "answered", (command, outcome.answer)
            assert not shown or reads_as(outcome.answer, shown), (command, outcome.answer)


@pages_with("console")
async def test_shell_examples_print_what_is_shown(page, backends, model, tmp_path):
    """Every `ask` runs. What it prints is compared if it gave a command, since a model's words vary."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "my_tools").mkdir()
    (tmp_path / "my_tools" / "example.py").write_text("".join(blocks(page, "python")[:1]))
    model.respond = lambda _: "An answer."
    for line, shown in examples(page, "console", "$ "):
        if " ask " not in line:
            continue
        settings, arguments = re.fullmatch(r"\$ (.*?)(?:scripts/run|threadhand) (.*)", line).groups()
        variables = environment(backends, dict(word.split("=", 1) for word in shlex.split(settings)))
        finished = await threadhand(
            *shlex.split(arguments, comments=True), variables=variables, folder=tmp_path
        )
        assert finished.status == 0, (line, finished)
        assert '"/' not in line or reads_as(finished.out, shown), (line, finished)


async def test_the_json_example_is_what_ask_prints(backends, model, tmp_path):
    def without_what_varies(outcome):
        return {
            **outcome,
            "ref": "",
            "usage": list(outcome["usage"]),
            "steps": [{**step, "ms": 0} for step in outcome["steps"]],
            "spans": {**outcome["spans"][0], "ms": 0},
        }

    shown = json.loads(blocks(ROOT / "docs" / "terminal.md", "json")[0])
    model.script(Call("calculator", expression="25% of 300"), shown["answer"])
    finished = await threadhand(
        "ask", "--json", "What is 25% of 300?", variables=environment(backends), folder=tmp_path
    )
    assert without_what_varies(finished.json) == without_what_varies(shown)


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
