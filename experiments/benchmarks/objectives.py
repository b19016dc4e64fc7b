"""The user's own function: how busy a costly one keeps the CPUs, and our cost on a cheap one."""

import os
import time
import timeit
from pathlib import Path
from statistics import median

import numpy as np
import pygmo

import islands
from experiments.benchmarks.archipelago import pygmo_archipelago, pygmo_de, pygmo_rate
from experiments.benchmarks.common import header, row

BOUNDS = [(-5, 10)] * 30
DE = {"algorithm": "de", "islands": 8, "population": 100, "migration.every": 50}


def cost_of(x):
    return 0.02 + 0.18 * (abs(x[0]) * 1000 % 1)


def busy(x):
    """Burns 20 to 200 ms of CPU time, and logs it."""
    end = time.thread_time() + cost_of(x)
    while time.thread_time() < end:
        pass
    with Path("seconds").open("a") as log:
        print(cost_of(x), file=log)
    return float(x @ x)


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def rosenbrock_rows(rows):
    head, tail = rows[:, :-1], rows[:, 1:]
    return np.sum(100 * (tail - head**2) ** 2 + (1 - head) ** 2, axis=1)


class ForPygmo:
    def fitness(self, x):
        return [rosenbrock(x)]

    def get_bounds(self):
        return tuple(zip(*BOUNDS, strict=True))


def rate(function, evaluations, config=DE, **options):
    result = islands.minimize(function, BOUNDS, evaluations=evaluations, config=config, **options)
    return result.evaluations / result.seconds_evolving


def main():
    header("islands", "share of all CPU time in the objective")
    for count in (1, 8):
        with Path("seconds").open("w+") as log:
            result = islands.minimize(busy, BOUNDS, evaluations=400, config={"islands": count})
            share = sum(map(float, log)) / result.seconds_evolving / os.cpu_count()
        row(count, f"{share:.1%}")

    header("Rosenbrock, 30 variables", "microseconds of one CPU per evaluation")
    points, one_actor = np.random.default_rng(0).random((100, 30)), DE | {"runtime.actors": 1}
    alone = median(timeit.repeat(lambda: list(map(rosenbrock, points)), number=200)) / 0.02
    row("the function alone", f"{alone:.2f}")
    row("the function in islands", f"{1e6 / rate(rosenbrock, 1_000_000, one_actor):.2f}")
    row("islands with `lambda x: 1.0`", f"{1e6 / rate(lambda x: 1.0, 8_000_000, one_actor):.2f}")

    header("Rosenbrock, 30 variables", "evaluations per second", "times pygmo")
    theirs, _ = pygmo_rate(pygmo_archipelago(ForPygmo(), pygmo_de(50), 0), 20)
    pygmo.mp_island.shutdown_pool()
    for name, ours in (
        ("pygmo, scalar", theirs),
        ("islands, scalar", rate(rosenbrock, 1_200_000)),
        ("islands, vectorised", rate(rosenbrock_rows, 16_000_000, vectorized=True)),
    ):
        row(name, f"{ours:,.0f}", f"{ours / theirs:.1f}")
