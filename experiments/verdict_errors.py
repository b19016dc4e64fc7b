"""Usage: python -m experiments.verdict_errors [SWEEPS]

How often a verdict calls an equal setting worse, and how often it finds one that is worse.
"""

import sys

import numpy as np

from islands.analysis.trial import Trial
from islands.analysis.verdict import judge

SETTINGS, SEEDS, BUDGET = 25, 30, 2400


def simulated_trial(setting, cost, rng):
    """Costs are rounded, so there are ties. About a sixth of the runs miss the target."""
    evaluations = 2000 + 100 * round(4 * cost)
    value = 0 if evaluations <= BUDGET else rng.integers(1, 4)
    point = (min(evaluations, BUDGET), 0, value, 0)
    names = ("evaluations", "generation", "value", "violation")
    curve = {name: np.array([x], float) for name, x in zip(names, point, strict=True)}
    settings = {"problem": "simulated", "stop.target": 0}
    return Trial({"setting": setting}, settings, False, {"budget": BUDGET, "status": ""}, curve)


def called_worse(shift, rng):
    """The settings called worse in a sweep whose setting 0 costs `shift` deviations more."""
    costs = rng.normal(size=(SETTINGS, SEEDS))
    costs[0] += shift
    trials = [simulated_trial(s, cost, rng) for s, own in enumerate(costs) for cost in own]
    return {s.point["setting"] for s in judge(trials)[0].settings if s.against.is_worse}


def error_rates(sweeps):
    rng = np.random.default_rng(0)
    false_alarms = np.mean([bool(called_worse(0, rng)) for _ in range(sweeps)])
    return false_alarms, np.mean([0 in called_worse(1.5, rng) for _ in range(sweeps // 4)])


if __name__ == "__main__":
    rates = error_rates(int(sys.argv[1]) if sys.argv[1:] else 2000)
    print("false alarms {:.1%}, found {:.1%}".format(*rates))
