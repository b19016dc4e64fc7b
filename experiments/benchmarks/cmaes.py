"""One descent of CMA-ES beside pycma: evaluations to 1e-8, and evaluations per second."""

from statistics import median

import cma
import numpy as np

import islands
from experiments.benchmarks.common import QUICK, header, row, timed

TARGET, SIGMA, LIMIT = 1e-8, 0.5, 100.0
CASES = [("ellipsoid", 10, 21), ("rosenbrock", 10, 21), ("ellipsoid", 40, 5), ("rosenbrock", 40, 5)]


def objective_of(name, n):
    if name == "rosenbrock":
        return lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)
    turned = np.linalg.qr(np.random.default_rng(0).normal(size=(n, n)))[0] * np.logspace(0, 3, n)
    return lambda x: (((x - 1) @ turned) ** 2).sum(axis=1)


def pycma(objective, n, seed):
    search = cma.CMAEvolutionStrategy(np.zeros(n), SIGMA, {"seed": seed + 1, "verbose": -9})

    def descend():
        while search.best.f > TARGET and search.countevals < 3000 * n * (1 + n // 20):
            points = search.ask()
            search.tell(points, objective(np.array(points)).tolist())

    _, seconds = timed(descend)
    return search.countevals, search.countevals / seconds


def ours(objective, n, seed):
    config = QUICK | {"algorithm": "cmaes", "islands": 1, "population": 4 + int(3 * np.log(n))}
    config |= {"algorithm.sigma": SIGMA / (2 * LIMIT)}
    start = {"initial": [[0.0] * n], "seed": seed, "target": TARGET, "evaluations": 10**6}
    result = islands.minimize(
        objective, [(-LIMIT, LIMIT)] * n, vectorized=True, config=config, **start
    )
    return result.evaluations_to_target, result.evaluations / result.seconds_evolving


def main():
    header(
        "function",
        "pycma, evaluations",
        "islands",
        "ratio",
        "pycma, per second",
        "islands",
        "ratio",
    )
    for name, n, seeds in CASES:
        objective = objective_of(name, n)
        (their_count, their_rate), (count, rate) = (
            map(median, zip(*(search(objective, n, seed) for seed in range(seeds)), strict=True))
            for search in (pycma, ours)
        )
        counts = f"{their_count:,}", f"{count:,}", f"{count / their_count:.2f}"
        row(
            f"{name}, {n}",
            *counts,
            f"{their_rate:,.0f}",
            f"{rate:,.0f}",
            f"{rate / their_rate:.1f}",
        )
