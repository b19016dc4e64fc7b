"""Ten seeds each of the automaton, the mobile and the ant. $TRAIL is the Santa Fe trail's map."""

import os
from statistics import median

import islands
from experiments.benchmarks.common import header, row

DATA = "TRAIL"


def main():
    header("goal", "reached, of 10", "median evaluations", "longest, s")
    for goal, config in {
        "an automaton that predicts 101110011101": {"problem": "automaton"},
        "a balanced mobile of the weights 1 to 7": {"problem": "mobile"},
        "all 89 pellets of the Santa Fe trail": {
            "problem": "ant",
            "problem.data": os.environ[DATA],
        },
    }.items():
        runs = [islands.run(config | {"seed": seed, "stop.seconds": 30}) for seed in range(10)]
        costs = [run.evaluations_to_target for run in runs if run.stop_reason == "target"]
        longest = max(run.seconds_evolving for run in runs)
        row(goal, len(costs), f"{median(costs or [0]):,.0f}", f"{longest:.1f}")
