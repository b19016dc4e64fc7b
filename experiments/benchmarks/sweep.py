"""A sweep with every island tracked, beside the script that people write by hand."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

from experiments.benchmarks.common import header, row

GRID = ["rate=0.01,0.02,0.05,0.1", "radius=1,2,3,5,14"]
SETTINGS = 20


def watched(line):
    """The seconds that a command takes, and the peak memory of its own process."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, peak


def main():
    header("", "runs", "seconds", "per run, ms", "times faster", "driver's peak, MB")
    # Its cost per run is flat, so one seed will do. Its start-up is left out, and ours is not.
    script = Path(__file__).parent / "handmade" / "sweep.py"
    printed = subprocess.run([sys.executable, script, "-m", *GRID], capture_output=True, check=True)
    seconds = float(printed.stdout.split()[-1])
    theirs = seconds / SETTINGS
    row("by hand", SETTINGS, f"{seconds:.0f}", f"{theirs * 1000:.0f}", "", "")
    for runs in (200, 2000):
        arguments = [f"mutation.{axis}" for axis in GRID]
        arguments += [f"seeds={runs // SETTINGS}", f"tracking.uri=sqlite:///{runs}.db"]
        seconds, peak = watched([sys.executable, "-m", "islands", "sweep", *arguments])
        ours = seconds / runs
        figures = (seconds, ours * 1000, theirs / ours, peak / 1e6)
        row("`islands sweep`", runs, *(f"{figure:.0f}" for figure in figures))
    header("on the store of 2,000 runs", "seconds")
    for command in ("list", "show", "compare"):
        line = [sys.executable, "-m", "islands", command, "--uri=sqlite:///2000.db"]
        row(f"`islands {command}`", f"{watched(line)[0]:.1f}")
