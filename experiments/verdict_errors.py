"""Usage: python -m experiments.verdict_errors [SWEEPS]

How often a verdict calls an equal setting worse, and how often it finds one that is worse.
"""

import itertools
import sys

import numpy as np

from islands.analysis.trial import Trial
from islands.analysis.verdict import judge

BUDGET = 2400
PROBLEMS, SEEDS = (1, 5, 24), (1, 2, 3, 10)


def simulated_trial(problem, setting, cost, rng, has_ties):
    """About a sixth of the runs miss the target. With ties, costs are rounded."""
    evaluations = 2000 + (100 * round(4 * cost) if has_ties else 400 * cost)
    value = 0 if evaluations <= BUDGET else rng.integers(1, 4) if has_ties else cost
    point = (min(evaluations, BUDGET), 0, value, 0)
    names = ("evaluations", "generation", "value", "violation")
    curve = {name: np.array([x], float) for name, x in zip(names, point, strict=True)}
    settings = {"problem": problem, "stop.target": 0}
    return Trial({"setting": setting}, settings, False, {"budget": BUDGET, "status": ""}, curve)


def called_worse(shift, rng, settings=25, problems=1, seeds=30, has_ties=True):
    """The settings called worse in a sweep whose setting 0 costs `shift` deviations more."""
    costs = rng.normal(size=(problems, settings, seeds))
    costs[:, 0] += shift
    trials = [
        simulated_trial(problem, setting, cost, rng, has_ties)
        for (problem, setting, _), cost in np.ndenumerate(costs)
    ]
    return {s.point["setting"] for s in judge(trials)[-1].settings if s.against.is_worse}


def false_alarms(sweeps, **design):
    rng = np.random.default_rng(0)
    return np.mean([bool(called_worse(0, rng, **design)) for _ in range(sweeps)])


def found(sweeps, **design):
    rng = np.random.default_rng(1)
    return np.mean([0 in called_worse(1.5, rng, **design) for _ in range(sweeps)])


def main(sweeps):
    print(f"25 settings, 30 seeds: false alarms {false_alarms(sweeps):.1%}", end=", ")
    print(f"found {found(sweeps // 4):.1%}")
    for problems, seeds in itertools.product(PROBLEMS, SEEDS):
        design = {"settings": 2, "problems": problems, "seeds": seeds}
        plain, tied = (false_alarms(sweeps, has_ties=own, **design) for own in (False, True))
        print(
            f"2 settings, {problems} problems, {seeds} seeds: false alarms {plain:.1%}, with ties "
            f"{tied:.1%}, found {found(sweeps // 4, **design):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
