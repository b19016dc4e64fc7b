"""Usage: python -m experiments.benchmarks [NAME ...]

Measures islands beside its peers, and writes each table into its place in docs/performance.md.
"""

import contextlib
import importlib
import os
import re
import sys
import tempfile
from pathlib import Path

import islands
from experiments.benchmarks import common

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"


def measure(name):
    benchmark = importlib.import_module(f"experiments.benchmarks.{name}")
    variable = getattr(benchmark, "DATA", None)
    if variable and variable not in os.environ:
        print(f"{name} is left as it is, since ${variable} does not name its data.")
        return
    common.lines.clear()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        benchmark.main()
        islands.shutdown()
    before, start, rest = PAGE.read_text().partition(f"<!-- {name} -->")
    tables = "\n".join(common.lines)
    PAGE.write_text(f"{before}{start}\n{tables}\n\n{rest[rest.index('<!-- end -->') :]}")


if __name__ == "__main__":
    names = [name for name in re.findall(r"<!-- (\w+) -->", PAGE.read_text()) if name != "end"]
    for unknown in set(sys.argv[1:]) - set(names):
        sys.exit(f"There is no benchmark {unknown}. They are: {' '.join(names)}")
    for name in sys.argv[1:] or names:
        measure(name)
