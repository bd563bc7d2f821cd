import subprocess
import sys

import pytest

from tests.harness import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


def test_every_small_flood_lets_the_other_person_through():
    command = [sys.executable, "-m", "benchmarks.flood", "--size", "0.01"]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=110)
    assert finished.returncode == 0, finished.stderr  # it raises unless the small job gets its answer
    rows = [row.strip("| ").split(" | ") for row in finished.stdout.splitlines() if row.startswith("| ")]
    memory = {row[0]: row[-1] for row in rows if row[1] == "peak resident memory"}
    assert memory == dict.fromkeys(["files", "photos", "programs", "messages"], "met")
    [programs] = [row[2] for row in rows if row[:2] == ["programs", "the flood, answered"]]
    assert programs.startswith("0 of 4"), "the endless programs were still running"
