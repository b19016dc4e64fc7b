"""Ten times the job, and twice the actors."""

import json
import subprocess
import sys
from statistics import median

import islands
from experiments.benchmarks.common import QUICK, header, row

BASE = {"problem": "rastrigin", "problem.dimension": 100, "population": 100, "islands": 4}
GENERATIONS = {"de": 2000, "generational": 2000, "pso": 2000, "lshade": 500, "es": 200, "auto": 200}
GROWN = ["population", "problem.dimension", "islands", "stop.generations"]
# Not ru_maxrss, which starts from the parent's.
RUN_AND_MEASURE = """
import json, sys, islands
print(islands.run(json.loads(sys.argv[1])).seconds_evolving)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def cost(config):
    """The seconds of evolving, and the peak megabytes of a process that does it all."""
    line = [sys.executable, "-c", RUN_AND_MEASURE, json.dumps(config | QUICK)]
    seconds, kilobytes = subprocess.run(line, check=True, capture_output=True).stdout.split()
    return float(seconds), int(kilobytes) / 1e3


def main():
    header("algorithm", "4 x 100 genomes of 100", *(f"10 x `{key}`" for key in GROWN))
    for algorithm, generations in GENERATIONS.items():
        base = BASE | {"algorithm": algorithm, "stop.generations": generations}
        cost(base)  # compiling takes memory too
        seconds, megabytes = cost(base)
        grown = [cost(base | {key: 10 * base[key]}) for key in GROWN]
        cells = [f"{s / seconds:.1f} x, {m - megabytes:+.0f} MB" for s, m in grown]
        row(algorithm, f"{seconds:.2f} s, {megabytes:.0f} MB", *cells)

    header("an epoch on one actor, ms", "two actors are faster by")
    for population, every in ((100, 400), (1000, 50)):
        config = BASE | {"problem.dimension": 200, "islands": 8, "population": population}
        config |= {"migration.every": every, "stop.generations": 40 * every}
        # In turns, since a shared machine changes its pace.
        seconds = [islands.run(config | {"runtime.actors": n}).seconds_evolving for n in (1, 2) * 7]
        one, two = median(seconds[::2]), median(seconds[1::2])
        row(f"{1000 * one * every / config['stop.generations']:.0f}", f"{one / two:.2f}")
