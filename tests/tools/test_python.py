import asyncio
import itertools
import random
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import date, timedelta

import pytest
from dateutil.relativedelta import relativedelta

from bot.agent.context import Grant, LoopContext, Policy
from bot.agent.scope import Scope
from bot.agent.state import TurnState
from bot.common.fair_queue import work_for
from bot.messages import Conversation, Incoming, Person
from bot.tool import ToolError, tool
from tools.calculator import calculator
from tools.python import functions, python_tool, reports, sandbox


@tool(name="unit-price")
async def unit_price(item: str, count: int = 1) -> str:
    """What an item costs."""
    return f"{count} {item}"


@tool(side_effects=True)
async def book(day: str) -> str:
    """Books an appointment."""
    return day


class Channel:
    """Runs each program as a step of a real turn."""

    def __init__(self, python):
        self.grants = {each.name: Grant(each) for each in (python, calculator, unit_price, book)}
        self.grants["guarded"] = Grant(replace(calculator, name="guarded"), ask=True)
        self.state = TurnState()
        self._keys = itertools.count()

    @property
    def calls(self):
        return [(step.tool, step.input) for step in self.state.steps.values() if step.tool != "python"]

    async def run(self, code, timezone="UTC"):
        async def policy():
            return Policy(self.grants, max_rounds=1, timezone=timezone)

        conversation = Conversation(platform="terminal", workspace="w", channel="c")
        turn = LoopContext(
            Incoming(id="1", conversation=conversation, author=Person(id="u"), text=""),
            self.state,
            policy,
            model=None,
            max_output_tokens=0,
            save=None,
            show_progress=lambda: None,
            load_attachment=None,
        )
        step = await Scope(turn).call("python", {"code": code}, str(next(self._keys)))
        if not step.ok:
            raise ToolError(step.output)
        return step.output


@pytest.fixture
async def channel():
    async with AsyncExitStack() as stack:
        yield Channel(python_tool(stack))


@pytest.fixture
def run(channel):
    return channel.run


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("print('a')\n(60 - 1) / 2", "a\n29.5"),
        ("sorted([('Too', 'Dolly'), ('Ayai', 'Jen')])", "[('Ayai', 'Jen'), ('Too', 'Dolly')]"),
        ("x = 'é'; (x +\n  '!')  # comment", "é!"),
        ("0", "0"),
        ("''", "''"),
        ("def solution():\n    return 6 * 7", "42"),
        ("def solution():\n    print('once')\nsolution()", "once"),
        ("a = 2\nreturn a + 1", "3"),
        ("```python\nprint(1)\n```\nThis prints one.", "1"),
        ("```print(1)```", "1"),
        ("    a = 1\r\n    print(a)", "1"),
        ("a = 1\\nprint(a)", "1"),
        ("print({1: 2})}", "{1: 2}"),
        ("{1: 2}", "{1: 2}"),
        ("print('a\\nb')", "a\nb"),
        ("price = 4\ntotal = price * 3", "total = 12"),
        ("names = ['b', 'a']\nnames.sort()", "names = ['a', 'b']"),
        ("print(math.sqrt(16))", "4.0"),
        ("str = 5\nstr", "5"),
        ("if __name__ == '__main__':\n    print('main')", "main"),
        ("import time\ntime.sleep(9999)\n1", "1"),
    ],
)
async def test_output(run, code, output):
    assert await run(code) == output


async def test_no_result_is_said_plainly(run):
    assert "printed nothing" in await run("def f():\n    return 1")


async def test_the_clock_is_the_channels(run):
    assert (
        await run("import datetime\ndatetime.datetime.now().astimezone().utcoffset()", "Asia/Tokyo")
        == "9:00:00"
    )


async def test_relativedelta_agrees_with_dateutil(run):
    draw, sums = random.Random(0), {}
    for _ in range(200):
        start = date(draw.randint(1999, 2004), draw.randint(1, 12), 1) - timedelta(days=draw.randrange(4))
        units = draw.sample(["years", "months", "weeks", "days", "hours"], draw.randint(1, 3))
        amounts = {unit: draw.randint(-30, 30) for unit in units}
        sums[f"{start!r} + relativedelta(**{amounts})"] = start + relativedelta(**amounts)
        sums[f"{start!r} - relativedelta(**{amounts})"] = start - relativedelta(**amounts)
    lines = ["import datetime", "from dateutil.relativedelta import relativedelta"]
    printed = await run("\n".join(lines + [f"print({written})" for written in sums]))
    assert printed.splitlines() == [str(day) for day in sums.values()]


async def test_nothing_carries_over_between_programs(run):
    await run("secret = 1")
    with pytest.raises(ToolError, match="NameError"):
        await run("secret")


