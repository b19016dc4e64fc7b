"""What keeping every evaluation adds to a whole call, on objectives that cost almost nothing."""

from statistics import median

import islands
from experiments.benchmarks.common import header, row, timed

EVALUATIONS, REPEATS, SPACE = 100_000, 9, [(-5, 5)] * 10
CASES = [  # name, objective, keywords
    ("scalar, `auto`", lambda x: x @ x, {}),
    ("scalar, DE", lambda x: x @ x, {"algorithm": "de"}),
    ("vectorised, DE", lambda x: (x * x).sum(axis=1), {"algorithm": "de", "vectorized": True}),
]


def microseconds(objective, keywords, config):
    """For an evaluation: of evolving, and of the whole call."""
    result, seconds = timed(
        lambda: islands.minimize(
            objective, SPACE, evaluations=EVALUATIONS, config=config, **keywords
        )
    )
    return result.seconds_evolving * 1e6 / EVALUATIONS, seconds * 1e6 / EVALUATIONS


def main():
    header("objective", "runtime", "evolving, µs", "points add", "whole call, µs", "points add")
    for name, objective, keywords in CASES:
        for runtime in ("ray", "local"):
            configs = [{"runtime": runtime, "evaluation.points": own} for own in (0, "all")]
            microseconds(objective, keywords, configs[1])
            pairs = [
                [microseconds(objective, keywords, c) for c in configs] for _ in range(REPEATS)
            ]
            figures = []
            for part in (0, 1):
                figures.append(median(without[part] for without, _ in pairs))
                figures.append(median(kept[part] - without[part] for without, kept in pairs))
            row(name, runtime, *(f"{figure:.2f}" for figure in figures))
