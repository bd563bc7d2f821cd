"""`chat` as a real process: through pipes, and on a pseudo-terminal as a person meets it."""

import asyncio
import os
import pty
import signal
import termios
from contextlib import asynccontextmanager, suppress

import pytest

from tests.fakes.model import Call, Say, Stall, prompt_text, tool_results
from tests.fakes.platform import eventually
from tests.harness import ROOT, environment, spawn, threadhand

BOOK = Call("book_appointment", day="Tuesday", time="10:00")
ENTER, UP, CTRL_C, CTRL_D = "\r", "\x1b[A", "\x03", "\x04"


@pytest.fixture
def variables(backends):
    return environment(
        backends, {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}, tools_dir=ROOT / "examples/tools"
    )


def bookings(folder):
    path = folder / "bookings.jsonl"
    return len(path.read_text().splitlines()) if path.exists() else 0


class Terminal:
    def __init__(self, process, master):
        self.process = process
        self.master = master
        self.unseen = b""

    def read(self):
        with suppress(OSError):
            self.unseen += os.read(self.master, 65_536)

    def type(self, keys):
        os.write(self.master, keys.encode())

    async def shows(self, text):
        """Waits for the text, and returns all that came between the last wait and it."""
        try:
            await eventually(lambda: text.encode() in self.unseen)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in {self.unseen!r}") from None
        before, _, self.unseen = self.unseen.partition(text.encode())
        return before.decode(errors="replace")

    async def prompts(self):
        await self.shows("\x1b[?2004h")  # a prompt switches bracketed paste on as it starts to read


@asynccontextmanager
async def on_terminal(arguments, variables, folder):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (30, 100))
    process = await spawn(arguments, variables, folder, stdin=slave, stdout=slave, stderr=slave)
    terminal, loop = Terminal(process, master), asyncio.get_running_loop()
    loop.add_reader(master, terminal.read)
    try:
        yield terminal
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        loop.remove_reader(master)
        os.close(master)
        os.close(slave)


async def test_with_no_token_it_chats_and_takes_commands_and_files(variables, model, tmp_path):
    (tmp_path / "my prices.csv").write_text("item,price\ndesk,340\n")
    model.script("It is 340.")
    lines = [
        "/attach absent",
        "",
        r"/attach my\ prices.csv",
        "How much?",
        "/run calculator 6*7",
        "/quit",
        "no",
    ]
    finished = await threadhand(variables=variables, folder=tmp_path, typed="\r\n".join(lines))
    assert (finished.status, finished.out) == (0, "It is 340.\n42\n")
    assert "There is no file at 'absent'" in finished.err
    assert "desk,340" in prompt_text(model.requests[0])


async def test_only_a_yes_approves_and_the_prompt_shows_the_arguments(variables, model, tmp_path):
    model.script(BOOK, "Not booked.", BOOK, "Booked.", BOOK, "Nobody there.")
    direct = '/run book_appointment {"day": "Friday", "time": "9"}'
    lines = ["book", "maybe", "book", "Y", direct, "n", direct, "yes", "book"]
    finished = await threadhand("chat", variables=variables, folder=tmp_path, typed="\n".join(lines))
    assert finished.err.count('"day": "Tuesday"') == 3
    assert finished.err.count("Approve? [y/N]") == 5
    assert ["Booked for" in tool_results(request)[-1] for request in model.requests[1::2]] == [
        False,
        True,
        False,
    ]
    assert "Booked for Friday" in finished.out
    assert bookings(tmp_path) == 2


async def test_an_approval_that_nobody_answers_expires(variables, model, tmp_path):
    model.script(BOOK, "Nothing was booked.")
    variables["THREADHAND_APPROVAL_SECONDS"] = "0.2"
    async with on_terminal(["ask", "book"], variables, tmp_path) as terminal:
        await terminal.shows("No answer came in time.")
        await terminal.shows("Nothing was booked.")
        assert await terminal.process.wait() == 0
    assert bookings(tmp_path) == 0


async def test_a_person_sees_the_answer_grow_stops_it_and_finds_it_in_the_history(variables, model, tmp_path):
    go_on = asyncio.Event()
    model.script(
        Call("calculator", expression="6*7"), Say("Early late.", gate=go_on), Stall("Once"), "Again."
    )
    async with on_terminal(["chat"], variables, tmp_path) as terminal:
        await terminal.prompts()
        terminal.type(f"six sevens{ENTER}")
        await terminal.shows("Early")
        await terminal.shows("calculator: 6*7 ✓")
        go_on.set()
        await terminal.shows("late.")
        await terminal.prompts()
        terminal.type(f"a story{ENTER}")
        await terminal.shows("Once")
        terminal.process.send_signal(signal.SIGINT)
        await terminal.shows("Stopped before")
        await terminal.prompts()
        terminal.type(CTRL_D)
        assert await terminal.process.wait() == 0

    async with on_terminal(["chat"], variables, tmp_path) as terminal:
        await terminal.prompts()
        terminal.type(UP)
        await terminal.shows("story")
        terminal.type(ENTER)
        await terminal.shows("Again.")
    assert model.requests[-1]["messages"][-1]["content"].endswith("a story")


async def test_keys_typed_early_approve_nothing_and_ctrl_c_at_the_prompt_stops(variables, model, tmp_path):
    go_on = asyncio.Event()
    model.script(Say("Let me see", calls=(BOOK,), gate=go_on), BOOK, "Booked.")
    async with on_terminal(["chat"], variables, tmp_path) as terminal:
        await terminal.prompts()
        terminal.type(f"book{ENTER}y{ENTER}")
        await terminal.shows("Let")
        terminal.type(f"y{ENTER}")
        await terminal.shows("y\r\n")
        go_on.set()
        await terminal.shows("Approve?")
        terminal.type(CTRL_C)
        await terminal.shows("Stopped")
        await terminal.prompts()
        assert bookings(tmp_path) == 0
        terminal.type(f"book{ENTER}")
        await terminal.shows("Approve?")
        terminal.type(f"y{ENTER}")
        await terminal.shows("Booked.")
    assert bookings(tmp_path) == 1
