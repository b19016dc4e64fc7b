"""The time that is not evolving: starting, refusing, compiling, and finishing a long run."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from experiments.benchmarks.common import command, header, row, timed

PYTHON, ISLANDS = [sys.executable], [sys.executable, "-m", "islands"]
LARGE = ["problem=rosenbrock", "problem.dimension=30", "islands=8", "population=100"]


def seconds_of(line, status=0, **options):
    done, seconds = timed(subprocess.run, line, capture_output=True, **options)
    assert done.returncode == status, done.stderr.decode()
    return seconds


def typical(line, status=0):
    """From the second time on."""
    return median([seconds_of(line, status) for _ in range(6)][1:])


def main():
    header("", "seconds")
    row("`import islands`", f"{typical([*PYTHON, '-c', 'import islands']):.2f}")
    row("`islands --help`", f"{typical([*ISLANDS, '--help']):.2f}")
    row("a config error", f"{typical([*ISLANDS, 'run', 'mutation.rat=1'], 2):.2f}")
    bare = typical([*PYTHON, Path(__file__).parent / "handmade" / "bare.py"])
    row("a script that starts Ray, calls one actor and logs one MLflow run", f"{bare:.1f}")
    default = typical([*ISLANDS, "run"])
    row("`islands run`", f"{default:.1f} ({default / bare:.2f} times the script)")
    quick = [*ISLANDS, "run", "runtime=local", "tracking=none"]
    row("`islands run runtime=local tracking=none`", f"{typical(quick):.1f}")
    for name, config in (
        ("the default run", []),
        ("`algorithm=auto`", ["problem=sphere", "algorithm=auto", "stop.generations=10"]),
    ):
        no_cache = os.environ | {"NUMBA_CACHE_DIR": str(Path(f"cache{len(config)}").absolute())}
        first, second = (seconds_of([*quick, *config], env=no_cache) for _ in range(2))
        row(f"compiling for {name}, once", f"{first - second:.1f}")

    header(
        "30 s of DE, migrating every", "evaluations", "command, s", "beyond evolving and start-up"
    )
    start_up = typical([*ISLANDS, "run", *LARGE, "stop.generations=1"])
    for every in (50, 10):
        result, total = timed(command, "run", *LARGE, f"migration.every={every}", "stop.seconds=30")
        beyond = total / (result["seconds_evolving"] + start_up) - 1
        row(every, f"{result['evaluations'] / 1e6:.0f} M", f"{total:.1f}", f"{beyond:.1%}")
