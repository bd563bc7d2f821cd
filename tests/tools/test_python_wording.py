"""Programs as people and models write them, which the sandbox alone would get wrong."""

from contextlib import AsyncExitStack, suppress

import pytest

from bot.tool import ToolError
from tests.tools.test_python import Channel
from tools.python import python_tool


@pytest.fixture
async def run():
    async with AsyncExitStack() as stack:
        channel = Channel(python_tool(stack))

        async def run(code):
            with suppress(ToolError):
                await channel.run(code)
            return [step for step in channel.state.steps.values() if step.tool == "python"][-1].output

        yield run


GENERATORS = [
    "result = next(w for w in ['ox', 'horse'] if len(w) > 2)",
    "result = next((n for n in [1] if n > 3), 'none')",
    "result = all(10 % n == 0 for n in [3, 0]), any(w[0] == 'a' for w in ['ab', ''])",
    "import itertools\nresult = next(n for n in itertools.count(1) if n * n > 200)",
    "result = next(n for n in range(10**12) if n > 5)",
    "g = (n * 2 for n in range(4))\nresult = next(g), next(g), list(g), list(g)",
    "result = next((a, b) for a in range(1, 10**9) if a > 2 for b in range(a) if a * b == 12)",
    "result = list(zip((i + j for i, (j, _) in enumerate([(1, 0), (2, 0)])), 'ab'))",
    "result = next(n for n in range(90, 200) if all(n % d for d in range(2, n)))",
    "def f(k):\n    return any(n == k for n in [1, 2])\nresult = f(2), f(3)",
    "def f(n):\n    return n == 0 or any(f(n - s) for s in (1,))\nresult = f(60)",
    "result = [test(a < b for a in [1, 4] for b in [2, 3] if b) for test in (any, all)]",
    "result = all(6 / b > a for a in [1, 4] for b in [2, 3]), any(1 / b for a in [[], [1, 0]] for b in a)",
    "result = f\"{next(c for c in 'abc' if c > 'a')}!\"",
    "result = next(y for n in [1, 5] if (y := n * 2) > 4)",
    "result = next(zip('ab', 'cd')), next(reversed([1, 2])), next(enumerate('x'))",
    "map = {1: 2}\nresult = 2 in (map[k] for k in [1, 9])",
    "a, b = (int(s) for s in '1 2'.split())\nresult = [a, b, *(n for n in [3])]",
    "import math, statistics\nresult = math.prod(n for n in [2, 3]), statistics.mean(n for n in [1, 2])",
    "result = [0]\nresult.extend(n for n in [1])\nresult += (n for n in [2])",
    "result = [any(x > k for x in [1, 2]) for k in [1, 2]]",
    "seen = []\ng = (seen.append(n) for n in [1, 2])\nresult = len(seen)",
]


async def test_generator_expressions_give_what_python_gives(run):
    for code in GENERATORS:
        names = {}
        exec(code, names)
        assert await run(f"{code}\nprint(result)") == str(names["result"]), code


async def test_an_error_quotes_the_line_as_it_was_written(run):
    output = await run("# Note\n\nok = any(\n  n for n in [1])\n\nprint(next(1 / n for n in [0]))")
    assert output.endswith("\nLine 6: print(next(1 / n for n in [0]))")


async def test_a_name_that_would_not_leave_its_generator_is_refused(run):
    assert "Write a for loop" in await run("any((hit := n) > 1 for n in [1, 2, 3])\nprint(hit)")


async def test_what_is_missing_comes_with_what_to_write(run):
    day = "from datetime import date, datetime, timezone\nday = date(2027, 1, 1)\n"
    for code, advice, mended, result in [
        (
            "day.isocalendar()",
            "%G %V %u",
            "list(map(int, day.strftime('%G %V %u').split()))",
            "[2026, 53, 5]",
        ),
        ("day.timetuple()", "%j", "int(day.strftime('%j'))", "1"),
        ("datetime.utcnow()", "now(timezone.utc)", "datetime.now(timezone.utc).tzinfo", "UTC"),
        ("import calendar", "days=-1", "(date(2028, 2, 1) + relativedelta(months=1, days=-1)).day", "29"),
        ("from fractions import Fraction", "as a fraction", "calculator('1/3 + 1/6 as a fraction')", "1/2"),
        ("from collections import OrderedDict", "Use dict", "list(dict(b=1, a=2))", "['b', 'a']"),
        ("import io", "splitlines", "import csv\nlist(csv.reader('a,b'.splitlines()))", "[['a', 'b']]"),
        ("def f():\n    yield 1", "Append to a list", "datetime.today().date() == date.today()", "True"),
    ]:
        assert advice in await run(day + code)
        assert await run(day + mended) == result


async def test_a_method_can_be_passed_as_a_function(run):
    for code, result in [
        ("votes = {'tea': 1, 'milk': 3}\nmax(votes, key=votes.get)", "milk"),
        ("words = ['b', 'a', 'C', 'a']\nwords.sort(key=str.lower)\nmax(words, key=words.count)", "a"),
        ("list(map('-'.join, ['ab'])), list(filter(str.isdigit, 'a1'))", "(['a-b'], ['1'])"),
        ("list(map(math.sqrt, [4])), list(map(dict.fromkeys, ['a']))", "([2.0], [{'a': None}])"),
        ("from datetime import date\nmax(map(date.fromisoformat, ['2027-01-02'])).day", "2"),
        ("from datetime import date\nmax([date(2027, 1, 2)], key=date.weekday).day", "2"),
    ]:
        assert await run(code) == result


async def test_code_from_a_phone_or_in_quotes(run):
    for code, result in [
        ("print(“tea”)", "tea"),
        ("print(‘it’s’, “it’s”)", "it’s it’s"),
        ("print(„Tee“)", "Tee"),
        ("n = 2\nprint(f”{n} × 3”, n × 3)", "2 × 3 6"),
        ('print("say “hi”", “b”)', "say “hi” b"),
        ("if 1:\n\u00a0\u00a0print(5\u00a0−\u00a02)", "3"),
        ("print(“““a\nb”””)", "a\nb"),
        ("{“k”: 1}[‘k’]", "1"),
        ("'tea'", "tea"),
        ("‘green tea’", "green tea"),
        ('"well-known"', "well-known"),
        ("\"print('tea')\"", "tea"),
        ("“2 + 2”", "4"),
    ]:
        assert await run(code) == result, code
