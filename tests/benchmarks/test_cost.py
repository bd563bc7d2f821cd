import subprocess
import sys

import pytest

from benchmarks.cost import cpu, peers
from benchmarks.cost.command import main
from benchmarks.cost.figures import at_most, percentile
from tests.harness import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks.cost", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=100)


async def test_the_standard_turn_runs_with_its_history(monkeypatch):
    monkeypatch.setattr(peers, "installed", list)
    figures = [figure async for figure in cpu.measure(0.01)]  # raises on any other turn or answer
    assert figures[0].name == "Threadhand, unpaced, 2 turns"
    assert all(figure.met is None for figure in figures), "no verdict without the peers"


def test_a_small_crowd_is_answered():
    finished = benchmark("crowd", "--size", "0.005")
    assert finished.returncode == 0, finished.stderr
    [answered] = [row for row in finished.stdout.splitlines() if "answered" in row]
    assert "| 5 of 5 in " in answered
    assert answered.endswith("| all | met |")


def test_an_unknown_part_is_named(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["cost", "speed"])
    with pytest.raises(SystemExit) as ended:
        main("cost", "", [cpu])
    assert ended.value.code == 2
    assert "there is no part speed" in capsys.readouterr().err


def test_a_figure_past_its_target_is_missed():
    slowest = percentile([*range(98), 400, 300], 99)
    assert at_most("wait", slowest, 250, "ms").row("crowd") == "| crowd | wait | 300 ms | ≤ 250 ms | missed |"
