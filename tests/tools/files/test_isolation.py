import asyncio
import sys

import pytest

from bot.common.fair_queue import QUERIES
from bot.tool import ToolError
from tests.fakes.platform import eventually
from tools.data import limits
from tools.data.query import run_query
from tools.data.reach import Joined
from tools.files.isolation import run_isolated
from tools.files.reading import read_dataset

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
async def query(monkeypatch):
    blob = (await read_dataset("a.csv", b"n\n1\n")).blob

    def query(sql, seconds):
        monkeypatch.setattr(limits, "SQL_SECONDS", seconds)
        return run_query(Joined(sql), most_rows=1, own=blob)

    return query


@pytest.fixture
def children(query, monkeypatch):
    started, start = [], asyncio.create_subprocess_exec

    async def record(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", record)
    return started


async def test_a_child_is_killed_at_its_time_limit(query, children):
    with pytest.raises(ToolError, match="longer than the limit"):
        await query(ENDLESS, 1)
    assert children[0].returncode


async def test_only_a_few_children_run_and_cancelling_kills_them(query, children):
    tasks = [asyncio.create_task(query(ENDLESS, 30)) for _ in range(5)]
    await eventually(lambda: len(children) >= QUERIES.each)
    await read_dataset("b.csv", b"n\n2\n")  # another kind of job, begun later, has started and ended
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    *queries, _reader = children
    assert len(queries) == QUERIES.each
    assert all(child.returncode for child in queries)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
async def test_a_child_cannot_take_more_memory_than_its_limit():
    with pytest.raises(ToolError, match="more memory"):  # asks for a 2 GB buffer, and touches none of it
        await run_isolated("zlib:decompress", b"x", seconds=5, bufsize=2**31 - 1)


async def test_nothing_is_imported_from_the_working_folder(tmp_path, monkeypatch):
    for name in ("csv.py", "tools.py"):
        (tmp_path / name).write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    assert (await read_dataset("a.csv", b"n\n1\n")).shape == "a(n number)"
