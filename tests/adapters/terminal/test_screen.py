import io
import json
import os
import re
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.terminal.live import LiveScreen
from adapters.terminal.output import as_json
from adapters.terminal.screen import PlainScreen
from adapters.terminal.session import local_file
from adapters.terminal.surface import TerminalSurface
from bot.common.errors import Refused
from bot.messages import Address, Conversation, File, Incoming, Outcome, Person
from bot.platform import CommandReply, Page

_HOSTILE = ["\x1b[2J", "\x07", "\x9b", "\r", "\u202e", "&#27;", "&#x202e;", "&#13;", "%1b"]
_MARKDOWN = ["a", "\n", "```", "`", "[", "](", ")", "![", "<", ">", "|", "-", "http://a/"]


def shown(screen_class, text, footer=""):
    with redirect_stdout(io.StringIO()) as out:
        screen_class().show(text, footer)
    return out.getvalue()


@pytest.fixture(autouse=True, scope="module")
def _no_colour():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTY_COMPATIBLE", "0")
        yield


@pytest.mark.parametrize("screen_class", [PlainScreen, LiveScreen])
@given(text=st.lists(st.sampled_from(_HOSTILE + _MARKDOWN)).map("".join))
def test_no_control_character_is_ever_printed(screen_class, text):
    assert not re.search("[\x1b\x07\x9b\r\u202e]", shown(screen_class, text, text))


def test_markdown_keeps_line_breaks_angle_brackets_and_addresses():
    text = "Use **List<int>**\nor [this](https://example.org/a).\n\n<div>kept</div>"
    lines = [line.strip() for line in shown(LiveScreen, text).splitlines()]
    assert lines == ["Use List<int>", "or this (https://example.org/a).", "", "<div>kept</div>"]


def test_a_pipe_gets_text_without_markdowns_escapes_and_code_as_it_is():
    assert shown(PlainScreen, r"a\_b `c\_d`", "· note") == "a_b `c\\_d`\n\n· note\n"


async def test_a_file_from_the_bot_is_saved_and_named(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    await TerminalSurface(PlainScreen()).upload(None, File("../rows.csv", b"a\r\n"), "", None)
    path = Path(capsys.readouterr().out.removeprefix("· Saved as ").strip())
    assert (path.parent.parent, path.read_bytes()) == (tmp_path, b"a\r\n")


HERE = Conversation(platform="terminal", workspace="local", channel="default")
FILES = (File("a.json", b"[1]", "application/json"), File("a.json", b"[2]"), File("b.png", b"\x89\xff"))


async def test_a_page_that_answers_nothing_is_printed_once(capsys):
    surface, to = TerminalSurface(PlainScreen()), Address(conversation=HERE)
    assert await surface.find(to, "key", 0, ()) is None
    await surface.edit(to, await surface.post(to, Page("draft"), "key"), Page("Done.", final=True), "key")
    assert capsys.readouterr().out == "Done.\n"


async def test_each_of_a_replys_files_is_saved_also_under_one_name(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    asked = Incoming(id="1", conversation=HERE, author=Person(id="ada"), text="/run")
    await TerminalSurface(PlainScreen()).tell(asked, CommandReply("Here.", files=FILES))
    paths = [Path(path) for path in re.findall("Saved as (.*)", capsys.readouterr().out)]
    assert [(path.name, path.read_bytes()) for path in paths] == [(file.name, file.content) for file in FILES]


def test_json_names_where_each_file_is_saved(tmp_path):
    outcome = Outcome(status="answered", answer="Here.", files=FILES)
    printed = json.loads(as_json(outcome, tmp_path / "files"))
    saved = [(file["name"], Path(file["path"]).read_bytes()) for file in printed["files"]]
    assert saved == [(file.name, file.content) for file in FILES]
    assert all(Path(file["path"]).is_relative_to(tmp_path / "files") for file in printed["files"])
    assert printed["file"] == {"name": "a.json", "content": "[1]"}
    unsaved = json.loads(as_json(outcome, Path(printed["files"][0]["path"]) / "below"))["files"][0]
    assert (unsaved["path"], "Not a directory" in unsaved["error"]) == (None, True)


async def test_a_local_file_is_read_whatever_its_name_and_only_up_to_the_limit(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9 100%25.txt")
    try:
        path.write_bytes(b"12345")
    except OSError:
        pytest.skip("this file system takes only Unicode names")
    surface, file = TerminalSurface(PlainScreen()), local_file(str(path))
    assert await surface.download(None, file, 5) == b"12345"
    with pytest.raises(Refused, match="larger"):
        await surface.download(None, file, 4)
