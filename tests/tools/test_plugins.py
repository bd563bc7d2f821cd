import json
import re
import sys
from dataclasses import replace

import pytest

from bot.common.errors import SettingsError
from bot.messages import Conversation, Person
from bot.tool import ToolContext, ToolError, tool
from tests.harness import ROOT
from tools.plugins import load_plugins

CONTEXT = ToolContext(
    Conversation(platform="terminal", workspace="w", channel="c"), Person(id="U1", name="Ada")
)


def source(name, parameter="text: str"):
    return f"from bot.tool import tool\n\n@tool\ndef {name}({parameter}):\n    'Repeats.'\n    return text\n"


def load(folder, files, taken=()):
    for name, text in files.items():
        (folder / name).write_text(text)
    tools, problems = load_plugins(folder, taken)
    return {one.name: one for one in tools}, [problem.replace(f"{folder}/", "") for problem in problems]


async def call(tool, **arguments):
    return (await tool.run(tool.arguments.model_validate(arguments), CONTEXT)).text


async def test_files_load_by_path_and_shadow_nothing(tmp_path):
    path = list(sys.path)
    files = {"json.py": source("one"), "my-tools.v2.py": source("two"), "._junk.py": "(", "notes.txt": "("}
    tools, problems = load(tmp_path, files)
    assert (list(tools), problems) == (["one", "two"], [])
    assert await call(tools["two"], text="hi") == "hi"
    assert sys.modules["json"] is json and sys.path == path


def test_files_can_import_each_other(tmp_path):
    files = {
        "a.py": "from ._shared import one\nfrom .b import two",
        "b.py": source("two"),
        "_shared.py": source("one"),
    }
    tools, problems = load(tmp_path, files)
    assert (list(tools), problems) == (["one", "two"], [])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("x = 1\ndef (", "bad.py:2: SyntaxError"),
        ("\nimport no_such_package", "bad.py:2: ModuleNotFoundError: No module named 'no_such_package'"),
        ("import json\n\njson.loads('')", "bad.py:3: JSONDecodeError"),
        ("import sys\nsys.exit('no key')", "bad.py:2: SystemExit: no key"),
        ("def forgot_the_decorator(): ...", "bad.py:1: has no @tool function"),
        (source("untyped", "text"), "bad.py:3: ValueError: untyped: 'text' must be a named parameter"),
        (source("odd", "text: memoryview"), "bad.py:4: an argument of 'odd' has no JSON form"),
        (source("fine"), "bad.py:4: the name 'fine' is taken by a.py:4"),
        (source("date"), "bad.py:4: the name 'date' is taken by a built-in tool"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_spoils_nothing(tmp_path, text, problem):
    tools, problems = load(
        tmp_path, {"a.py": source("fine"), "bad.py": text, "c.py": source("last")}, ["date"]
    )
    assert list(tools) == ["fine", "last"]
    assert [found[: len(problem)] for found in problems] == [problem]


def test_a_missing_folder_names_the_setting(tmp_path):
    with pytest.raises(SettingsError, match="THREADHAND_TOOLS_DIR"):
        load_plugins(tmp_path / "missing")


def test_entry_points(tmp_path, monkeypatch):
    (tmp_path / "acme_module.py").write_text(source("from_module"))
    (tmp_path / "acme_parts.py").write_text(source("single") + source("listed") + "ALL = [listed]\nOTHER = 1")
    (tmp_path / "acme_broken.py").write_text("\n1 / 0")
    metadata = tmp_path / "acme-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[threadhand.tools]\na = acme_module\nb = acme_parts:single\nc = acme_parts:ALL\n"
        "d = acme_broken\ne = acme_parts:OTHER\nf = acme_absent\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    tools, (broken, wrong, absent) = load_plugins(None)
    assert [tool.name for tool in tools] == ["from_module", "single", "listed"]
    assert "acme_broken.py:2 (entry point d = acme_broken): ZeroDivisionError" in broken
    assert wrong.startswith("entry point e = acme_parts:OTHER: must name")
    assert absent.startswith("entry point f = acme_absent: ModuleNotFoundError")


async def test_the_examples_work(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings"))
    (book, hours), problems = load_plugins(ROOT / "examples" / "tools")
    assert problems == []
    assert book.needs_approval and not hours.side_effects
    assert await call(book, day="Tuesday", time=10) == "Booked for Tuesday at 10:00."
    with pytest.raises(ToolError, match="another time"):
        await call(book, day="Tuesday", time="11 pm")
    assert json.loads((tmp_path / "bookings").read_text()) == {
        "patient": "Ada",
        "day": "Tuesday",
        "time": "10:00",
    }
    assert "closed" in await call(hours, day="sunday")


async def test_the_python_in_the_docs_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tools/your-own.md").read_text(), re.DOTALL)
    tools, problems = load(tmp_path, {f"block{number}.py": block for number, block in enumerate(blocks)})
    assert problems == []
    assert len(tools) == len(blocks)
    assert await call(tools["count_words"], text="one two") == "2"
    assert await call(tools["postage"], kilograms=2) == '{"euros": 6.0}'
    allowance = tools["holiday_allowance"]
    result = await allowance.run(allowance.arguments(), replace(CONTEXT, options=allowance.options()))
    assert (result.text, result.sources[0].title) == ("28 days", "Staff handbook")


@pytest.mark.parametrize(
    ("keywords", "asks"),
    [
        ({}, False),
        ({"side_effects": True}, True),
        ({"side_effects": True, "needs_approval": False}, False),
        ({"needs_approval": True}, True),
    ],
)
def test_approval_follows_side_effects_unless_it_is_given(keywords, asks):
    assert tool(name="t", description="Does it.", **keywords)(lambda: None).needs_approval is asks


def test_a_mistyped_keyword_is_named():
    with pytest.raises(TypeError, match="side_effect"):
        tool(name="t", description="Does it.", side_effect=True)(lambda: None)