@pytest.mark.parametrize(
    ("code", "report"),
    [
        (
            "print('so far')\ndef f():\n    return 1 / 0\nf()",
            r"ZeroDivision.*\nLine 3: return 1 / 0\n.*\nso far",
        ),
        ("a = 1\na + b", r"'b' is not defined\nLine 2: a \+ b"),
        ("a = 1\nif a\n    pass", r"SyntaxError.*\nLine 2"),
        ("import numpy", r"numpy.*\nLine 1.*\n.*statistics"),
        ("def f():\n    yield 1", r"yield.*\nLine 2.*\n.*subset"),
        ("timedelta(months=1)", r"months.*\nLine 1.*\n.*relativedelta"),
        ("from dateutil.relativedelta import relativedelta\nrelativedelta(day=31)", r"'day'.*\nLine 2"),
        ("relativedelta(1, 2)", "only amounts"),
        ("import socket", "No module"),
        ("import os\nos.environ['HOME']", "no files, network or environment"),
        ("input()", "There is no input"),
        ("'x' * 10**9", "MemoryError"),
        ("def f():\n    f()\nf()", "RecursionError"),
        ("while True:\n    print('x' * 1000)", "printed over"),
        ("(" * 5000, "SyntaxError"),
        ("#" * 50_001, "over 50,000 characters"),
        ("```\n```", "empty"),
    ],
    ids=lambda value: value[:20],
)
async def test_errors_say_where_and_what_to_do(run, code, report):
    with pytest.raises(ToolError, match=report):
        await run(code)
    assert await run("1 + 1") == "2"


async def test_files_are_out_of_reach(run, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("private")
    for code in (f"open({str(path)!r}).read()", f"open({str(path)!r}, 'w').write('x')"):
        with pytest.raises(ToolError, match="no files"):
            await run(code)
    assert path.read_text() == "private"


async def test_the_time_limit_cannot_be_caught(run, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.1)
    with pytest.raises(ToolError, match="endless loop"):
        await run("while True:\n    try:\n        while True: pass\n    except BaseException: pass")


@pytest.mark.parametrize("code", ["print('x' * 100_000)", "list(range(100_000))"])
async def test_long_output_is_cut_and_marked(run, code):
    output = await run(code)
    assert "[cut:" in output
    assert len(output) < reports.MAX_OUTPUT_CHARACTERS + 100


async def test_tools_are_plain_functions(run, channel):
    assert await run("[float(calculator(f'{n}% of 300')) for n in (10, 25)]") == "[30.0, 75.0]"
    assert await run("price = unit_price\nprint(price('rug', 2), unit_price(item='lamp'))") == "2 rug 1 lamp"
    assert channel.calls[2] == ("unit-price", {"item": "rug", "count": 2})


async def test_a_failed_tool_can_be_caught(run):
    code = "try:\n    calculator('1/0')\nexcept Exception as error:\n    print(error)"
    assert await run(code) == "calculator failed: Division by zero is undefined."


@pytest.mark.parametrize(
    ("code", "report"),
    [
        ("book('Tuesday')", "not defined. Tools that can be called here: calculator, unit_price"),
        ("guarded('1')", "not defined"),
        ("python('1')", "not defined"),
        ("calculator('1', '2')", r"called as calculator\(expression\)"),
        ("calculator('1', expression='2')", "called as"),
        ("a = [1]\nfor _ in range(60):\n    a = [a, a]\ncalculator(a)", "cannot take these arguments"),
    ],
)
async def test_a_wrong_call_reaches_no_tool(run, channel, code, report):
    with pytest.raises(ToolError, match=report):
        await run(code)
    assert not channel.calls


async def test_tool_calls_are_limited(run, channel):
    with pytest.raises(ToolError, match="at most"):
        await run("while True:\n    try:\n        calculator('1')\n    except Exception: pass")
    assert len(channel.calls) == functions.MAX_CALLS


async def test_more_programs_than_workers_take_turns(run):
    count = sandbox.WORKERS * 3
    assert await asyncio.gather(*(run(f"{n} * 2") for n in range(count))) == [
        str(n * 2) for n in range(count)
    ]


async def test_endless_programs_delay_only_their_author_and_cancelling_frees_them(run, channel, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 600)
    work_for("slack", "general", "alice")
    endless = [asyncio.create_task(run("calculator('1')\nwhile True: pass")) for _ in range(sandbox.WORKERS)]
    while len(channel.calls) < sandbox.WORKERS // 2:
        await asyncio.sleep(0.01)
    monkeypatch.setattr(sandbox, "WAIT_SECONDS", 0)
    with pytest.raises(ToolError, match="busy"):
        await run("1")
    work_for("slack", "general", "bob")
    assert await run("1") == "1"

    for task in endless:
        task.cancel()
    await asyncio.wait(endless)
    assert all(task.cancelled() for task in endless)
    work_for("slack", "general", "alice")
    assert await run("1") == "1"
