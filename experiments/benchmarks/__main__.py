"""Usage: python -m experiments.benchmarks [NAME ...]

Times islands beside its peers, and prints the tables of docs/performance.md.
"""

import contextlib
import importlib
import sys
import tempfile

import islands

NAMES = ["de", "cmaes", "bbob", "mixed", "sweep", "objectives", "recovery", "coordination"]

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        benchmark = importlib.import_module(f"experiments.benchmarks.{name}")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print(f"\n## {name}\n", flush=True)
            benchmark.main()
            islands.shutdown()
